"""What an ONNX value stands for while the trunk is translated: a map, or an unfinished pattern of operators."""

from dataclasses import dataclass
from typing import NamedTuple

from onnx import NodeProto

from yolith.frontend.onnx_import.geometry import Shape
from yolith.frontend.onnx_import.model import Array
from yolith.frontend.passes.draft import Step
from yolith.ir.graph import Conv


@dataclass(frozen=True, eq=False)
class Ready:
    """A map of the float graph."""

    shape: Shape
    name: str


class Spelling(NamedTuple):
    """Some steps, and the curve of the operators that follow them."""

    steps: tuple[Conv | Step, ...]
    curve: Array


@dataclass(frozen=True, eq=False)
class Open:
    """Some steps from a map, then the operators that may be spelling an activation. It is written once it is read."""

    shape: Shape
    source: str
    steps: tuple[Conv | Step, ...]  # each will read the one before
    curve: Array  # of the operators since the last step
    last: NodeProto
    # The same value with more of those operators made into steps, for when they are several things in a row, such as
    # an activation and then a gain. Which it is shows only once the last of them is known.
    others: tuple[Spelling, ...] = ()

    @property
    def spellings(self) -> tuple[Spelling, ...]:
        return (Spelling(self.steps, self.curve), *self.others)


@dataclass(frozen=True, eq=False)
class Phases:
    """Every second row and column of a map, from each of these offsets in turn: a Focus layer in the making."""

    shape: Shape
    name: str
    offsets: tuple[tuple[int, ...], ...]  # (row, column)
    step: tuple[int, ...]
    last: NodeProto


@dataclass(frozen=True, eq=False)
class Rearranged:
    """Some values of a map, times `gain`, in another shape: attention in the making."""

    name: str  # of the map
    channels: int
    size: Shape
    places: Array  # where each value lies in the map, counting pixels and then channels
    last: NodeProto
    gain: float = 1.0

    @property
    def shape(self) -> Shape:
        return tuple(self.places.shape)


@dataclass(frozen=True, eq=False)
class Scores:
    """`gain` * queries . keys, as [..., query, key] unless `turned`. Both operands are [..., channel, pixel]."""

    queries: Rearranged
    keys: Rearranged
    gain: float
    last: NodeProto
    normalised: bool = False  # by a softmax over the keys
    turned: bool = False

    @property
    def shape(self) -> Shape:
        rows, columns = (self.keys, self.queries) if self.turned else (self.queries, self.keys)
        return (*rows.shape[:-2], rows.shape[-1], columns.shape[-1])


type Value = Ready | Open | Phases | Rearranged | Scores
