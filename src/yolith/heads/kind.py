"""What the rest of Yolith asks of a head, whether it gives boxes, classes or arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from yolith.heads.coding import Span
from yolith.heads.logits import Logits
from yolith.ir.graph import Graph, Head
from yolith.ir.qgraph import Map
from yolith.ir.shapes import Shape
from yolith.ir.sieve import Sieve
from yolith.vision.boxes import Boxes, Floats, Selection
from yolith.vision.letterbox import Letterbox

type Outputs = Mapping[str, Logits]
type Task = Literal["detect", "segment", "pose", "obb", "classify", "none"]

# Logits that go into a sigmoid are quantised over the span where it still moves. That span does not depend on the
# calibration pictures, so a class that none of them shows can still score high.
SCORE_LOGITS = (-8.0, 6.0)  # 0.0003 to 0.998
_MARGIN = 0.1


def covering(seen: list[Span]) -> Span:
    """One span for all these channels, with a margin, since a softmax is ruled by its largest logits."""
    low, high = min(span[0] for span in seen), max(span[1] for span in seen)
    margin = _MARGIN * max(high - low, 1.0)
    return low - margin, high + margin


class Candidates(NamedTuple):
    """Some priors, decoded. `points` and `values` are as in `Boxes`."""

    corners: Floats  # [prior, 4], in the input's pixels
    scores: Floats  # [prior, class]
    points: Floats | None = None
    values: Floats | None = None


class Details(TypedDict, total=False):
    """The fields of a `Detection` that only some heads give."""

    keypoints: tuple[tuple[float, float, float], ...]
    polygons: tuple[tuple[tuple[float, float], ...], ...]
    obb: tuple[float, float, float, float, float]


class HeadKind(Head, ABC):
    """A kind is a frozen dataclass. A .ylt file stores its name and fields, so renaming either needs a migration.

    By default a head finds nothing: no boxes, no classes and no arrays. Each kind gives one of the three.
    """

    @property
    @abstractmethod
    def flag(self) -> str:
        """The value of `--head` that names it."""

    @property
    @abstractmethod
    def task(self) -> Task:
        """What `eval` measures."""

    @property
    def size_multiple(self) -> int:
        """The number that the input's height and width must be multiples of."""
        return max((1, *self.strides))

    def answers_to(self, flag: str) -> bool:
        return flag == self.flag

    @abstractmethod
    def fits(self, shapes: list[Shape], classes: int) -> bool:
        """Whether outputs of these shapes agree with its fields. It may raise `YolithError` to say more."""

    @abstractmethod
    def logit_spans(self, output: str, seen: list[Span]) -> list[Span]:
        """The values that each channel of an output must cover once it is quantised.

        `seen` has the lowest and highest value of each channel during calibration.
        """

    def sieves(self, maps: Mapping[str, Map], conf: float) -> list[Sieve]:
        """Which parts of the outputs `candidates` can need at `conf`. A map in no sieve is needed whole."""
        return []

    def candidates(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Candidates:
        """At least the priors that score above `conf`. `size` is the input's (height, width)."""
        return Candidates(np.empty((0, 4), np.float32), np.empty((0, 1), np.float32))

    def decode(
        self,
        outputs: Mapping[str, Logits | Floats],
        conf: float,
        every_class: bool = False,
        size: tuple[int, int] = (1, 1),
    ) -> Boxes:
        """The boxes above `conf`, in the input's pixels: one for a prior's best class, or for each class above it."""
        maps = {name: Logits.of(outputs[name]) for name in self.outputs}
        corners, scores, *further = self.candidates(maps, conf, size)
        if every_class:
            kept, class_ids = np.nonzero(scores > conf)
        else:
            (kept,) = np.nonzero(scores.max(axis=1) > conf)
            class_ids = scores[kept].argmax(axis=1)
        points, values = (None if each is None else each[kept] for each in further)
        return Boxes(corners[kept].astype(np.float32), scores[kept, class_ids], class_ids, points, values)

    def select(self, outputs: Outputs, wanted: Selection, size: tuple[int, int], every_class: bool = False) -> Boxes:
        """The boxes to report, best first, in the input's pixels."""
        return self.decode(outputs, wanted.conf, every_class, size)

    def details(
        self, boxes: Boxes, outputs: Outputs, place: Letterbox, size: tuple[int, int]
    ) -> Iterator[Details | None]:
        """What else is known of each of `select`'s boxes, in the picture's pixels, or None to leave the box out."""
        return (Details() for _ in boxes.scores)

    def arrays(self, outputs: Outputs) -> dict[str, Floats]:
        """The outputs that it leaves to the user to decode."""
        return {}

    def class_scores(self, outputs: Mapping[str, Logits | Floats]) -> Floats:
        """The scores of the picture as a whole. Only a classifier has any."""
        return np.empty(0, np.float32)


def head_of(graph: Graph) -> HeadKind:
    """The float graph itself knows no more of its head than the names of its outputs."""
    assert isinstance(graph.head, HeadKind)
    return graph.head
