"""One object, in five channels: the logit of its score, then x1, y1, x2, y2 as fractions of the input."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from yolith.heads.evidence import Export, Reading
from yolith.heads.kind import SCORE_LOGITS, Cells, Outputs, Span, register
from yolith.heads.logits import sigmoid
from yolith.heads.pooled import Pooled
from yolith.ir.shapes import Shape

_SHAPE = (5, 1, 1)
_FRACTIONS = (-0.25, 1.25)  # of the input's side


@register
@dataclass(frozen=True)
class BoxHead(Pooled):
    FLAGS: ClassVar = {"box": "one object's score and corners, after a global pool"}

    @classmethod
    def from_export(cls, export: Export) -> Iterator[Reading]:
        end = export.ends[0]
        if export.pooled and end.shape == _SHAPE and not (end.squashed or end.normalised):
            yield Reading(cls(end.name), 1)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return shapes == [_SHAPE]

    def logit_spans(self, output: str, channels: int, seen: Span) -> list[Span]:
        return [SCORE_LOGITS] + [_FRACTIONS] * 4

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        """Nothing makes a regression keep its corners in order."""
        values = outputs[self.output].whole().reshape(1, 5)
        corners = np.sort(values[:, 1:].reshape(2, 2), axis=0) * size[::-1]
        yield Cells(corners.reshape(1, 4), sigmoid(values[:, :1]))
