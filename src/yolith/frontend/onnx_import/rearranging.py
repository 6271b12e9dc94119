"""Translates reshapes, transposes and the products of attention.

Exporters spell these in many ways, so no spelling is matched. Each operator is run on the indices of a map's values
instead, which shows where every value goes.
"""

from dataclasses import replace

import numpy as np
from onnx import NodeProto

from yolith.frontend.onnx_import.model import Array, attributes, label, refusal
from yolith.frontend.onnx_import.values import Pending, Rearranged, Scores, Value, Written
from yolith.frontend.onnx_import.writer import CANNOT_RESHAPE, Writer, check_size
from yolith.frontend.passes.steps import ROW_MAJOR_OFFSETS, Affine, Channels, Shuffle, SpaceToDepth
from yolith.ir.graph import Attention, Concat

_MOVES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Split", "Slice", "Gather", "Identity")
OPERATORS = (*_MOVES, "MatMul", "Softmax")
_SHORTEST_RUN = 4  # of adjacent channels that is worth a slice of its own


def reshape(writer: Writer, node: NodeProto) -> Value | dict[str, Value]:
    """Exporters drop and restore the unit axes of a map of one pixel, which changes nothing."""
    value = writer.first_input(node)
    writer.model.operand(node, 1)  # refuses a shape that is not constant
    feeds = writer.model.constants | {node.input[0]: writer.blank(node.input[0])}
    shape = writer.model.evaluate(node, feeds)[node.output[0]].shape
    if shape != value.shape and (shape[:2] != value.shape[:2] or set(shape[2:] + value.shape[2:]) - {1}):
        return begin(writer, node)
    return value if shape == value.shape or not isinstance(value, Written | Pending) else replace(value, shape=shape)


def begin(writer: Writer, node: NodeProto) -> dict[str, Value]:
    """Translates the first operator that moves a map's values."""
    shape = writer.first_input(node).shape
    if len(shape) != 4 and set(shape[2:]) - {1}:
        raise refusal(node, CANNOT_RESHAPE)
    check_size(node.input[0], shape)
    indices = np.broadcast_to(np.arange(np.prod(shape[1:])).reshape(shape[1:]), shape)
    size = shape[2:] if len(shape) == 4 else (1, 1)
    return _moved(writer, node, Rearranged(writer.source(node), shape[1], size, indices, node))


def follow(writer: Writer, node: NodeProto) -> Value | dict[str, Value]:
    """Translates an operator that reads rearranged values, or attention's scores."""
    constants = [writer.model.constants[name] for name in node.input if name and name not in writer.values]
    scales = node.op_type == "Mul" or (node.op_type == "Div" and node.input[0] in writer.values)
    product = node.op_type == "MatMul"
    match [writer.values[name] for name in node.input if name in writer.values]:
        case [Rearranged() as source] if node.op_type in _MOVES:
            return _moved(writer, node, source)
        case [value] if node.op_type in ("Cast", "Identity", "Dropout"):
            return value
        case [Rearranged() | Scores(normalised=False) as source] if scales and constants[0].size == 1:
            return replace(source, gain=source.gain * constants[0].item() ** (-1 if node.op_type == "Div" else 1))
        case [Rearranged() as left, Rearranged() as right] if product:
            return Scores(_transposed(left), right, left.gain * right.gain, node)
        case [Scores() as scores] if node.op_type == "Transpose" and _swaps_last_axes(node, len(scores.shape)):
            return replace(scores, transposed=not scores.transposed)
        case [Scores(normalised=False) as scores] if node.op_type == "Softmax" and _over_last(writer, node, scores):
            queries, keys = (scores.keys, scores.queries) if scores.transposed else (scores.queries, scores.keys)
            return Scores(queries, keys, scores.gain, node, normalised=True)
        case [Rearranged() as values, Scores(normalised=True, transposed=True) as scores] if product:
            return _attend(writer, node, scores, values)
        case [Scores(normalised=True, transposed=False) as scores, Rearranged() as values] if product:
            return _transposed(_attend(writer, node, scores, _transposed(values)))
        case [Rearranged() as source]:
            raise refusal(source.last, CANNOT_RESHAPE)
    raise refusal(node, f"{CANNOT_RESHAPE}, which is softmax(queries . keys) over all pixels, times values")


def _moved(writer: Writer, node: NodeProto, source: Rearranged) -> dict[str, Value]:
    for index in range(1, len(node.input)):
        writer.model.operand(node, index)  # refuses an input that is not constant
    moved = writer.model.evaluate(node, writer.model.constants | {node.input[0]: source.indices})
    return {name: _as_map(writer, replace(source, indices=each, last=node)) for name, each in moved.items()}


def _as_map(writer: Writer, value: Rearranged) -> Value:
    """The value is a map again if each of its channels is a whole channel of the source."""
    if value.gain == 1 and (halved := _as_space_to_depth(writer, value)):
        return halved
    flat_pixel = value.size == (1, 1) and len(value.shape) == 2 and value.shape[0] == writer.model.batch
    if (value.shape[2:] != value.size and not flat_pixel) or value.gain != 1:
        return value
    channels = _whole_channels(value.indices[0].reshape(value.shape[1], -1), value.size)
    if channels is None:
        return value
    runs = _runs(channels)
    if runs == [range(value.channels)]:
        return Written(value.shape, value.name)
    name = label(value.last)
    if len(runs) > 1 and min(map(len, runs)) < _SHORTEST_RUN:
        return writer.write(value.shape, Shuffle(name, (value.name,), tuple(channels.tolist())))
    parts = [_slice(writer, f"{name}.{index}", value.name, run) for index, run in enumerate(runs)]
    return writer.write(value.shape, Concat(name, tuple(parts)))


def _as_space_to_depth(writer: Writer, value: Rearranged) -> Written | None:
    """Some exporters write a Focus layer as a reshape, a transpose and another reshape."""
    if tuple(2 * side for side in value.shape[2:]) != value.size:
        return None
    rows, columns = value.size
    channel, row, column = np.unravel_index(value.indices[0, :, 0, 0], (value.channels, rows, columns))
    grid = columns * np.arange(0, rows, 2)[:, None] + np.arange(0, columns, 2)
    if max(row.max(), column.max()) > 1 or not np.array_equal(value.indices[0], value.indices[0, :, :1, :1] + grid):
        return None
    name, order = f"{label(value.last)}.step", (2 * row + column) * value.channels + channel
    source = writer.append(SpaceToDepth(name, (value.name,), ROW_MAJOR_OFFSETS))
    return writer.write(value.shape, Shuffle(name, (source,), tuple(order.tolist())))


def _attend(writer: Writer, node: NodeProto, scores: Scores, values: Rearranged) -> Rearranged:
    operands = scores.queries, scores.keys, values
    if len({(each.size, each.shape[:-2]) for each in operands}) > 1:
        raise refusal(node, "its queries, keys and values must have the same heads and pixels")
    heads = list(zip(*(_channels_by_head(node, each) for each in operands), strict=True))
    distinct, outputs = list(dict.fromkeys(heads)), []  # each picture of a batch repeats the same heads
    for index, runs in enumerate(distinct):
        queries, keys, weighed = (
            _slice(writer, f"{label(node)}.{role}{index}", operand.name, run)
            for role, operand, run in zip("qkv", operands, runs, strict=True)
        )
        queries = writer.append(Affine(f"{queries}.scaled", (queries,), scores.gain, 0.0))
        outputs.append(writer.append(Attention(f"{label(node)}.head{index}", (queries, keys, weighed))))
    within_a_head = np.arange(values.shape[-2] * values.shape[-1])
    indices = np.array([distinct.index(head) for head in heads])[:, None] * len(within_a_head) + within_a_head
    joined = writer.append(Concat(label(node), tuple(outputs)))
    channels = len(distinct) * values.shape[-2]
    return Rearranged(joined, channels, values.size, indices.reshape(values.shape), node, values.gain)


def _slice(writer: Writer, name: str, source: str, kept: range) -> str:
    """The same channels of the same map are sliced only once."""
    if (source, kept) not in writer.slices:
        writer.slices[source, kept] = writer.append(Channels(name, (source,), kept))
    return writer.slices[source, kept]


def _transposed(value: Rearranged) -> Rearranged:
    return replace(value, indices=value.indices.swapaxes(-1, -2))


def _over_last(writer: Writer, softmax: NodeProto, scores: Scores) -> bool:
    return attributes(softmax).get("axis", -1 if writer.model.opsets[""] >= 13 else 1) in (-1, len(scores.shape) - 1)


def _swaps_last_axes(node: NodeProto, axes: int) -> bool:
    return bool(attributes(node).get("perm", list(range(axes))[::-1]) == [*range(axes - 2), axes - 1, axes - 2])


def _whole_channels(indices: Array, size: tuple[int, ...]) -> Array | None:
    """Which channel each row of `indices` is, or None unless every row is one channel with its pixels in order."""
    pixels = size[0] * size[1]
    channels = indices[..., 0] // pixels
    return channels if np.array_equal(indices, channels[..., None] * pixels + np.arange(pixels)) else None


def _runs(channels: Array) -> list[range]:
    return [range(run[0], run[-1] + 1) for run in np.split(channels, np.flatnonzero(np.diff(channels) != 1) + 1)]


def _channels_by_head(node: NodeProto, value: Rearranged) -> list[range]:
    channels = _whole_channels(value.indices.reshape(-1, *value.shape[-2:]), value.size)
    if channels is None or (np.diff(channels) != 1).any():
        raise refusal(node, "each head of attention must take adjacent channels, and all the pixels of a map")
    return [range(head[0], head[-1] + 1) for head in channels]
