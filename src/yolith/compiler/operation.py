"""A layer as an engine sees it: whole planes of 16 channels, with the picture already through Focus."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from yolith.compiler.limits import kernel_shape
from yolith.graph import IMAGE
from yolith.hardware import layout
from yolith.hardware.isa import InputFormat
from yolith.hardware.layout import WORD, ceil_div, planes
from yolith.program import Placement
from yolith.qgraph import TABLE_ENTRIES, Layer, QConv, QGraph


@dataclass(frozen=True)
class Segment:
    """Maps that lie one after another."""

    maps: tuple[str, ...]
    planes: int
    upsample: bool


@dataclass(frozen=True)
class Axis:
    """The rows or the columns of a layer."""

    inputs: int  # after upsampling or Focus
    outputs: int
    kernel: int
    stride: int
    before: int  # padding

    def span(self, outputs: range) -> range:
        """The inputs under these outputs; those outside 0..inputs are padding."""
        return range(outputs.start * self.stride - self.before, outputs[-1] * self.stride - self.before + self.kernel)

    def real(self, outputs: range) -> range:
        span = self.span(outputs)
        return range(max(span.start, 0), min(span.stop, self.inputs))


@dataclass(frozen=True, eq=False)
class Operation:
    names: tuple[str, ...]  # of the layers, and so of the maps that it writes
    out_planes: tuple[int, ...]  # of each
    segments: tuple[Segment, ...]
    input_format: InputFormat
    rows: Axis
    columns: Axis
    pad_value: int
    weight: NDArray[np.int8] | None  # [out, in (16 if diagonal), rows, columns], in whole planes; None to pool
    diagonal: bool
    used_channels: int  # no input plane has a weight beyond this many of its channels
    scales: NDArray[np.int64]  # [out, 3]: bias, multiplier, shift
    tables: tuple[NDArray[np.int32], ...]
    residual: str | None
    residual_multiplier: int
    macs_per_pixel: int

    @property
    def in_planes(self) -> int:
        return sum(segment.planes for segment in self.segments)


def to_operations(graph: QGraph, places: dict[str, Placement]) -> list[Operation]:
    return [_focus(_operation(layer, places)) for layer in graph.layers]


def _operation(layer: Layer, places: dict[str, Placement]) -> Operation:
    source, output = places[layer.sources[0].map], places[layer.name]
    factor = 2 if layer.sources[0].upsample else 1
    kernel_rows, kernel_columns = kernel_shape(layer)
    channels = planes(output.channels) * WORD
    # A pooled value reaches the drain plus 128; this scale and table pass it through unchanged.
    identity = np.stack([(np.arange(TABLE_ENTRIES) - 128) << 8, np.zeros(TABLE_ENTRIES)], 1).astype(np.int32)
    pool = Operation(
        names=(layer.name,),
        out_planes=(planes(output.channels),),
        segments=_segments(layer, places),
        input_format=InputFormat.PIXELS if layer.sources[0].map == IMAGE else InputFormat.MAP,
        rows=Axis(source.height * factor, output.height, kernel_rows, layer.stride, layer.padding.top),
        columns=Axis(source.width * factor, output.width, kernel_columns, layer.stride, layer.padding.left),
        pad_value=-128,
        weight=None,
        diagonal=True,
        used_channels=min(WORD, max(places[each.map].channels for each in layer.sources)),
        scales=np.tile([-128, 1 << 16, 0], (channels, 1)),
        tables=(identity,),
        residual=None,
        residual_multiplier=0,
        macs_per_pixel=0,
    )
    if not isinstance(layer, QConv):
        return pool
    scales = np.zeros((channels, 3), np.int64)
    scales[: output.channels] = np.stack([layer.bias, layer.multiplier, layer.shift], 1)
    return replace(
        pool,
        pad_value=layer.pad_value,
        weight=_plane_weights(layer, places),
        diagonal=layer.depthwise,
        scales=scales,
        tables=(layer.table,),
        residual=layer.residual,
        residual_multiplier=layer.residual_multiplier,
        macs_per_pixel=layer.weight.size,
    )


def _segments(layer: Layer, places: dict[str, Placement]) -> tuple[Segment, ...]:
    segments: list[Segment] = []
    end = None
    for source in layer.sources:
        place = places[source.map]
        segment = Segment((source.map,), planes(place.channels), source.upsample)
        if end == (place.region, place.offset, source.upsample):
            before = segments.pop()
            segment = Segment(before.maps + segment.maps, before.planes + segment.planes, source.upsample)
        segments.append(segment)
        end = place.region, place.offset + layout.map_bytes(place.channels, place.height, place.width), source.upsample
    return tuple(segments)


def _plane_weights(layer: QConv, places: dict[str, Placement]) -> NDArray[np.int8]:
    outputs, _, *kernel = layer.weight.shape
    if layer.depthwise:
        weight = np.zeros((planes(outputs) * WORD, WORD, *kernel), np.int8)
        weight[np.arange(outputs), np.arange(outputs) % WORD] = layer.weight[:, 0]
        return weight
    counts = [places[source.map].channels for source in layer.sources]
    parts = np.split(layer.weight, np.cumsum(counts)[:-1], axis=1)
    padding = [((0, -outputs % WORD), (0, -count % WORD), (0, 0), (0, 0)) for count in counts]
    return np.concatenate([np.pad(part, widths) for part, widths in zip(parts, padding, strict=True)], axis=1)


def _focus(operation: Operation) -> Operation:
    """A stride-2 convolution of the picture is a stride-1 convolution, half as wide, of its 2x2 blocks."""
    axes = operation.rows, operation.columns
    if (
        operation.input_format != InputFormat.PIXELS
        or operation.weight is None
        or any(axis.stride != 2 or axis.inputs % 2 for axis in axes)
    ):
        return operation
    # Odd padding starts the kernel in mid-block, so it gains a leading row or column of zeros.
    growth = [(axis.before % 2, (axis.before + axis.kernel) % 2) for axis in axes]
    weight = np.pad(operation.weight[:, :4], ((0, 0), (0, 0), *growth))
    outputs, _, rows, columns = weight.shape
    blocks = weight.reshape(outputs, 4, rows // 2, 2, columns // 2, 2).transpose(0, 3, 5, 1, 2, 4)
    halved = [
        Axis(axis.inputs // 2, axis.outputs, size // 2, 1, ceil_div(axis.before, 2))
        for axis, size in zip(axes, (rows, columns), strict=True)
    ]
    return replace(
        operation,
        input_format=InputFormat.FOCUS,
        rows=halved[0],
        columns=halved[1],
        weight=blocks.reshape(outputs, WORD, rows // 2, columns // 2),
        used_channels=WORD,
    )
