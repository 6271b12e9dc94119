"""Darknet's `region` and `yolo` heads: a box's size is its anchor's times exp(logit)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from yolith.heads.anchored import BOX_FIELDS, Anchored, layouts
from yolith.heads.evidence import Export, Reading
from yolith.heads.kind import SCORE_LOGITS, Cells, Outputs, Span, register
from yolith.heads.logits import sigmoid, softmax
from yolith.ir.framing import Framing
from yolith.ir.shapes import Shape

FRAMING = Framing(border=128)  # Darknet letterboxes with a grey of one half
_SIZE_LOGITS = (-2.5, 2.5)  # 0.08 to 12 anchors
_MAX_SIZE_LOGIT = 30  # keeps a box's area within float32


@register
@dataclass(frozen=True)
class DarknetHead(Anchored):
    FLAGS: ClassVar = {"darknet": "Darknet's [yolo], with anchors", "region": "Darknet's [region] with softmax"}

    centre_spans: tuple[float, ...]  # by level, in cells: how far a centre can move
    softmax: bool  # over the classes; else each has its own sigmoid

    @property
    def flag(self) -> str:
        return "region" if self.softmax else "darknet"

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        if not export.tables and any(end.squashed for end in export.ends):
            return  # Darknet takes no sigmoid of a box's size
        for outputs, strides, anchors, classes in layouts(export):
            for exclusive in (False, True):
                head = cls(outputs, strides, anchors, (1.0,) * len(strides), exclusive)
                yield Reading(head, classes, box_fields=BOX_FIELDS, framing=FRAMING)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        self._check_levels(self.centre_spans)
        return super().fits(shapes, classes)

    def logit_spans(self, output: str, channels: int, seen: Span) -> list[Span]:
        return self._spans(output, channels, _SIZE_LOGITS, seen if self.softmax else SCORE_LOGITS)

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        for level, stride in enumerate(self.strides):
            logits, places, anchors = self._candidates(outputs, level, conf)
            offsets = (sigmoid(logits[:, :2]) - 0.5) * self.centre_spans[level] + 0.5
            centres = (offsets + places) * stride
            halves = np.exp(logits[:, 2:4].clip(max=_MAX_SIZE_LOGIT)) * anchors / 2
            classes = (softmax if self.softmax else sigmoid)(logits[:, 5:])
            yield Cells(np.hstack([centres - halves, centres + halves]), classes * sigmoid(logits[:, 4:5]))
