"""The anchors that the user gives with `--anchors`."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from yolith.errors import YolithError
from yolith.heads.coding import Anchors
from yolith.heads.detector import MAX_NUMBER, DetectorHead
from yolith.ir.graph import Head

STOCK = "yolov5"  # the name for the anchors of YOLOv5's stock models
STOCK_SIZES = (10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326)
STOCK_LEVELS = 3


def read_anchors(given: str | ArrayLike) -> tuple[float, ...]:
    """The numbers of `--anchors`, which may be written as a Darknet cfg or a YOLOv5 model's YAML has them."""
    if isinstance(given, str) and given == STOCK:
        return STOCK_SIZES
    try:
        sizes = np.array(re.findall(r"[^\s,;()\[\]]+", given) if isinstance(given, str) else given, float).ravel()
    except (TypeError, ValueError):
        sizes = np.empty(0)
    if not sizes.size or sizes.size % 2 or not ((sizes > 0) & (sizes <= MAX_NUMBER)).all():
        raise YolithError(f"--anchors takes {STOCK}, or widths and heights in pixels, such as 10,13,16,30")
    return tuple(sizes.tolist())


def by_level(sizes: Sequence[float], counts: Sequence[int]) -> tuple[Anchors, ...] | None:
    """Deals a flat list of widths and heights out to levels of so many priors a cell. None if they do not match."""
    if len(sizes) != 2 * sum(counts) or (tuple(sizes) == STOCK_SIZES and len(counts) != STOCK_LEVELS):
        return None
    levels = np.split(np.array(sizes, float).reshape(-1, 2), np.cumsum(counts[:-1], dtype=int))
    return tuple(tuple(map(tuple, level.tolist())) for level in levels)


def check_anchors(head: Head, sizes: tuple[float, ...] | None) -> None:
    """The flag supplies anchors that were lost, and cannot overrule those that the model's file holds."""
    if sizes is None:
        return
    if not isinstance(head, DetectorHead) or not head.coding.has_anchors:
        raise YolithError("its head has no anchors; leave out --anchors")
    own = [size for level in sorted(head.levels, key=lambda each: each.stride) for size in np.ravel(level.anchors)]
    if len(own) != len(sizes) or not np.allclose(own, sizes, rtol=1e-2):
        raise YolithError(f"the file has its own anchors, {','.join(f'{each:g}' for each in own)}; leave out --anchors")
