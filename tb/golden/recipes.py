"""The graphs of the directed cases. Each aims at one corner of the design, and is as small as that allows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tb.golden.graphs import GraphBuilder
from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import QConv, Source

type Start = Callable[..., GraphBuilder]  # takes the picture's height, width and channels
type Recipe = Callable[[Start], GraphBuilder]


def _change_last(builder: GraphBuilder, **changes: Any) -> None:
    """Changes the last convolution."""
    layer = builder.layers[-1]
    assert isinstance(layer, QConv)
    builder.layers[-1] = replace(layer, **changes)


def small(start: Start) -> GraphBuilder:
    """For the tests of control: short, yet with dependencies, a residual, and bursts of several beats."""
    builder = start(3, 11)
    first = builder.conv(IMAGE, 4)
    builder.conv(first, 4, residual=first)
    return builder


def one_pixel(start: Start) -> GraphBuilder:
    builder = start(1, 1)
    builder.pool(IMAGE, 1)
    return builder


def one_column(start: Start) -> GraphBuilder:
    builder = start(13, 1)
    first = builder.pool(IMAGE, 3)
    builder.conv(first, 3, (2, 1), residual=first)
    return builder


def one_row(start: Start) -> GraphBuilder:
    builder = start(1, 6)
    builder.pool(IMAGE, 1)
    return builder


def short_rows(start: Start) -> GraphBuilder:
    """A burst for every word."""
    builder = start(100, 1)
    builder.pool(builder.pool(IMAGE, 1), 1)
    return builder


def long_rows(start: Start) -> GraphBuilder:
    """More words than the small buffers hold, with no arithmetic to slow them down."""
    builder = start(10, 32)
    builder.pool(builder.pool(IMAGE, 1), 1)
    return builder


def many_weights(start: Start) -> GraphBuilder:
    builder = start(1, 1)
    builder.conv(IMAGE, 255, 3)
    return builder


def long_output(start: Start) -> GraphBuilder:
    builder = start(4, 16)
    builder.conv(builder.conv(IMAGE, 4), 96)
    return builder


def every_operator(start: Start) -> GraphBuilder:
    """A miniature YOLOv5: Focus, siblings, a residual, concatenation, pooling, a stride and upsampling."""
    builder = start(8, 12)
    stem = builder.conv(IMAGE, 8, 6, 2, Padding(2, 2, 2, 2))
    left, right = builder.conv(stem, 4), builder.conv(stem, 3)
    down = builder.conv([builder.conv(left, 4, 3, residual=left), right], 4, 1, 2)
    builder.conv([Source(builder.pool(down, 3), upsample=True), left], 18)
    return builder


def awkward_channels(start: Start) -> GraphBuilder:
    builder = start(1, 3, 1)
    name = IMAGE
    for channels in (3, 255, 1, 15, 17, 18, 16, 14, 12, 10):
        name = builder.conv(name, channels)
    return builder


def odd_sides(start: Start, height: int = 5, width: int = 9) -> GraphBuilder:
    builder = start(height, width)
    first = builder.conv(IMAGE, 3, 3, padding=Padding(0, 2, 2, 0))
    halved = [builder.conv(first, 3, 3, 2, depthwise=True), builder.pool(first, 3, 2), builder.conv(first, 4, 3, 2)]
    builder.conv(builder.conv(halved, 3), 3, 3, depthwise=True)
    return builder


def odd_sides_tall(start: Start) -> GraphBuilder:
    return odd_sides(start, 9, 5)


def negative_pools(start: Start) -> GraphBuilder:
    """Padding must never be a pool's maximum, even when every real value is below zero."""
    builder = start(5, 7)
    negative = builder.conv(IMAGE, 17)
    bases = (np.arange(256) // 2 - 130) * (256 if builder.bits == 8 else 2048)
    _change_last(builder, table=np.stack([bases, np.zeros(256)], 1).astype(np.int32))
    builder.pool(negative, 5)
    builder.pool(negative, 2, 1, Padding(0, 0, 1, 1))
    builder.pool(builder.pool(negative, 2, 2, Padding()), 3, 2, Padding(2, 0, 0, 2))
    return builder


def extreme_values(start: Start) -> GraphBuilder:
    """Saturated maps meet weights at their limits, so that every chain of the array reaches its corners."""
    builder = start(3, 4)
    rails = builder.conv(IMAGE, 16, extreme=True)
    for level in (-(2**19), 2**19 - 1):
        flat = builder.conv(rails, 16)
        _change_last(builder, table=np.tile(np.array([level, 0], np.int32), (256, 1)))
        builder.conv(flat, 4, 3, padding=Padding())
        layer = builder.layers[-1]
        assert isinstance(layer, QConv)
        weight = np.full_like(layer.weight, np.abs(layer.weight).max() | 127)
        weight[1:3] *= -1
        _change_last(builder, weight=weight, shift=layer.shift + 4)
    builder.conv(rails, 16, 1, residual=rails, extreme=True)
    _change_last(builder, shift=np.linspace(0, 31 if builder.bits == 8 else 63, 16).astype(np.int32))
    return builder


def large_kernels(start: Start) -> GraphBuilder:
    builder = start(6, 7)
    first = builder.conv(IMAGE, 2, 7, 2)
    builder.conv(builder.conv(builder.conv(first, 2, (1, 5)), 2, 5, depthwise=True), 2, 2)
    builder.conv(first, 2, (3, 4), padding=Padding(), depthwise=True)  # a global average pool
    builder.pool(first, 13)
    return builder


def deep(start: Start) -> GraphBuilder:
    """More planes than the array has taps, in four sources that cannot all be adjacent."""
    builder = start(2, 3)
    first, second = builder.conv(IMAGE, 48), builder.conv(IMAGE, 35, (1, 2))
    builder.conv([second, first, first, second], 20)
    return builder


def streamed_weights(start: Start) -> GraphBuilder:
    """Weights that overflow the small caches, so that each band fetches them again."""
    builder = start(2, 2)
    builder.conv(builder.conv(IMAGE, 48), 48, 3)
    return builder


def upsampled(start: Start) -> GraphBuilder:
    """Wider than the small bands, so that tiles start in the middle of a repeated pixel and of a picture's word."""
    builder = start(3, 67)
    first = builder.pool(IMAGE, 1)
    coarse = builder.pool(first, 2, 2)
    builder.conv([builder.pool(first, 2, 1, Padding(1, 1, 1, 1)), Source(coarse, upsample=True)], 2)
    return builder


def bands(start: Start) -> GraphBuilder:
    """Tall enough for several bands and a short last one, at both strides, and to wrap round a small row buffer."""
    builder = start(23, 30)
    builder.pool(builder.conv(builder.pool(IMAGE, 3), 2, 3, 2), 3)
    return builder


def page_ends(start: Start) -> GraphBuilder:
    """Rows of lengths round each power of two, which cross page ends at many offsets."""
    builder = start(9, 65)
    name = builder.pool(IMAGE, 1)
    for kernel, stride in ((2, 1), (2, 1), (1, 2)):
        name = builder.pool(name, kernel, stride, Padding(kernel - 1, 0, 0, 0))
    for _ in range(3):
        name = builder.pool(builder.pool(name, 2, 1, Padding(1, 0, 0, 0)), 1, 2)
    return builder


def full_row_buffer(start: Start) -> GraphBuilder:
    """One window takes exactly the 1,024 words of the row buffer of `tiny`'s second engine."""
    builder = start(1, 1)
    builder.pool(builder.conv(IMAGE, 256), 8)
    return builder


def overtaking(start: Start, height: int = 12, width: int = 32) -> GraphBuilder:
    """The second layer's input waits for room in a small row buffer, and fills it faster than the first reads it."""
    builder = start(height, width)
    builder.pool(IMAGE, 3)
    builder.conv(IMAGE, 1)
    return builder


def fused_pools(start: Start) -> GraphBuilder:
    """Fused pools: one on odd sides, whose last row and column it skips, and two siblings."""
    builder = start(7, 11)
    first = builder.pool(builder.conv(IMAGE, 4, 3), 2, 2, Padding())
    builder.conv([builder.pool(builder.conv(first, channels), 2, 2, Padding()) for channels in (17, 3)], 2)
    return builder


def chained(start: Start) -> GraphBuilder:
    """Where there is a local RAM, the map between the two never reaches memory."""
    builder = start(8, 16)
    builder.conv(builder.conv(IMAGE, 4, 3), 2, 3)
    return builder


def circular_buffers(start: Start) -> GraphBuilder:
    """Maps that are tall enough to wrap round their circular buffers: siblings, a residual and two sources."""
    builder = start(28, 8)
    stem = builder.conv(IMAGE, 4, 3)
    left, right = builder.conv(stem, 4), builder.conv(stem, 3)
    builder.conv([builder.conv(left, 4, 3, residual=left), right], 4, 1, 2)
    return builder


def stems(start: Start) -> GraphBuilder:
    """Focus on pairs of columns, with each kind of padding, and with a 2x2 kernel, which uses no pairs."""
    builder = start(6, 20)
    for kernel, side in ((6, 2), (4, 0), (3, 1), (7, 3), (2, 0)):
        builder.conv(IMAGE, 3, kernel, 2, Padding(side, side, side, side))
    return builder


def constants(start: Start) -> GraphBuilder:
    builder = start(3, 5)
    sources = [builder.constant(17, 3, 5), builder.conv(IMAGE, 3), builder.constant(2, 3, 5)]
    builder.conv(builder.conv(sources, 18, 3), 5, residual=builder.constant(5, 3, 5))
    return builder


def attention(start: Start) -> GraphBuilder:
    """Weights that are maps: scores of 18 tokens, and a product over nine planes, which leaves taps idle."""
    builder = start(3, 6)
    tokens = builder.conv(IMAGE, 16)
    scores = builder.product([Source(tokens), Source(builder.conv(tokens, 16))], tokens)
    builder.product([Source(builder.conv(scores, 144))], builder.constant(3, 2, 8), residual=tokens)
    return builder


def gating(start: Start) -> GraphBuilder:
    """Squeeze-and-excite: a depthwise layer whose weights are a map."""
    builder = start(4, 4)
    features = builder.conv(IMAGE, 48)
    builder.product([Source(features)], features, depthwise=True)
    return builder


def reorg(start: Start) -> GraphBuilder:
    builder = start(4, 6)
    first = builder.conv(IMAGE, 4)
    builder.conv([builder.reorg(first), builder.pool(first, 2, 2, Padding())], 3)
    return builder


RECIPES: tuple[Recipe, ...] = (
    every_operator,
    awkward_channels,
    odd_sides,
    odd_sides_tall,
    negative_pools,
    extreme_values,
    large_kernels,
    deep,
    streamed_weights,
    upsampled,
    bands,
    page_ends,
    full_row_buffer,
    overtaking,
    fused_pools,
    chained,
    circular_buffers,
    stems,
    constants,
    attention,
    gating,
    reorg,
)
ON_CHIP = (chained, circular_buffers)
PRODUCTS = (attention, gating)  # whose weights are maps, which takes 8-bit activations
