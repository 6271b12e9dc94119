"""Translates the operators that look at several pixels, or that move values: convolutions, pools, resizes, slices."""

from dataclasses import replace

import numpy as np
from onnx import NodeProto, TensorProto

from yolith.frontend.onnx_import import geometry, rearranging
from yolith.frontend.onnx_import.model import Array, Shape, attributes, dense_parameters, label, origin, refusal
from yolith.frontend.onnx_import.values import Candidate, Pending, Subsampled, Value, Written
from yolith.frontend.onnx_import.writer import UNCONNECTED, Writer
from yolith.frontend.passes import steps
from yolith.ir.graph import Activation, Concat, Conv, MaxPool, Padding


def _floats(weight: Array, bias: Array | None, outputs: int) -> tuple[Array, Array]:
    return weight.astype(np.float32), np.zeros(outputs, np.float32) if bias is None else bias.astype(np.float32)


def conv(writer: Writer, node: NodeProto) -> Value:
    shape, groups = writer.first_input(node).shape, attributes(node).get("group", 1)
    weight = np.asarray(writer.model.operand(node, 1))
    window = geometry.window(node, shape, weight.shape[2:])
    if weight.shape[1] * groups != shape[1]:
        raise refusal(node, f"has weights for {weight.shape[1] * groups} channels, and reads {shape[1]}")
    weight, bias = _floats(weight, writer.model.operand(node, 2), len(weight))
    layer = Conv(label(node), UNCONNECTED, weight, bias, window.stride, window.padding, groups, Activation())
    return writer.start(
        node, (shape[0], len(weight), *window.output), steps.dilated(layer, attributes(node).get("dilations", [1]))
    )


def transposed_conv(writer: Writer, node: NodeProto) -> Value:
    options, weight = attributes(node), np.asarray(writer.model.operand(node, 1))
    strides, groups, shape = options.get("strides", [1, 1]), options.get("group", 1), writer.first_input(node).shape
    plain = set(options.get("dilations", [1])) == {1} and "SAME" not in options.get("auto_pad", "")
    if weight.ndim != 4 or len(set(strides)) != 1 or "output_shape" in options or not plain:
        raise refusal(node, "supported only in two dimensions, with one stride, explicit pads and no dilation")
    weight, bias = _floats(weight, writer.model.operand(node, 2), weight.shape[1] * groups)
    cropped = Padding(
        *np.subtract(options.get("pads", [0] * 4), [0, 0, *options.get("output_padding", (0, 0))]).tolist()
    )
    step = steps.TransposedConv(
        label(node), UNCONNECTED, weight, bias, strides[0], cropped, groups, origin=origin(node)
    )
    return writer.start(node, (shape[0], len(bias), *step.output_size(shape[2:])), step)


def dense(writer: Writer, node: NodeProto) -> Value:
    """A dense layer on a map of one pixel, as in squeeze-and-excite, is a 1x1 convolution."""
    shape = writer.first_input(node).shape
    if len(shape) != 2 or attributes(node).get("transA"):
        raise refusal(node, "supported only on a map of one pixel, or in attention")
    weight, bias = (part.astype(np.float32) for part in dense_parameters(writer.model, node))
    layer = Conv(label(node), UNCONNECTED, weight, bias, 1, Padding(), 1, Activation())
    return writer.start(node, (shape[0], len(weight)), layer)


def expand(writer: Writer, node: NodeProto) -> Value:
    """The product that reads it spreads the one pixel over its other map anyway."""
    readers = {each.op_type for each in writer.model.nodes if node.output[0] in each.input}
    if writer.first_input(node).shape[2:] != (1, 1) or readers != {"Mul"}:
        raise refusal(node, "supported only from one pixel, to multiply a map")
    return writer.first_input(node)


def global_average(writer: Writer, node: NodeProto) -> Pending:
    shape = (*writer.first_input(node).shape[:2], 1, 1)
    return writer.start(node, shape, steps.GlobalAverage(label(node), UNCONNECTED))


def average_pool(writer: Writer, node: NodeProto) -> Value:
    options, shape = attributes(node), writer.first_input(node).shape
    kernel = tuple(options["kernel_shape"])
    window = geometry.window(node, shape, kernel)
    if kernel == shape[2:] and not any(window.padding):
        return global_average(writer, node)
    counted = window.own_padding if options.get("count_include_pad") else Padding()
    step = steps.AveragePool(label(node), UNCONNECTED, kernel, window.stride, window.padding, counted)
    return writer.start(node, (*shape[:2], *window.output), replace(step, origin=origin(node)))


def reduce_mean(writer: Writer, node: NodeProto) -> Value:
    shape, axes = writer.first_input(node).shape, writer.model.operand(node, 1, "axes")
    if len(shape) != 4 or axes is None or set(axes % 4) != {2, 3}:
        raise refusal(node, "only the mean over rows and columns together is supported")
    mean = global_average(writer, node)
    return mean if attributes(node).get("keepdims", 1) else replace(mean, shape=shape[:2])


def max_pool(writer: Writer, node: NodeProto) -> Value:
    kernel, shape = tuple(attributes(node)["kernel_shape"]), writer.first_input(node).shape
    window = geometry.window(node, shape, kernel)
    if kernel[0] != kernel[1]:
        raise refusal(node, f"a window of {kernel[0]}x{kernel[1]}; it must be square")
    pool = MaxPool(label(node), (writer.source(node),), kernel[0], window.stride, window.padding)
    return writer.write((*shape[:2], *window.output), pool)


def resize(writer: Writer, node: NodeProto) -> Value:
    shape = writer.first_input(node).shape
    step = geometry.resize_step(writer.model, node, shape)
    if step.output_size(shape[2:]) == shape[2:]:
        return writer.first_input(node)
    return writer.write((*shape[:2], *step.output_size(shape[2:])), replace(step, inputs=(writer.source(node),)))


def pad(writer: Writer, node: NodeProto) -> Value:
    batch, channels, rows, columns = _four_axes(writer, node)
    (before, after), padding, fill = geometry.pad_amounts(writer.model, node)
    name, source = f"{label(node)}.step", writer.source(node)
    if before or after:
        if fill:
            raise refusal(node, f"pads the channels with {fill:g}; it must be 0")
        source = writer.append(steps.Shuffle(name, (source,), (*[None] * before, *range(channels), *[None] * after)))
    if any(padding):
        source = writer.append(steps.Pad(name, (source,), padding, fill, origin=origin(node)))
    size = rows + padding.top + padding.bottom, columns + padding.left + padding.right
    return Written((batch, before + channels + after, *size), source)


def space_to_depth(writer: Writer, node: NodeProto) -> Value:
    batch, channels, rows, columns = _four_axes(writer, node)
    if attributes(node)["blocksize"] != 2:
        raise refusal(node, "only blocks of 2x2 pixels are supported")
    shape = batch, 4 * channels, rows // 2, columns // 2
    return Subsampled(shape, writer.source(node), steps.ROW_MAJOR_OFFSETS, (2, 2), node)


def depth_to_space(writer: Writer, node: NodeProto) -> Value:
    (batch, channels, rows, columns), options = _four_axes(writer, node), attributes(node)
    if options["blocksize"] != 2:
        raise refusal(node, "only blocks of 2x2 pixels are supported")
    step = steps.DepthToSpace(label(node), UNCONNECTED, interleaved=options.get("mode") == "CRD")
    return writer.start(node, (batch, channels // 4, 2 * rows, 2 * columns), step)


def unchanged(writer: Writer, node: NodeProto) -> Value:
    if attributes(node).get("to", TensorProto.FLOAT) not in (TensorProto.FLOAT, TensorProto.FLOAT16):
        raise refusal(node, "a map can be cast only to float or float16")
    return writer.first_input(node)


def concat(writer: Writer, node: NodeProto) -> Value:
    if attributes(node)["axis"] % 4 != 1 or any(name not in writer.values for name in node.input):
        raise refusal(node, "only feature maps can be concatenated, and only along their channels")
    parts = [writer.values[name] for name in node.input]
    if len({part.shape[2:] for part in parts}) > 1:
        raise refusal(node, f"joins maps of different sizes, {' and '.join(str(part.shape[2:]) for part in parts)}")
    shape = (parts[0].shape[0], sum(part.shape[1] for part in parts), *parts[0].shape[2:])
    slices = [part for part in parts if isinstance(part, Subsampled)]
    if len(slices) == len(parts) and len({(part.name, part.step) for part in slices}) == 1:
        offsets = tuple(offset for part in slices for offset in part.offsets)
        return replace(slices[0], shape=shape, offsets=offsets, last=node)
    return writer.write(shape, Concat(label(node), tuple(map(writer.name_of, parts))))


def split(writer: Writer, node: NodeProto) -> dict[str, Value]:
    if attributes(node).get("axis", 0) % 4 != 1:
        raise refusal(node, "only a split of the channels is supported")
    numbers = np.arange(writer.first_input(node).shape[1]).reshape(1, -1, 1, 1)
    parts = writer.model.evaluate(node, writer.model.constants | {node.input[0]: numbers})
    return {name: _channels(writer, node, range(part.min(), part.max() + 1)) for name, part in parts.items()}


def slice_map(writer: Writer, node: NodeProto) -> Value | dict[str, Value]:
    value = writer.first_input(node)
    kept = geometry.slice_ranges(writer.model, node, value.shape)
    shape = tuple(map(len, kept))
    if shape[2:] == value.shape[2:] and all(axis.step == 1 for axis in kept):
        return _channels(writer, node, kept[1])
    if shape[2:] == value.shape[2:]:
        return rearranging.begin(writer, node)
    evenly = all(len(axis) * axis.step == length for axis, length in zip(kept, value.shape, strict=True))
    if not isinstance(value, Subsampled) or len(value.offsets) != 1:
        value = Subsampled(value.shape, writer.source(node), ((0, 0),), (1, 1), node)
    if not evenly or len(shape) != 4 or shape[:2] != value.shape[:2]:
        raise refusal(node, "rows and columns can be sliced only in steps of 2, as a Focus layer does")
    ((top, left),), (down, across), (_, _, rows, columns) = value.offsets, value.step, kept
    offset = top + rows.start * down, left + columns.start * across
    return Subsampled(shape, value.name, (offset,), (down * rows.step, across * columns.step), node)


def _channels(writer: Writer, node: NodeProto, kept: range) -> Pending:
    value, step = writer.pending(node, writer.first_input(node)), steps.Channels(label(node), UNCONNECTED, kept)
    candidates = tuple(Candidate((*before, step), curve) for before, curve in value.candidates)
    return replace(value, shape=(value.shape[0], len(kept), *value.shape[2:]), candidates=candidates)


def _four_axes(writer: Writer, node: NodeProto) -> Shape:
    if len(shape := writer.first_input(node).shape) != 4:
        raise refusal(node, "supported only on a map with rows and columns")
    return shape
