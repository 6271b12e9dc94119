"""What the heads with anchors share: each output holds, anchor by anchor, x, y, w, h, objectness and the classes."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yolith.errors import YolithError
from yolith.heads.evidence import End, Export
from yolith.heads.kind import SCORE_LOGITS, HeadKind, Outputs, Span
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats

type Anchors = tuple[tuple[tuple[float, float], ...], ...]  # [level][anchor] (width, height), in input pixels

BOX_FIELDS = 5
_CENTRE_LOGITS = (-4.0, 4.0)
_MAX_NUMBER = 1e30  # beyond any real anchor, and well within float32
STOCK = "yolov5"  # the name for the anchors of YOLOv5's stock models
_STOCK_SIZES = (10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326)
_STOCK_LEVELS = 3


class Candidates(NamedTuple):
    logits: Floats  # [cell, field]
    places: NDArray[np.intp]  # [cell] (column, row)
    anchors: NDArray[np.float64]  # [cell] (width, height)


@dataclass(frozen=True)
class Anchored(HeadKind):
    outputs: tuple[str, ...]
    strides: tuple[int, ...]
    anchors: Anchors

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        self._check_levels(self.anchors)
        return [shape[0] for shape in shapes] == [len(level) * (BOX_FIELDS + classes) for level in self.anchors]

    def _check_levels(self, numbers: tuple[ArrayLike, ...]) -> None:
        if len(numbers) != len(self.strides):
            raise YolithError("the head's levels differ in number")
        if not all(np.size(level) and np.abs(level).max() <= _MAX_NUMBER for level in numbers):
            raise YolithError("the head's anchors are not finite")

    def _spans(self, output: str, channels: int, sizes: Span, classes: Span) -> list[Span]:
        fields = channels // len(self.anchors[self.outputs.index(output)])
        return [_CENTRE_LOGITS, _CENTRE_LOGITS, sizes, sizes, SCORE_LOGITS] + [classes] * (fields - BOX_FIELDS)

    def _candidates(self, outputs: Outputs, level: int, conf: float) -> Candidates:
        """No class scores above its cell's objectness."""
        anchors, output = np.array(self.anchors[level]), outputs[self.outputs[level]]
        fields = len(output.stored) // len(anchors)
        anchor, row, column = np.nonzero(output.may_score(conf, slice(BOX_FIELDS - 1, None, fields)))
        logits = output.at(row, column, anchor[:, None] * fields + np.arange(fields))
        return Candidates(logits, np.stack([column, row], axis=1), anchors[anchor])


def as_anchors(sizes: NDArray[np.floating]) -> Anchors:
    return tuple(tuple(map(tuple, level)) for level in sizes.tolist())


def read_anchors(given: str | ArrayLike) -> tuple[float, ...]:
    """The numbers of `--anchors`, which may be written as a Darknet cfg or a YOLOv5 model's YAML has them."""
    if isinstance(given, str) and given == STOCK:
        return _STOCK_SIZES
    try:
        sizes = np.array(re.findall(r"[^\s,;()\[\]]+", given) if isinstance(given, str) else given, float).ravel()
    except (TypeError, ValueError):
        sizes = np.empty(0)
    if not sizes.size or sizes.size % 2 or not ((sizes > 0) & (sizes <= _MAX_NUMBER)).all():
        raise YolithError(f"--anchors takes {STOCK}, or widths and heights in pixels, such as 10,13,16,30")
    return tuple(sizes.tolist())


def _level_ends(export: Export) -> list[End]:
    """By rising stride, if there is one for each level and all are wide enough for an anchor. Otherwise none."""
    ends = [end for level in export.levels.values() for end in level]
    widths = {end.shape[0] for end in ends}
    return ends if len(ends) == len(export.levels) and len(widths) == 1 and min(widths) > BOX_FIELDS else []


def lacks_anchors(export: Export) -> bool:
    """Whether it has the shape of an anchored head, and neither the file nor the user says what the anchors are."""
    return bool(_level_ends(export)) and not (export.tables or export.anchors or "anchors" in export.metadata)


def _by_level(sizes: Sequence[float], ends: list[End]) -> Anchors:
    channels = ends[0].shape[0]
    if sizes == _STOCK_SIZES and len(ends) != _STOCK_LEVELS:
        raise YolithError(f"YOLOv5's stock anchors are for three levels, and it has {len(ends)}; list its own")
    count, left_over = divmod(len(sizes) // 2, len(ends))
    if left_over or channels % count or channels // count <= BOX_FIELDS:
        raise YolithError(
            f"--anchors gives {len(sizes) // 2} anchors, which do not fit {len(ends)} levels of {channels} channels; "
            f"each level has as many, and each anchor takes {BOX_FIELDS} channels and one for each class"
        )
    return as_anchors(np.array(sizes, float).reshape(len(ends), count, 2))


def layouts(export: Export) -> Iterator[tuple[tuple[str, ...], tuple[int, ...], Anchors, int]]:
    """The outputs, strides, anchors and number of classes of each anchored head that an export could have."""
    if not (ends := _level_ends(export)):
        return
    found: list[Anchors] = []
    if export.tables:  # Logits of zero decode to boxes of exactly the anchors' sizes.
        cells = [end.shape[1] * end.shape[2] for end in ends]
        for table in export.tables({end.name: np.zeros(end.shape, np.float32) for end in ends}):
            count, left_over = divmod(len(table), sum(cells))
            if not left_over and count * table.shape[1] == ends[0].shape[0] and table.shape[1] > BOX_FIELDS:
                by_level = np.split(table[:, 2:4], count * np.cumsum(cells[:-1], dtype=int))
                found.append(as_anchors(np.array([sizes[:: len(sizes) // count] for sizes in by_level])))
    elif export.anchors:
        found = [_by_level(export.anchors, ends)]
    elif "anchors" in export.metadata:
        found = [as_anchors(np.array(ast.literal_eval(export.metadata["anchors"]), float).reshape(len(ends), -1, 2))]
    for anchors in dict.fromkeys(found):
        fields, left_over = divmod(ends[0].shape[0], len(anchors[0]))
        if fields > BOX_FIELDS and not left_over:
            yield tuple(end.name for end in ends), tuple(export.levels), anchors, fields - BOX_FIELDS
