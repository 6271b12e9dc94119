"""A global average is a depthwise convolution.

A map larger than the core's kernels is first halved until it fits. One with very many channels, such as ResNet-50's
last, is averaged down its columns and then along the row that is left.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from yolith.frontend.passes.check import channel_counts
from yolith.frontend.passes.draft import Average, Draft, Pad, Step
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.graph import IMAGE, Activation, Conv, MaxPool, Node, Padding, Reorg, Spread, Upsample
from yolith.ir.shapes import DEFAULT_SIZE, windows

# An engine's row buffer holds one window of all the channels at once, and an entry of it holds 3x3 pixels of 16
# channels. A window of more entries than this would not fit a ring of 1,024 with 16-bit maps.
_MAX_WINDOW_ENTRIES = 512


def convolve_averages(draft: Draft) -> Draft:
    if not any(isinstance(node, Average) for node in draft.nodes):
        return draft
    channels, sizes = channel_counts(draft), _sizes(draft)
    nodes: list[Node | Step] = []
    for node in draft.nodes:
        nodes += _layers(node, channels[node.name], sizes[node.inputs[0]]) if isinstance(node, Average) else [node]
    return replace(draft, nodes=tuple(nodes))


def _sizes(draft: Draft) -> dict[str, tuple[int, int]]:
    """The (height, width) of every map."""
    sizes = {IMAGE: draft.size or DEFAULT_SIZE}
    for node in draft.nodes:
        height, width = size = sizes[node.inputs[0]]
        match node:
            case Conv():
                size = windows(node, size, (node.weight.shape[2], node.weight.shape[3]))
            case MaxPool():
                size = windows(node, size, (node.kernel, node.kernel))
            case Pad(padding=(top, left, bottom, right)):
                size = height + top + bottom, width + left + right
            case Upsample() | Spread():
                size = 2 * height, 2 * width
            case Reorg():
                size = height // node.stride, width // node.stride
            case Average():
                size = 1, 1
        sizes[node.name] = size
    return sizes


def _layers(average: Average, channels: int, size: tuple[int, int]) -> Iterator[Conv]:
    """An odd side is padded with zeros, which add nothing, and the last weights divide by the true number of pixels."""

    def uniform(name: str, kernel: tuple[int, int], weight: float, stride: int, padding: Padding) -> Conv:
        weights, bias = np.full((channels, 1, *kernel), weight, np.float32), np.zeros(channels, np.float32)
        return Conv(name, (source,), weights, bias, stride, padding, channels, Activation())

    (source,), (rows, columns) = average.inputs, size
    pixels, merged = rows * columns, 1
    while max(rows, columns) > MAX_KERNEL:
        tall, wide = min(rows, 2), min(columns, 2)
        padding = Padding(bottom=rows % tall, right=columns % wide)
        rows, columns, merged = -(-rows // 2), -(-columns // 2), merged * tall * wide
        name = f"{average.name}.{rows}x{columns}"
        yield uniform(name, (tall, wide), 1 / (tall * wide), 2, padding)
        source = name
    if -(-rows // 3) * -(-columns // 3) * -(-channels // 16) > _MAX_WINDOW_ENTRIES and min(rows, columns) > 3:
        name = f"{average.name}.1x{columns}"
        yield uniform(name, (rows, 1), 1 / rows, 1, Padding())
        source, rows, merged = name, 1, merged * rows
    yield uniform(average.name, (rows, columns), merged / pixels, 1, Padding())
