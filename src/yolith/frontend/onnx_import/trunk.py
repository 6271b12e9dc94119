"""Translates everything up to a model's last convolutions into the nodes and steps of a draft."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import numpy as np
from onnx import NodeProto, TensorProto

from yolith.frontend.focus import FOCUS_PHASES, after_focus
from yolith.frontend.onnx_import import activation, geometry
from yolith.frontend.onnx_import.attention import ONLY_FOR_ATTENTION, Tracer
from yolith.frontend.onnx_import.cut import SHAPE_ONLY, cut
from yolith.frontend.onnx_import.geometry import Shape
from yolith.frontend.onnx_import.model import Array, Model, attributes, dense_parameters, label, origin, refusal
from yolith.frontend.onnx_import.values import Open, Phases, Ready, Rearranged, Scores, Spelling, Value
from yolith.frontend.passes.draft import Activate, Affine, Average, BatchNorm, Channels, Pad, Step
from yolith.frontend.transposed import transposed_conv
from yolith.ir.graph import IMAGE, Activation, Add, Concat, Conv, Gate, MaxPool, Node, Padding, Upsample
from yolith.ir.shapes import windows

_ARITHMETIC = ("Add", "Sub", "Mul", "Div")
_LATER = ("",)  # the input of a step that is not yet written


class Trunk:
    def __init__(self, model: Model, size: tuple[int, int], whole: bool = False, skipped: Collection[str] = ()) -> None:
        """If `whole`, it ends at the model's outputs. The nodes that write the `skipped` values are passed over."""
        self.size = size
        self.ends: dict[str, str] = {}  # ONNX value to graph node, for each of the last convolutions
        self.tail: list[NodeProto] = []  # the nodes after those
        self._model = model
        self._nodes: dict[str, Node | Step] = {}
        self._tracer = Tracer(model, self._append)
        self._emitted: dict[Open, str] = {}
        self._restarts: dict[Open, tuple[Spelling, ...]] = {}
        self._values: dict[str, Value] = {model.input: Ready((model.batch, model.channels, *size), IMAGE)}

        members, ends = cut(model, whole)
        for node in model.nodes:
            if node.op_type in SHAPE_ONLY and node.input[0] in self._values:
                model.constants |= model.evaluate(node, {node.input[0]: self._blank(node.input[0])})
            elif model.fold(node):
                continue
            elif node.output[0] not in members:
                self.tail.append(node)
            elif node.output[0] in skipped:
                self._values[node.output[0]] = self._map(node)
            elif any(isinstance(self._values.get(name), Rearranged | Scores) for name in node.input):
                maps = {name: self._values[name] for name in node.input if name in self._values}
                self._values |= self._tracer.translate(node, maps)
            elif node.op_type not in _TRANSLATORS or node.domain not in ("", "ai.onnx"):
                raise refusal(node, f"not supported before the head; these are: {', '.join(sorted(_TRANSLATORS))}")
            elif (value := _TRANSLATORS[node.op_type](self, node)) is not None:
                self._values[node.output[0]] = value
        self.ends = {value: self._name(value) for value in ends}

    @property
    def shapes(self) -> dict[str, Shape]:
        return {name: value.shape for name, value in self._values.items()}

    def nodes_for(self, outputs: Iterable[str]) -> tuple[Node | Step, ...]:
        needed = set(outputs)
        for node in reversed(self._nodes.values()):
            if node.name in needed:
                needed.update(node.inputs)
        return tuple(node for node in self._nodes.values() if node.name in needed)

    def convolved(self, end: str) -> str:
        """The map that one of the last convolutions reads."""
        node = self._nodes[end]
        while isinstance(node, Step) and node.inputs[0] != IMAGE:
            node = self._nodes[node.inputs[0]]
        return node.inputs[0]

    def _blank(self, value: str) -> Array:
        return np.broadcast_to(np.float32(0), self._values[value].shape)

    def _append(self, node: Node | Step) -> str:
        """Layer names become file names, and ONNX names can be anything, repeated or missing."""
        name = stem = re.sub(r"[^A-Za-z0-9_-]+", ".", node.name).strip(".")[-100:] or "layer"
        copies = 0
        while name in self._nodes or name == IMAGE:
            copies += 1
            name = f"{stem}.{copies}"
        self._nodes[name] = replace(node, name=name)
        return name

    def _ready(self, shape: Shape, node: Node | Step) -> Ready:
        return Ready(shape, self._append(node))

    def _name(self, onnx_name: str) -> str:
        return self._written(self._values[onnx_name])

    def _written(self, value: Value) -> str:
        """The draft's name for a value, which is now final."""
        if isinstance(value, Ready):
            return value.name
        if isinstance(value, Phases):
            raise refusal(value.last, "rows and columns can be sliced only as YOLOv5's Focus does")
        if isinstance(value, Rearranged | Scores):
            raise refusal(value.last, ONLY_FOR_ATTENTION)
        if value not in self._emitted:
            name = value.source
            for index, step in enumerate(_all_steps(value)):
                # The passes leave the first one's name, so the others must not use up a name of the model's.
                name = self._append(replace(step, name=f"{name}.step" if index else step.name, inputs=(name,)))
            self._emitted[value] = name
        return self._emitted[value]

    def _opened(self, node: NodeProto, value: Value) -> Open:
        if isinstance(value, Open):
            return value
        if (source := self._written(value)) == IMAGE:
            raise refusal(node, "the picture itself can only be rescaled, and only before anything else reads it")
        return Open(value.shape, source, (), activation.PROBE, node)

    def _map(self, node: NodeProto) -> Value:
        if node.input[0] not in self._values:
            raise refusal(node, "its first input must be a feature map")
        return self._values[node.input[0]]

    def _convolve(self, node: NodeProto, weight: Array, bias: Array | None, groups: int) -> Open:
        value = self._map(node)
        focus = isinstance(value, Phases) and value.offsets == FOCUS_PHASES and value.step == (2, 2) and groups == 1
        window = geometry.window(node, value.shape, weight.shape[2:])
        source = value.name if focus and isinstance(value, Phases) else self._written(value)
        if weight.shape[1] * groups != value.shape[1]:
            raise refusal(node, f"has weights for {weight.shape[1] * groups} channels, and reads {value.shape[1]}")
        bias = np.zeros(len(weight)) if bias is None else bias
        weight, bias = weight.astype(np.float32), bias.astype(np.float32)
        conv = Conv(label(node), (source,), weight, bias, window.stride, window.padding, groups, Activation())
        shape = (value.shape[0], len(weight), *window.output)
        return Open(shape, source, (after_focus(conv) if focus else conv,), activation.PROBE, node)

    def _conv(self, node: NodeProto) -> Value:
        weight = np.asarray(self._model.operand(node, 1))
        return self._convolve(node, weight, self._model.operand(node, 2), attributes(node).get("group", 1))

    def _transposed_conv(self, node: NodeProto) -> Value:
        options, weight, bias = attributes(node), np.asarray(self._model.operand(node, 1)), self._model.operand(node, 2)
        strides, groups, shape = options.get("strides", [1, 1]), options.get("group", 1), self._map(node).shape
        plain = set(options.get("dilations", [1])) == {1} and "SAME" not in options.get("auto_pad", "")
        if weight.ndim != 4 or len(set(strides)) != 1 or "output_shape" in options or not plain:
            raise refusal(node, "supported only in two dimensions, with one stride, explicit pads and no dilation")
        bias = np.zeros(weight.shape[1] * groups) if bias is None else bias
        weight, bias = weight.astype(np.float32), bias.astype(np.float32)
        cropped, extra = Padding(*options.get("pads", [])), tuple(options.get("output_padding", (0, 0)))
        source = self._name(node.input[0])
        spread, conv = transposed_conv(label(node), source, weight, bias, strides[0], cropped, extra, groups)
        size = windows(conv, (2 * shape[2], 2 * shape[3]), (weight.shape[2], weight.shape[3]))
        return Open((shape[0], len(bias), *size), self._append(spread), (conv,), activation.PROBE, node)

    def _dense(self, node: NodeProto) -> Value:
        """Between the average and the gate of squeeze-and-excite."""
        value, (weight, bias) = self._map(node), dense_parameters(self._model, node)
        if len(value.shape) != 2 or attributes(node).get("transA"):
            raise refusal(node, "supported only on a map of one pixel, or in attention")
        source = self._written(value)
        conv = Conv(
            label(node), (source,), weight.astype(np.float32), bias.astype(np.float32), 1, Padding(), 1, Activation()
        )
        return Open((value.shape[0], len(weight)), source, (conv,), activation.PROBE, node)

    def _expand(self, node: NodeProto) -> Value:
        """The gate that reads it spreads it over the map."""
        readers = {each.op_type for each in self._model.nodes if node.output[0] in each.input}
        if self._map(node).shape[2:] != (1, 1) or readers != {"Mul"}:
            raise refusal(node, "supported only from one pixel, to multiply a map")
        return self._map(node)

    def _mean(self, node: NodeProto, kernel: Shape) -> Open:
        value = self._map(node)
        window, (batch, channels, rows, columns) = geometry.window(node, value.shape, kernel), value.shape
        if kernel != (rows, columns) or window.stride != 1 or any(window.padding):
            return self._convolve(node, np.full((channels, 1, *kernel), 1 / np.prod(kernel)), None, channels)
        average = Average(label(node), _LATER)
        return Open((batch, channels, 1, 1), self._written(value), (average,), activation.PROBE, node)

    def _global_average_pool(self, node: NodeProto) -> Value:
        return self._mean(node, self._map(node).shape[2:])

    def _average_pool(self, node: NodeProto) -> Value:
        options = attributes(node)
        kernel = tuple(options["kernel_shape"])
        padding = geometry.window(node, self._map(node).shape, kernel).padding
        if any(padding) and (not options.get("count_include_pad") or options.get("ceil_mode")):
            raise refusal(node, "a padded average is supported only with count_include_pad and without ceil_mode")
        return self._mean(node, kernel)

    def _reduce_mean(self, node: NodeProto) -> Value:
        shape, axes = self._map(node).shape, self._model.operand(node, 1, "axes")
        if len(shape) != 4 or axes is None or set(axes % 4) != {2, 3}:
            raise refusal(node, "only the mean over rows and columns together is supported")
        mean = self._mean(node, shape[2:])
        return mean if attributes(node).get("keepdims", 1) else replace(mean, shape=shape[:2])

    def _reshape(self, node: NodeProto) -> Value:
        """Exporters drop and restore the unit axes of a pooled map."""
        value = self._map(node)
        feeds = self._model.constants | {node.input[0]: self._blank(node.input[0])}
        shape = self._model.evaluate(node, feeds)[node.output[0]].shape
        if shape != value.shape and (shape[:2] != value.shape[:2] or set(shape[2:] + value.shape[2:]) - {1}):
            return self._rearrange(node)
        return value if shape == value.shape or not isinstance(value, Ready | Open) else replace(value, shape=shape)

    def _rearrange(self, node: NodeProto) -> Value:
        shape = self._map(node).shape
        if len(shape) != 4:
            raise refusal(node, ONLY_FOR_ATTENTION)
        places = np.broadcast_to(np.arange(np.prod(shape[1:])).reshape(shape[1:]), shape)
        whole = Rearranged(self._name(node.input[0]), shape[1], shape[2:], places, node)
        return self._tracer.translate(node, {node.input[0]: whole})[node.output[0]]

    def _unchanged(self, node: NodeProto) -> Value:
        if attributes(node).get("to", TensorProto.FLOAT) not in (TensorProto.FLOAT, TensorProto.FLOAT16):
            raise refusal(node, "a map can be cast only between float and float16")
        return self._map(node)

    def _rescaled(self, node: NodeProto, value: Value, step: Step) -> Open:
        value = self._opened(node, value)
        if not activation.as_line(value.curve):
            return Open(value.shape, self._written(value), (step,), activation.PROBE, node)
        return Open(value.shape, value.source, (*_all_steps(value), step), activation.PROBE, node)

    def _batch_norm(self, node: NodeProto) -> Value:
        scale, bias, mean, variance = (np.asarray(self._model.operand(node, i), np.float64) for i in (1, 2, 3, 4))
        deviation = np.sqrt(variance + attributes(node).get("epsilon", 1e-5))
        return self._rescaled(node, self._map(node), BatchNorm(label(node), _LATER, scale, bias, mean, deviation))

    def _is_sum(self, node: NodeProto) -> bool:
        """Of two maps, and not a part of how an activation is spelt."""
        if node.op_type != "Add" or not self._values.keys() >= set(node.input):
            return False
        first, second = (self._values[name] for name in node.input)
        if isinstance(first, Open) and isinstance(second, Open) and _same_root(first, second):
            return _is_known(first) and _is_known(second) and not activation.is_known(first.curve + second.curve)
        return True

    def _pointwise(self, node: NodeProto) -> Value:
        if self._is_sum(node):
            return self._add(node)
        maps = {name: self._opened(node, self._values[name]) for name in node.input if name in self._values}
        constants = {name: self._model.constants[name] for name in node.input if name and name not in maps}
        first = next(iter(maps.values()))
        if not all(_same_root(first, value) for value in maps.values()):
            return self._gate(node)
        if all(np.unique(constant).size == 1 for constant in constants.values()):
            scalars = {name: constant.ravel()[:1].reshape(()) for name, constant in constants.items()}
            return self._bent(node, maps, scalars)

        channels = first.shape[1]
        per_channel = all(each.shape in ((channels, 1, 1), (1, channels, 1, 1)) for each in constants.values())
        if node.op_type not in _ARITHMETIC or not per_channel or (node.op_type == "Div" and node.input[1] in maps):
            raise refusal(node, "its constant must be one number, or a scale or bias for each channel")
        at_zero, at_one = (
            self._model.evaluate(node, constants | dict.fromkeys(maps, np.array(x, np.float32)))[node.output[0]].ravel()
            for x in (0, 1)
        )
        return self._rescaled(node, first, Affine(label(node), _LATER, at_one - at_zero, at_zero))

    def _bent(self, node: NodeProto, maps: dict[str, Open], scalars: dict[str, Array]) -> Open:
        """Applies an operator to the curves of its maps, in every spelling that they share."""
        by_steps = {name: {id(each.steps): each.curve for each in self._spellings(maps[name])} for name in maps}
        first, found = next(iter(maps.values())), []
        for steps, _ in self._spellings(first):
            if all(id(steps) in each for each in by_steps.values()):
                curves = {name: each[id(steps)] for name, each in by_steps.items()}
                found.append(Spelling(steps, self._model.evaluate(node, curves | scalars)[node.output[0]]))
        return replace(first, curve=found[0].curve, last=node, others=tuple(found[1:]))

    def _spellings(self, value: Open) -> tuple[Spelling, ...]:
        """Its own, and if its operators so far make a whole step, one whose curve starts after them."""
        if value not in self._restarts:
            whole = value.curve is not activation.PROBE and _is_known(value)
            self._restarts[value] = (Spelling(_all_steps(value), activation.PROBE),) if whole else ()
        return value.spellings + self._restarts[value]

    def _add(self, node: NodeProto) -> Value:
        left, right = (self._values[name].shape for name in node.input)
        if left != right:
            raise refusal(node, f"adds maps of shapes {left} and {right}; they must be the same")
        return self._ready(left, Add(label(node), (self._name(node.input[0]), self._name(node.input[1]))))

    def _gate(self, node: NodeProto) -> Value:
        names = (
            sorted(node.input, key=lambda name: self._values[name].shape[2:] == (1, 1)) if node.op_type == "Mul" else []
        )
        shapes = [self._values[name].shape for name in names]
        if not names or shapes[1] != (*shapes[0][:2], 1, 1):
            raise refusal(
                node,
                "supported only as the activation of one map, as the sum of two, "
                "or as a map times one number for each of its channels",
            )
        return self._ready(shapes[0], Gate(label(node), (self._name(names[0]), self._name(names[1]))))

    def _concat(self, node: NodeProto) -> Value:
        if attributes(node)["axis"] % 4 != 1 or any(name not in self._values for name in node.input):
            raise refusal(node, "only feature maps can be concatenated, and only along their channels")
        parts = [self._values[name] for name in node.input]
        shape = (parts[0].shape[0], sum(part.shape[1] for part in parts), *parts[0].shape[2:])
        phases = [part for part in parts if isinstance(part, Phases)]
        if len(phases) == len(parts) and len({(part.name, part.step) for part in phases}) == 1:
            return replace(phases[0], shape=shape, offsets=tuple(each for part in phases for each in part.offsets))
        return self._ready(shape, Concat(label(node), tuple(map(self._name, node.input))))

    def _max_pool(self, node: NodeProto) -> Value:
        kernel = tuple(attributes(node)["kernel_shape"])
        window, source = geometry.window(node, self._map(node).shape, kernel), self._name(node.input[0])
        if kernel[0] != kernel[1]:
            raise refusal(node, f"a window of {kernel[0]}x{kernel[1]}; it must be square")
        shape = (*self._map(node).shape[:2], *window.output)
        return self._ready(shape, MaxPool(label(node), (source,), kernel[0], window.stride, window.padding))

    def _resize(self, node: NodeProto) -> Value:
        batch, channels, rows, columns = shape = self._map(node).shape
        count, name = geometry.doublings(self._model, node, shape), self._name(node.input[0])
        for _ in range(count):
            name = self._append(Upsample(label(node), (name,)))
        return Ready((batch, channels, rows << count, columns << count), name)

    def _pad(self, node: NodeProto) -> Value:
        batch, channels, rows, columns = self._map(node).shape
        padding, fill = geometry.pad_amounts(self._model, node)
        shape = (batch, channels, rows + padding.top + padding.bottom, columns + padding.left + padding.right)
        return self._ready(shape, Pad(f"{label(node)}.step", (self._name(node.input[0]),), padding, fill, origin(node)))

    def _channels(self, node: NodeProto, kept: range) -> Open:
        value = self._opened(node, self._map(node))
        step, shape = Channels(label(node), _LATER, kept), (value.shape[0], len(kept), *value.shape[2:])
        first, *others = (Spelling((*steps, step), curve) for steps, curve in value.spellings)
        return replace(value, shape=shape, steps=first.steps, others=tuple(others))

    def _split(self, node: NodeProto) -> None:
        if attributes(node).get("axis", 0) % 4 != 1:
            raise refusal(node, "only a split of the channels is supported")
        numbers = np.arange(self._map(node).shape[1]).reshape(1, -1, 1, 1)
        for name, part in self._model.evaluate(node, self._model.constants | {node.input[0]: numbers}).items():
            self._values[name] = self._channels(node, range(part.min(), part.max() + 1))

    def _slice(self, node: NodeProto) -> Value:
        value = self._map(node)
        kept = geometry.slice_ranges(self._model, node, value.shape)
        shape = tuple(map(len, kept))
        if shape[2:] == value.shape[2:] and all(axis.step == 1 for axis in kept):
            return self._channels(node, kept[1])
        whole = all(len(axis) * axis.step == length for axis, length in zip(kept, value.shape, strict=True))
        if not isinstance(value, Phases):
            value = Phases(value.shape, self._name(node.input[0]), ((0, 0),), (1, 1), node)
        if not whole or shape[:2] != value.shape[:2] or len(value.offsets) != 1:
            raise refusal(node, "rows and columns can be sliced only as YOLOv5's Focus does")
        offset = tuple(value.offsets[0][i] + kept[2 + i].start * value.step[i] for i in (0, 1))
        return Phases(shape, value.name, (offset,), tuple(value.step[i] * kept[2 + i].step for i in (0, 1)), node)


_TRANSLATORS: dict[str, Callable[[Trunk, NodeProto], Value | None]] = {
    "Conv": Trunk._conv,
    "ConvTranspose": Trunk._transposed_conv,
    **dict.fromkeys(("Gemm", "MatMul"), Trunk._dense),
    "Expand": Trunk._expand,
    "Transpose": Trunk._rearrange,
    "BatchNormalization": Trunk._batch_norm,
    **dict.fromkeys(activation.OPERATORS, Trunk._pointwise),
    "Concat": Trunk._concat,
    "MaxPool": Trunk._max_pool,
    "AveragePool": Trunk._average_pool,
    "GlobalAveragePool": Trunk._global_average_pool,
    "ReduceMean": Trunk._reduce_mean,
    **dict.fromkeys(("Resize", "Upsample"), Trunk._resize),
    "Pad": Trunk._pad,
    "Split": Trunk._split,
    "Slice": Trunk._slice,
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), Trunk._reshape),
    **dict.fromkeys(("Identity", "Cast", "Dropout"), Trunk._unchanged),
}


def _same_root(first: Open, second: Open) -> bool:
    return first.source == second.source and first.steps is second.steps


def _is_known(value: Open) -> bool:
    return any(activation.is_known(curve) for _, curve in value.spellings)


def _all_steps(value: Open) -> tuple[Conv | Step, ...]:
    """Those of its first spelling whose curve is a line or an activation, with that curve as the last."""
    for steps, curve in value.spellings:
        if line := activation.as_line(curve):
            return steps if line == (1, 0) else (*steps, Affine(label(value.last), _LATER, *line))
        if found := activation.recognise(curve):
            return (*steps, Activate(label(value.last), _LATER, found))
    raise refusal(value.last, f"ends an activation that is none of {activation.SUPPORTED}")
