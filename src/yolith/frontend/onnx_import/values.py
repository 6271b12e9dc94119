"""What an ONNX value stands for while the trunk is translated.

It is either a map of the draft, or part of a pattern of several operators whose meaning is not yet known.
"""

from dataclasses import dataclass
from typing import NamedTuple

from onnx import NodeProto

from yolith.frontend.onnx_import.model import Array, Shape
from yolith.frontend.passes.steps import Step
from yolith.ir.graph import Conv


@dataclass(frozen=True, eq=False)
class Written:
    """A map that is already in the draft."""

    shape: Shape
    name: str


class Candidate(NamedTuple):
    """One way to read a pending value: some steps, and then the pointwise operators whose effect is `curve`."""

    steps: tuple[Conv | Step, ...]  # each will read the one before
    curve: Array  # what those operators make of `activation.PROBE`


@dataclass(frozen=True, eq=False)
class Pending:
    """A map whose last operators may be the beginning of an activation. It is written once something else reads it."""

    shape: Shape
    source: str  # the map that its first step reads
    # The first candidate takes all the pointwise operators for one activation. The others take them for several things
    # in a row, such as an activation and then a gain. Which is right shows only when the last operator is known.
    candidates: tuple[Candidate, ...]
    last: NodeProto

    @property
    def steps(self) -> tuple[Conv | Step, ...]:
        return self.candidates[0].steps

    @property
    def curve(self) -> Array:
        return self.candidates[0].curve


@dataclass(frozen=True, eq=False)
class Subsampled:
    """Every nth row and column of a map, from each of the offsets in turn. A Focus layer is built from such slices."""

    shape: Shape
    name: str  # of the map
    offsets: tuple[tuple[int, int], ...]  # (row, column)
    step: tuple[int, int]
    last: NodeProto


@dataclass(frozen=True, eq=False)
class Rearranged:
    """Values of a map, times `gain`, in another shape or order. Attention and channel shuffles begin so."""

    name: str  # of the map
    channels: int
    size: Shape
    indices: Array  # where each value lies in the map, as channel * pixels + pixel
    last: NodeProto
    gain: float = 1.0

    @property
    def shape(self) -> Shape:
        return tuple(self.indices.shape)


@dataclass(frozen=True, eq=False)
class Scores:
    """Attention's `gain` * queries . keys, as [..., query, key]. Both operands are [..., channel, pixel]."""

    queries: Rearranged
    keys: Rearranged
    gain: float
    last: NodeProto
    normalised: bool = False  # by a softmax over the keys
    transposed: bool = False  # to [..., key, query]

    @property
    def name(self) -> str:
        return self.queries.name

    @property
    def shape(self) -> Shape:
        rows, columns = (self.keys, self.queries) if self.transposed else (self.queries, self.keys)
        return (*rows.shape[:-2], rows.shape[-1], columns.shape[-1])


type Value = Written | Pending | Subsampled | Rearranged | Scores
