"""Classic YOLOv5's head: every logit goes through a sigmoid, and a box is at most four anchors wide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from yolith.heads.anchored import BOX_FIELDS, Anchored, as_anchors, layouts
from yolith.heads.evidence import Export, Reading, SavedHead
from yolith.heads.kind import SCORE_LOGITS, Cells, Outputs, Span, register
from yolith.heads.logits import sigmoid
from yolith.ir.graph import Head

_SIZE_LOGITS = (-2.5, 4.0)  # 0.02 to 3.9 anchors
_DETECT = re.compile(r"model\.\d+[./]m\.\d+\b")  # the path of a convolution of YOLOv5's own Detect module


@register
@dataclass(frozen=True)
class AnchorHead(Anchored):
    FLAGS: ClassVar = {"yolov5": "YOLOv5's, with anchors"}

    @classmethod
    def from_checkpoint(cls, saved: SavedHead) -> Head | None:
        if saved.kind != "Detect" or hasattr(saved.module, "reg_max"):
            return None
        strides = tuple(int(stride) for stride in saved.module.stride)
        anchors = saved.module.anchors.detach().double().numpy() * np.array(strides)[:, None, None]
        return cls(saved.branch("m"), strides, as_anchors(anchors))

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        """Darknet's outputs have the same shapes, but it takes no sigmoid of a box's size."""
        certain = export.tool == "yolov5" or all(end.squashed or _DETECT.search(end.label) for end in export.ends)
        for outputs, strides, anchors, classes in layouts(export):
            yield Reading(cls(outputs, strides, anchors), classes, certain, BOX_FIELDS)

    def logit_spans(self, output: str, channels: int, seen: Span) -> list[Span]:
        return self._spans(output, channels, _SIZE_LOGITS, SCORE_LOGITS)

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        for level, stride in enumerate(self.strides):
            logits, places, anchors = self._candidates(outputs, level, conf)
            fields = sigmoid(logits)
            centres = (2 * fields[:, :2] - 0.5 + places) * stride
            halves = (2 * fields[:, 2:4]) ** 2 * anchors / 2
            yield Cells(np.hstack([centres - halves, centres + halves]), fields[:, 5:] * fields[:, 4:5])
