"""A layer as an engine sees it: whole planes of channels, read from at most two runs of memory."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from yolith.compiler.weight_maps import weight_pitch
from yolith.hardware.isa import InputFormat
from yolith.hardware.layout import plane_channels, planes
from yolith.hardware.limits import kernel_shape
from yolith.ir.graph import IMAGE
from yolith.ir.qgraph import OUTPUT_SHIFT, TABLE_ENTRIES, Integers, QConv, QGraph, QMaxPool, QReorg


@dataclass(frozen=True)
class Segment:
    """Maps that lie one after another."""

    maps: tuple[str, ...]
    planes: int
    upsample: bool


@dataclass(frozen=True)
class WeightMap:
    """A map that the engine takes its weights from. It has whole planes of channels, and of pixels."""

    name: str
    rows: int
    pitch: int  # words of a plane


@dataclass(frozen=True)
class Axis:
    """The rows or the columns of a layer."""

    inputs: int  # after upsampling or Focus
    outputs: int  # after the fused pool
    kernel: int
    stride: int
    before: int  # padding
    pool: int = 1  # windows for each output: 2 with a fused pool

    def span(self, outputs: range) -> range:
        """The inputs under these outputs; those outside 0..inputs are padding."""
        first, last = outputs.start * self.pool, outputs.stop * self.pool - 1
        return range(first * self.stride - self.before, last * self.stride - self.before + self.kernel)

    def real(self, outputs: range) -> range:
        span = self.span(outputs)
        return range(max(span.start, 0), min(span.stop, self.inputs))


@dataclass(frozen=True, eq=False)
class Operation:
    names: tuple[str, ...]  # of the layers whose maps it writes
    out_planes: tuple[int, ...]  # of each
    bits: int
    segments: tuple[Segment, ...]
    input_format: InputFormat
    rows: Axis
    columns: Axis
    pad_value: int
    weight: Integers | None  # [out, in (one plane if diagonal), rows, columns], in whole planes; None to pool
    diagonal: bool
    used_channels: int  # no input plane has a weight beyond this many of its channels
    scales: NDArray[np.int64]  # [out, 5]: bias, multiplier, shift, and the side and knot of a limit
    tables: tuple[NDArray[np.int32], ...]
    residual: str | None = None
    residual_multiplier: int = 0
    macs_per_pixel: int = 0
    weight_map: WeightMap | None = None  # then `weight` gives only the shape
    fused: tuple[str, ...] = ()  # layers that it computes and never writes

    @property
    def in_planes(self) -> int:
        return sum(segment.planes for segment in self.segments)


type Task = Operation | QReorg


def reads(task: Task) -> list[str]:
    """The maps that it takes, once for each use."""
    if isinstance(task, QReorg):
        return [task.sources[0].map]
    others = task.residual, task.weight_map.name if task.weight_map else None
    return [*(name for segment in task.segments for name in segment.maps), *filter(None, others)]


def writes(task: Task) -> tuple[str, ...]:
    return (task.name,) if isinstance(task, QReorg) else task.names


def to_operations(graph: QGraph, following: dict[str, str]) -> list[Task]:
    """`following` names the map that will lie right after each map."""
    return [layer if isinstance(layer, QReorg) else _operation(layer, graph, following) for layer in graph.layers]


def _operation(layer: QConv | QMaxPool, graph: QGraph, following: dict[str, str]) -> Operation:
    bits, source, output = graph.activation_bits, graph.maps[layer.sources[0].map], graph.maps[layer.name]
    factor = 2 if layer.sources[0].upsample else 1
    kernel_rows, kernel_columns = kernel_shape(layer)
    channels, lowest = planes(output.channels, bits) * plane_channels(bits), -(1 << bits - 1)
    scales = np.zeros((channels, 5), np.int64)
    pool = Operation(
        names=(layer.name,),
        out_planes=(planes(output.channels, bits),),
        bits=bits,
        segments=_segments(layer, graph, following),
        input_format=InputFormat.PIXELS if layer.sources[0].map == IMAGE else InputFormat.MAP,
        rows=Axis(source.height * factor, output.height, kernel_rows, layer.stride, layer.padding.top),
        columns=Axis(source.width * factor, output.width, kernel_columns, layer.stride, layer.padding.left),
        pad_value=lowest,
        weight=None,
        diagonal=True,
        used_channels=min(plane_channels(bits), max(graph.maps[each.map].channels for each in layer.sources)),
        scales=scales,
        tables=(_identity_table(bits),),
    )
    if isinstance(layer, QMaxPool):
        # A pooled value reaches the drain counted up from the lowest; this scale and the table restore it.
        scales[: output.channels, :3] = lowest, 1 << 16, bits - 8
        return pool
    scales[: output.channels, :3] = np.stack([layer.bias, layer.multiplier, layer.shift], 1)
    if layer.limits is not None:
        scales[: output.channels, 3:] = layer.limits
    return replace(
        pool,
        pad_value=layer.pad_value,
        weight=_plane_weights(layer, graph),
        weight_map=_weight_map(layer.weight_map, graph) if layer.weight_map else None,
        diagonal=layer.depthwise,
        tables=(layer.table,),
        residual=layer.residual,
        residual_multiplier=layer.residual_multiplier,
        macs_per_pixel=layer.weight.size,
    )


def _weight_map(name: str, graph: QGraph) -> WeightMap:
    return WeightMap(name, graph.maps[name].height, weight_pitch(graph.maps[name]))


def _identity_table(bits: int) -> NDArray[np.int32]:
    slope = 1 << OUTPUT_SHIFT[bits] - (16 - bits)
    return np.stack([(np.arange(TABLE_ENTRIES) - 128) * slope, np.full(TABLE_ENTRIES, slope)], 1).astype(np.int32)


def _segments(layer: QConv | QMaxPool, graph: QGraph, following: dict[str, str]) -> tuple[Segment, ...]:
    segments: list[Segment] = []
    for source in layer.sources:
        segment = Segment(
            (source.map,), planes(graph.maps[source.map].channels, graph.activation_bits), source.upsample
        )
        if segments and segments[-1].upsample == source.upsample and following.get(segments[-1].maps[-1]) == source.map:
            before = segments.pop()
            segment = Segment(before.maps + segment.maps, before.planes + segment.planes, source.upsample)
        segments.append(segment)
    return tuple(segments)


def _plane_weights(layer: QConv, graph: QGraph) -> Integers:
    per_plane = plane_channels(graph.activation_bits)
    outputs, _, *kernel = layer.weight.shape
    if layer.depthwise:
        weight = np.zeros((outputs + -outputs % per_plane, per_plane, *kernel), layer.weight.dtype)
        weight[np.arange(outputs), np.arange(outputs) % per_plane] = layer.weight[:, 0]
        return weight
    counts = [graph.maps[source.map].channels for source in layer.sources]
    parts = np.split(layer.weight, np.cumsum(counts)[:-1], axis=1)
    padding = [((0, -outputs % per_plane), (0, -count % per_plane), (0, 0), (0, 0)) for count in counts]
    return np.concatenate([np.pad(part, widths) for part, widths in zip(parts, padding, strict=True)], axis=1)
