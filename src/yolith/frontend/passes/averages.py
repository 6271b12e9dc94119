"""Turns average pools, global and local, into depthwise convolutions."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.padding import add_zeros, crop
from yolith.frontend.passes.steps import AveragePool, GlobalAverage
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.graph import Add, Padding

# An engine's row buffer must hold one window of all the channels at once, and each of its entries holds 3x3 pixels of
# 16 channels. With 16-bit maps, a window of more entries than this would not fit a buffer of 1,024.
_MAX_WINDOW_ENTRIES = 512


def convolve_averages(draft: Draft) -> Draft:
    return expand(expand(draft, GlobalAverage, _global), AveragePool, _local)


def _global(average: GlobalAverage, parts: Replacement) -> None:
    """A map that is larger than the core's largest kernel is first halved until it fits.

    An odd side is padded with zeros, which add nothing, and the last weights divide by the true number of pixels. A map
    with very many channels, such as ResNet-50's last, is averaged down its columns and then along the remaining row.
    """
    (source,), (channels, rows, columns) = average.inputs, parts.input_shapes[0]
    pixels, merged = rows * columns, 1
    while max(rows, columns) > MAX_KERNEL:
        tall, wide = min(rows, 2), min(columns, 2)
        padding = Padding(bottom=rows % tall, right=columns % wide)
        rows, columns, merged = -(-rows // 2), -(-columns // 2), merged * tall * wide
        source = parts.filter(f"{rows}x{columns}", source, np.full((tall, wide), 1 / (tall * wide)), 2, padding)
    if -(-rows // 3) * -(-columns // 3) * -(-channels // 16) > _MAX_WINDOW_ENTRIES and min(rows, columns) > 3:
        source = parts.filter(f"1x{columns}", source, np.full((rows, 1), 1 / rows))
        rows, merged = 1, merged * rows
    parts.filter("mean", source, np.full((rows, columns), merged / pixels))


def _local(pool: AveragePool, parts: Replacement) -> None:
    """The core's strides are 1 and 2, so an average with a larger one begins with averages of 2x2."""
    (source,), kernel, stride, size = pool.inputs, np.array(pool.kernel), pool.stride, parts.input_shapes[0][1:]
    by_row, by_column = (_border_gains(pool, axis, size[axis]) for axis in (0, 1))
    while stride > 2 and not (stride % 2 or (kernel % 2).any() or any(pool.padding)):
        source = parts.filter(f"stride{stride}", source, np.full((2, 2), 1 / 4), stride=2)
        kernel, stride = kernel // 2, stride // 2
    weight = by_row.max() * by_column.max() / kernel.prod()
    source = parts.filter("mean", source, np.full(kernel, weight), stride, pool.padding)
    source = _scale_inside(parts, source, by_row / by_row.max(), lambda first, last: Padding(top=first, bottom=last))
    _scale_inside(parts, source, by_column / by_column.max(), lambda first, last: Padding(left=first, right=last))


def _border_gains(pool: AveragePool, axis: int, side: int) -> NDArray[np.float64]:
    """For each window along one axis, the kernel's size over the number of its pixels that count."""
    taps, (before, after), (counted_before, counted_after) = (
        pool.kernel[axis],
        pool.padding[axis::2],
        pool.counted[axis::2],
    )
    starts = np.arange(-before, side + after - taps + 1, pool.stride)
    counts = np.minimum(starts + taps, side + counted_after) - np.maximum(starts, -counted_before)
    if counts.min() < 1:
        raise UnsupportedModel("some of its windows hold nothing but padding")
    return np.asarray(taps / counts)


def _scale_inside(
    parts: Replacement, source: str, gains: NDArray[np.float64], margins: Callable[[int, int], Padding]
) -> str:
    """Multiplies each row, or each column, by its gain. The gains are 1 at a border, and fall towards the middle.

    For each fall, the part of the map that lies within it is cut out, padded with zeros again, and subtracted.
    """
    total = source
    for higher, lower in pairwise(np.unique(gains)[::-1]):
        (inside,) = np.nonzero(gains <= lower)
        outside = margins(int(inside[0]), len(gains) - 1 - int(inside[-1]))
        excess = add_zeros(parts, crop(parts, source, outside), outside, lower - higher)
        total = parts.add(Add("corrected", (total, excess)))
    return total
