"""Keypoints: for each, its offset from the cell, and perhaps the logit of its being visible."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from yolith.heads.branched import Branched, exported_fields
from yolith.heads.dfl import USUAL_BINS, saved_branch, saved_fields
from yolith.heads.evidence import Export, Reading, SavedHead
from yolith.heads.kind import SCORE_LOGITS, Cells, Outputs, Span, register
from yolith.heads.logits import sigmoid
from yolith.ir.graph import Head
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats


@register
@dataclass(frozen=True)
class PoseHead(Branched):
    FLAGS: ClassVar = {
        "pose": "anchor-free, with keypoints, as in YOLOv8-pose",
        "pose26": "anchor-free, with keypoints, as in YOLO26-pose",
    }
    TASK = "pose"

    keypoints: int
    scored: bool  # each has a third channel; else its score is 1
    centred: bool  # offsets are in cells from the cell's centre; else in pairs of cells from its corner

    @property
    def flag(self) -> str:
        return "pose26" if self.centred else "pose"

    @property
    def _fields(self) -> int:
        return 2 + self.scored

    @classmethod
    def from_checkpoint(cls, saved: SavedHead) -> Head | None:
        if saved.kind not in ("Pose", "Pose26") or saved.module.kpt_shape[1] not in (2, 3):
            return None
        fields, extras, centred = saved_fields(saved), saved_branch(saved, "cv4"), saved.kind == "Pose26"
        if centred:
            extras = saved_branch(saved, "cv4_kpts", extras)
        count, each = map(int, saved.module.kpt_shape)
        return cls(**fields, extras=extras, keypoints=count, scored=each == 3, centred=centred)

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        stated = ast.literal_eval(export.metadata.get("kpt_shape", "[]"))
        for centred, bins in ((False, USUAL_BINS), (True, 1)):
            for fields, classes, channels in exported_fields(export, export.levels, bins):
                possible = [each for each in (3, 2) if channels % each == 0 and each in (stated[1:] or [each])]
                for each in possible if export.tables or len(possible) == 1 else ():
                    yield Reading(cls(**fields, keypoints=channels // each, scored=each == 3, centred=centred), classes)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return self._fits(shapes, classes, self.keypoints * self._fields)

    def logit_spans(self, output: str, channels: int, seen: Span) -> list[Span]:
        if output in self.extras:
            return [seen, seen, SCORE_LOGITS][: self._fields]
        return super().logit_spans(output, channels, seen)

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        for level, logits in self._levels(outputs, conf):
            fields, centres = logits.reshape(len(logits), self.keypoints, self._fields), level.centres[:, None]
            points = centres + fields[..., :2] if self.centred else centres - 0.5 + 2 * fields[..., :2]
            scores = sigmoid(fields[..., 2]) if self.scored else np.ones(fields.shape[:2], np.float32)
            yield level.cells._replace(points=points * level.stride, values=scores)

    def exported(self, cells: Cells) -> Iterator[tuple[Floats, Floats]]:
        assert cells.points is not None and cells.values is not None
        keypoints = np.dstack([cells.points, cells.values])[..., : self._fields].reshape(len(cells.points), -1)
        return ((box, keypoints) for box, _ in super().exported(cells))
