"""No head: the outputs are given as arrays, for the user to decode."""

from dataclasses import dataclass, field

import numpy as np

from yolith.heads.coding import Span
from yolith.heads.kind import HeadKind, Outputs, Task, covering
from yolith.heads.logits import softmax
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats

NONE = "none"
SOFTMAX, LOG_SOFTMAX = "Softmax", "LogSoftmax"


@dataclass(frozen=True)
class NoHead(HeadKind):
    maps: tuple[str, ...]  # the map behind each array; two arrays may have the same one
    labels: list[str]  # the arrays' names; a list, because `Head.renamed` takes the text in a tuple for maps' names
    strides: tuple[int, ...] = (1,)
    # By label, for the arrays whose last step is one that the core lacks: a softmax over the channels, or its log.
    last_steps: dict[str, str] = field(default_factory=dict)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.maps))

    @property
    def flag(self) -> str:
        return NONE

    @property
    def task(self) -> Task:
        return "none"

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        return len(self.labels) == len(self.maps) > 0 and set(self.last_steps.values()) <= {SOFTMAX, LOG_SOFTMAX}

    def logit_spans(self, output: str, seen: list[Span]) -> list[Span]:
        return [covering(seen)] * len(seen)

    def arrays(self, outputs: Outputs) -> dict[str, Floats]:
        return {
            label: _finished(outputs[name].whole(), self.last_steps.get(label))
            for label, name in zip(self.labels, self.maps, strict=True)
        }


def _finished(values: Floats, step: str | None) -> Floats:
    if step == SOFTMAX:
        return np.moveaxis(softmax(np.moveaxis(values, 0, -1)), -1, 0)
    return values - np.logaddexp.reduce(values, axis=0) if step == LOG_SOFTMAX else values
