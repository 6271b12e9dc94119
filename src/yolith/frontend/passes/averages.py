"""Turns average pools, global and local, into depthwise convolutions."""

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import AveragePool, GlobalAverage
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.graph import Padding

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
    if pool.counted != pool.padding:
        raise UnsupportedModel("a padded average is supported only if its padding counts as pixels")
    parts.filter("mean", pool.inputs[0], np.full(pool.kernel, 1 / np.prod(pool.kernel)), pool.stride, pool.padding)
