"""Masks: an object's is where a weighted sum of the prototype maps is above zero, within its box."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from yolith.heads.branched import Branched, exported_fields
from yolith.heads.dfl import saved_branch, saved_fields
from yolith.heads.evidence import Export, Reading, SavedHead
from yolith.heads.kind import Cells, Details, Outputs, register
from yolith.ir.graph import Head
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Boxes
from yolith.vision.letterbox import Letterbox
from yolith.vision.masks import Mask, outlines


@register
@dataclass(frozen=True)
class SegmentHead(Branched):
    """`extras` hold the weights."""

    FLAGS: ClassVar = {"segment": "anchor-free, with the weights of prototype masks, as in YOLOv8-seg"}
    TASK = "segment"

    prototypes: str

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*super().outputs, self.prototypes)

    @property
    def flag(self) -> str:
        return "segment"

    @classmethod
    def from_checkpoint(cls, saved: SavedHead) -> Head | None:
        if saved.kind not in ("Segment", "Segment26") or not hasattr(saved.module, "reg_max"):
            return None
        prototypes = saved.child("proto", *(saved.inputs if saved.kind == "Segment26" else saved.inputs[:1]))
        return cls(**saved_fields(saved), extras=saved_branch(saved, "cv4"), prototypes=prototypes)

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        levels = export.levels
        finest = levels.pop(min(levels)) if levels else []
        for fields, classes, weights in exported_fields(export, levels):
            if [end.shape[0] for end in finest] == [weights]:
                certain = export.tool == "ultralytics" and export.named_classes > 0
                yield Reading(cls(**fields, prototypes=finest[0].name), classes, certain)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return self._fits(shapes[:-1], classes, shapes[-1][0])

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        return (level.cells._replace(values=weights) for level, weights in self._levels(outputs, conf))

    def masks(self, boxes: Boxes, outputs: Outputs, size: tuple[int, int], coarse: bool = False) -> Iterator[Mask]:
        """Each of the input's size, or if `coarse` of the prototypes'."""
        if boxes.values is None or not len(boxes.values):
            return
        prototypes = outputs[self.prototypes].whole()
        height, width = prototypes.shape[1:] if coarse else size
        limits = np.ceil(boxes.corners * np.array([width / size[1], height / size[0]] * 2, np.float32))
        for weights, (x1, y1, x2, y2) in zip(boxes.values, limits.clip(0, max(size)).astype(int), strict=True):
            mask, logits = np.zeros((height, width), bool), np.tensordot(weights, prototypes, 1)
            mask[y1:y2, x1:x2] = cv2.resize(logits, (width, height), interpolation=cv2.INTER_LINEAR)[y1:y2, x1:x2] > 0
            yield mask

    def details(
        self, boxes: Boxes, outputs: Outputs, place: Letterbox, size: tuple[int, int]
    ) -> Iterator[Details | None]:
        """As in Ultralytics, an object whose mask is empty is not reported. What lies on the border does not count."""
        top, left = max(place.top, 0), max(place.left, 0)
        for mask in self.masks(boxes, outputs, size):
            inside = mask[top:, left:][: place.resized[0], : place.resized[1]]
            polygons = (place.restore_points(np.add(each, (left, top))).tolist() for each in outlines(inside))
            yield Details(polygons=tuple(tuple(map(tuple, each)) for each in polygons)) if inside.any() else None
