"""No head: the outputs are given as arrays, for the user to decode."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from yolith.heads.kind import Cells, HeadKind, Outputs, Span, register
from yolith.heads.logits import softmax
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats

NONE = "none"
SOFTMAX, LOG_SOFTMAX = "Softmax", "LogSoftmax"


@register
@dataclass(frozen=True)
class NoHead(HeadKind):
    FLAGS: ClassVar = {NONE: "any model; its outputs are given as arrays"}
    TASK = "none"

    maps: tuple[str, ...]  # for each array; two may be the same
    labels: list[str]  # what the user knows them as; in a list, since a tuple's text is taken for maps' names
    strides: tuple[int, ...] = (1,)
    # By label, for the arrays whose last step is one that the core lacks: a softmax over the channels, or its log.
    last_steps: dict[str, str] = field(default_factory=dict)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.maps))

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return len(self.labels) == len(self.maps) > 0 and set(self.last_steps.values()) <= {SOFTMAX, LOG_SOFTMAX}

    def logit_spans(self, output: str, channels: int, seen: Span) -> list[Span]:
        return [seen]

    def cells(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Iterator[Cells]:
        yield Cells(np.empty((0, 4), np.float32), np.empty((0, 1), np.float32))

    def arrays(self, outputs: Outputs) -> dict[str, Floats]:
        return {
            label: _finished(outputs[name].whole(), self.last_steps.get(label))
            for label, name in zip(self.labels, self.maps, strict=True)
        }


def _finished(values: Floats, step: str | None) -> Floats:
    if step == SOFTMAX:
        return np.moveaxis(softmax(np.moveaxis(values, 0, -1)), -1, 0)
    return values - np.logaddexp.reduce(values, axis=0) if step == LOG_SOFTMAX else values
