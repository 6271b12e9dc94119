"""The anchor-free head. For each level, one map holds the distances to a box's four sides, and one the classes."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from yolith.heads.evidence import End, Export, Reading, SavedHead
from yolith.heads.kind import SCORE_LOGITS, Cells, HeadKind, Outputs, Span, register
from yolith.heads.logits import Indices, Logits, sigmoid
from yolith.ir.graph import Head
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Boxes, Floats, best, suppress

NMS_FREE = "nms-free"
USUAL_BINS = 16


class Sifted(NamedTuple):
    """The cells of one level that may pass. Centres and distances are in cells."""

    row: Indices
    column: Indices
    centres: Floats  # [cell] (x, y)
    distances: Floats  # [cell] (left, top, right, bottom)
    scores: Floats  # [cell, class]
    stride: int

    @property
    def cells(self) -> Cells:
        corners = np.hstack([self.centres - self.distances[:, :2], self.centres + self.distances[:, 2:]])
        return Cells(corners * self.stride, self.scores)


@register
@dataclass(frozen=True)
class DflHead(HeadKind):
    FLAGS: ClassVar[Mapping[str, str]] = {
        "dfl": "anchor-free, with a distribution for each side, as in YOLOv8",
        "ltrb": "anchor-free, with the distances to the left, top, right and bottom, in cells",
        NMS_FREE: "anchor-free, trained to give one box an object, as YOLOv10's and YOLO26's second head is",
    }

    boxes: tuple[str, ...]
    scores: tuple[str, ...]
    strides: tuple[int, ...]
    bins: int  # the logits of each side's distance; or one, which is the distance itself
    # Without suppression, every class of a cell that passes gives a box, and the best are reported: as in
    # Ultralytics, no more than there are cells.
    nms: bool = field(default=True, kw_only=True)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.boxes + self.scores

    @property
    def flag(self) -> str:
        return NMS_FREE if not self.nms else "ltrb" if self.bins == 1 else "dfl"

    @classmethod
    def from_checkpoint(cls, saved: SavedHead) -> Head | None:
        known = saved.kind in ("Detect", "v10Detect") and hasattr(saved.module, "reg_max")
        return cls(**saved_fields(saved)) if known else None

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        found = [(cls(**fields), widths[1]) for fields, _, widths in arrangements(export, export.levels, 2)]
        # Other tools' heads have these shapes too, but seldom 16 bins; and four scores a cell could as well be a box.
        rivals = [
            head for head, classes in found if head.bins in (1, USUAL_BINS) and export.named_classes in (0, classes)
        ]
        for head, classes in sorted(found, key=lambda each: each[0].bins != USUAL_BINS):
            usual = head.bins == USUAL_BINS and rivals == [head]
            yield Reading(head, classes, usual or (export.tool == "ultralytics" and export.named_classes > 0))
            if head.nms and rivals == [head] and not export.tables:
                yield Reading(replace(head, nms=False), classes)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        sizes = [shape[1:] for shape in shapes[: len(self.boxes)]]
        expected = [(channels, *size) for channels in (4 * self.bins, classes) for size in sizes]
        return shapes == expected and len(sizes) == len(self.strides)

    def logit_spans(self, output: str, channels: int, seen: Span) -> list[Span]:
        return [SCORE_LOGITS if output in self.scores else seen]

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        return (level.cells for level in self._sifted(outputs, conf))

    def decode(
        self,
        outputs: Mapping[str, Logits | Floats],
        conf: float,
        every_class: bool = False,
        size: tuple[int, int] = (1, 1),
    ) -> Boxes:
        if self.nms:
            return super().decode(outputs, conf, every_class, size)
        cells = sum(Logits.of(outputs[name]).stored[0].size for name in self.scores)
        return best(super().decode(outputs, conf, True, size), cells)

    def select(self, boxes: Boxes, iou: float) -> Boxes:
        return suppress(boxes, iou) if self.nms else best(boxes)

    def _sifted(self, outputs: Outputs, conf: float) -> Iterator[Sifted]:
        for boxes, scores, stride in zip(self.boxes, self.scores, self.strides, strict=True):
            row, column = np.nonzero(outputs[scores].may_score(conf).any(axis=0))
            distances = outputs[boxes].at(row, column)
            if self.bins > 1:
                logits = distances.reshape(len(row), 4, self.bins)
                odds = np.exp(logits - logits.max(axis=2, keepdims=True))
                distances = odds @ np.arange(self.bins) / odds.sum(axis=2)
            centres = np.stack([column, row], axis=1) + 0.5
            yield Sifted(row, column, centres, distances, sigmoid(outputs[scores].at(row, column)), stride)


def saved_branch(saved: SavedHead, child: str, inputs: Sequence[str] | None = None) -> tuple[str, ...]:
    """A checkpoint may hold each branch twice. As in Ultralytics, the NMS-free one is taken if asked for, or alone."""
    return saved.branch(child if _needs_nms(saved) else f"one2one_{child}", inputs)


def _needs_nms(saved: SavedHead) -> bool:
    many, one = (getattr(saved.module, child, None) is not None for child in ("cv2", "one2one_cv2"))
    return not one or (many and saved.flag != NMS_FREE)


def saved_fields(saved: SavedHead) -> dict[str, Any]:
    """`DflHead`'s, of a checkpoint."""
    return {
        "boxes": saved_branch(saved, "cv2"),
        "scores": saved_branch(saved, "cv3"),
        "strides": tuple(map(int, saved.module.stride)),
        "bins": int(saved.module.reg_max),
        "nms": _needs_nms(saved),
    }


def arrangements(
    export: Export, levels: Mapping[int, list[End]], count: int
) -> Iterator[tuple[dict[str, Any], list[tuple[str, ...]], tuple[int, ...]]]:
    """Every way of taking `count` maps of each level for its boxes, its scores and any others.

    Each is `DflHead`'s fields, the other branches' maps, and every branch's channels.
    """
    if {len(ends) for ends in levels.values()} != {count}:
        return
    orders = [[each for each in itertools.permutations(ends) if not each[0].squashed] for ends in levels.values()]
    for widths in dict.fromkeys(map(_widths, orders[0])):
        alike = ([each for each in level if _widths(each) == widths] for level in orders)
        for chosen in itertools.product(*alike) if widths[0] % 4 == 0 else ():
            boxes, scores, *others = (tuple(end.name for end in ends) for ends in zip(*chosen, strict=True))
            fields = {"boxes": boxes, "scores": scores, "strides": tuple(levels), "bins": widths[0] // 4}
            yield fields | {"nms": not export.nms_free}, others, widths


def _widths(ends: tuple[End, ...]) -> tuple[int, ...]:
    return tuple(end.shape[0] for end in ends)
