"""Oriented boxes: the four distances are along the box's own axes, and one more channel gives its angle."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from yolith.heads.branched import Branched, exported_fields
from yolith.heads.dfl import USUAL_BINS, saved_branch, saved_fields
from yolith.heads.evidence import Export, Reading, SavedHead
from yolith.heads.kind import Cells, Details, Outputs, register
from yolith.heads.logits import sigmoid
from yolith.ir.graph import Head
from yolith.ir.shapes import Shape
from yolith.vision import oriented
from yolith.vision.boxes import Boxes, Floats, best
from yolith.vision.letterbox import Letterbox


@register
@dataclass(frozen=True)
class OrientedHead(Branched):
    """A decoded box's `values` are its centre's x and y, its width, height and angle. Its corners enclose it."""

    FLAGS: ClassVar = {
        "obb": "anchor-free, with an angle, as in YOLOv8-obb",
        "obb26": "anchor-free, with an angle in radians, as in YOLO26-obb",
    }
    TASK = "obb"

    radians: bool  # the channel is the angle itself; else its sigmoid spans -45 to 135 degrees

    @property
    def flag(self) -> str:
        return "obb26" if self.radians else "obb"

    @classmethod
    def from_checkpoint(cls, saved: SavedHead) -> Head | None:
        if saved.kind not in ("OBB", "OBB26"):
            return None
        return cls(**saved_fields(saved), extras=saved_branch(saved, "cv4"), radians=saved.kind == "OBB26")

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        for radians, bins in ((False, USUAL_BINS), (True, 1)):
            for fields, classes, channels in exported_fields(export, export.levels, bins, squashed=not radians):
                if channels == 1:
                    yield Reading(cls(**fields, radians=radians), classes)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return self._fits(shapes, classes, 1)

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        for level, logits in self._levels(outputs, conf):
            angles = logits if self.radians else (sigmoid(logits) - 0.25) * np.pi
            before, after = level.distances[:, :2], level.distances[:, 2:]
            centres = level.centres + oriented.turned((after - before) / 2, angles[:, 0])
            boxes = np.hstack([centres * level.stride, (before + after) * level.stride, angles], dtype=np.float32)
            corners = oriented.corners(boxes)
            yield Cells(np.hstack([corners.min(axis=1), corners.max(axis=1)]), level.scores, values=boxes)

    def exported(self, cells: Cells) -> Iterator[tuple[Floats, Floats]]:
        assert cells.values is not None
        yield cells.values[:, :4], cells.values[:, 4:]

    def select(self, boxes: Boxes, iou: float) -> Boxes:
        return oriented.suppress(boxes, iou) if self.nms else best(boxes)

    def details(
        self, boxes: Boxes, outputs: Outputs, place: Letterbox, size: tuple[int, int]
    ) -> Iterator[Details | None]:
        assert boxes.values is not None
        centres, sides, angles = np.split(boxes.values, [2, 4], axis=1)
        restored = np.hstack([place.restore_points(centres, clip=False), sides / place.gain, angles])
        return (Details(obb=tuple(each)) for each in restored.tolist())
