"""A classifier's head: a logit for each class, after a global pool."""

from collections.abc import Mapping
from dataclasses import dataclass

from yolith.heads.coding import Span
from yolith.heads.kind import SCORE_LOGITS, HeadKind, Task, covering
from yolith.heads.logits import Logits, sigmoid, softmax
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats

CLASSIFIER = "classifier"


@dataclass(frozen=True)
class ClassifierHead(HeadKind):
    output: str  # a map of one pixel
    softmax: bool = True  # otherwise each class has its own sigmoid

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.output,)

    @property
    def strides(self) -> tuple[int, ...]:
        return (1,)

    @property
    def flag(self) -> str:
        return CLASSIFIER

    @property
    def task(self) -> Task:
        return "classify"

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return shapes == [(classes, 1, 1)]

    def logit_spans(self, output: str, seen: list[Span]) -> list[Span]:
        return [covering(seen) if self.softmax else SCORE_LOGITS] * len(seen)

    def class_scores(self, outputs: Mapping[str, Logits | Floats]) -> Floats:
        return (softmax if self.softmax else sigmoid)(Logits.of(outputs[self.output]).whole().ravel())
