"""Reads the attributes that say where an operator looks: windows, padding, resizing and slices."""

from typing import NamedTuple, get_args

import numpy as np
from onnx import NodeProto

from yolith.frontend.onnx_import.model import Model, Shape, attributes, label, origin, refusal
from yolith.frontend.passes.steps import Coordinates, Resize
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.graph import Padding

_MAX_DILATION = MAX_KERNEL - 1
_MAX_SENSIBLE_SIDE = 1 << 14
# Under these two conventions, pixels lie where they do under `half_pixel` whenever the factor is a whole number.
_COORDINATES: dict[str, Coordinates] = {"pytorch_half_pixel": "half_pixel", "half_pixel_symmetric": "half_pixel"}
_COORDINATES |= {name: name for name in get_args(Coordinates.__value__)}


class Window(NamedTuple):
    stride: int
    padding: Padding
    own_padding: Padding  # without what `ceil_mode` adds below and to the right
    output: tuple[int, int]


def window(node: NodeProto, shape: Shape, kernel: Shape) -> Window:
    options = attributes(node)
    if len(kernel) != 2 or len(shape) != 4:
        raise refusal(node, f"a window of {len(kernel)} dimensions; only 2 are supported")
    dilations = options.get("dilations", [1, 1])
    if set(dilations) != {1} and (node.op_type != "Conv" or not 0 < min(dilations) <= max(dilations) <= _MAX_DILATION):
        raise refusal(node, f"dilations {dilations}; only a convolution can be dilated, by up to {_MAX_DILATION}")
    kernel = tuple((taps - 1) * dilation + 1 for taps, dilation in zip(kernel, dilations, strict=True))
    stride, other = options.get("strides", [1, 1])
    if shape[2:] == kernel and not any(options.get("pads", [])) and "SAME" not in options.get("auto_pad", ""):
        stride = other = 1  # A window that covers the map never moves.
    if stride != other or stride < 1:
        raise refusal(node, f"strides {stride}x{other}; they must be the same along both axes")

    size, taps = np.array(shape[2:]), np.array(kernel)
    before, after = np.reshape(options.get("pads", [0] * 4), (2, 2))
    if "SAME" in options.get("auto_pad", ""):
        total = np.maximum((-(-size // stride) - 1) * stride + taps - size, 0)
        before = (total + (options["auto_pad"] == "SAME_LOWER")) // 2
        after = total - before
    own_padding = Padding(*before.tolist(), *after.tolist())
    if options.get("ceil_mode") and "SAME" not in options.get("auto_pad", ""):
        last = -(-(size + before + after - taps) // stride) * stride
        after = np.where(last < size + before, np.maximum(after, last + taps - size - before), after)
    rows, columns = ((size + before + after - taps) // stride + 1).tolist()
    return Window(stride, Padding(*before.tolist(), *after.tolist()), own_padding, (rows, columns))


def resize_step(model: Model, node: NodeProto, shape: Shape) -> Resize:
    """Reads a Resize or an Upsample of any opset. The step is not yet connected to its input."""
    options, modern = attributes(node), node.op_type == "Resize" and model.opsets[""] >= 11
    axes, factors = options.get("axes", list(range(len(shape)))), np.ones(len(shape))
    scales = model.operand(node, 2 if modern else 1, "scales")
    if scales is not None and scales.size:
        factors[axes] = scales
    else:
        factors[axes] = np.asarray(model.operand(node, 3)) / np.array(shape)[axes]
    if len(shape) != 4 or int(factors[1] * shape[1]) != shape[1] or options.get("antialias"):
        raise refusal(node, "only the rows and columns of a map can be resized, and only without antialiasing")
    if not 0 < factors.min() <= (factors * shape)[2:].max() <= _MAX_SENSIBLE_SIDE:
        raise refusal(node, f"resizing by {factors[2]:g}x{factors[3]:g} gives no sensible size")
    coordinates = options.get("coordinate_transformation_mode", "half_pixel" if modern else "asymmetric")
    if coordinates not in _COORDINATES:
        raise refusal(node, f"{coordinates} coordinates are not supported")
    mode = options.get("mode", "nearest").replace("bilinear", "linear")
    rounding = options.get("nearest_mode", "round_prefer_floor" if modern else "floor")
    return Resize(
        label(node), (), (factors[2], factors[3]), mode, _COORDINATES[coordinates], rounding, origin=origin(node)
    )


def pad_amounts(model: Model, node: NodeProto) -> tuple[tuple[int, int], Padding, float]:
    """The channels that a Pad node adds before and after, the rows and columns, and the value that it fills in."""
    axes, fill = model.operand(node, 3), model.operand(node, 2, "value")
    pads = np.zeros((2, 4), int)
    pads[:, slice(None) if axes is None else axes] = np.asarray(model.operand(node, 1, "pads")).reshape(2, -1)
    if attributes(node).get("mode", "constant") != "constant" or pads[:, 0].any() or pads.min() < 0:
        raise refusal(node, "only padding with a constant is supported")
    if pads.max() > _MAX_SENSIBLE_SIDE:
        raise refusal(node, f"padding of {pads.max()} gives no sensible size")
    value = 0.0 if fill is None else float(fill.item())
    return (int(pads[0, 1]), int(pads[1, 1])), Padding(*pads[:, 2:].ravel().tolist()), value


def slice_ranges(model: Model, node: NodeProto, shape: Shape) -> list[range]:
    """What a Slice node keeps of each axis."""
    starts, ends = np.asarray(model.operand(node, 1, "starts")), np.asarray(model.operand(node, 2, "ends"))
    axes, steps = model.operand(node, 3, "axes"), model.operand(node, 4)
    kept = [range(length) for length in shape]
    for index, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        axis = index if axes is None else axes[index]
        kept[axis] = kept[axis][start : end : 1 if steps is None else steps[index]]
    return kept
