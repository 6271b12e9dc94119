"""What an importer produces: a float graph that may also hold steps, which the passes fold into its layers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yolith.frontend.normalisation import UNCHANGED, Rescale
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing
from yolith.ir.graph import Activation, Head, Node, Padding

type Numbers = float | NDArray[Any]  # one, or one for each channel


@dataclass(frozen=True, eq=False)
class Step:
    """An operation that the float graph has no node for."""

    name: str
    inputs: tuple[str]


@dataclass(frozen=True, eq=False)
class Affine(Step):
    """`gain * x + offset`"""

    gain: Numbers
    offset: Numbers


@dataclass(frozen=True, eq=False)
class BatchNorm(Step):
    """`scale * (x - mean) / deviation + bias`. Formats differ in where they add their epsilon to the deviation."""

    scale: NDArray[np.float64]
    bias: NDArray[np.float64]
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Activate(Step):
    activation: Activation


@dataclass(frozen=True, eq=False)
class Channels(Step):
    """Some of a map's channels."""

    kept: range


@dataclass(frozen=True, eq=False)
class Pad(Step):
    padding: Padding
    fill: float
    origin: str  # how a message names it


@dataclass(frozen=True, eq=False)
class Average(Step):
    """Of each channel, over the whole map, as large as that is at the draft's size."""


@dataclass(frozen=True)
class Draft:
    """As `Graph`."""

    channels: int
    nodes: tuple[Node | Step, ...]
    head: Head
    class_names: tuple[str, ...]
    size: tuple[int, int] | None
    framing: Framing = field(default_factory=Framing)
    feed: Feed = field(default_factory=Feed)
    rescale: Rescale = UNCHANGED  # what the model itself does to its input, before these nodes


def reading[T: Node | Step](node: T, names: Mapping[str, str]) -> T:
    """The same node, with some of its inputs replaced."""
    return replace(node, inputs=tuple(names.get(name, name) for name in node.inputs))  # type: ignore[arg-type]


def without_unread(draft: Draft, nodes: tuple[Node | Step, ...]) -> Draft:
    """The draft with these nodes, less those that it read and that now have no reader."""

    def read(nodes: tuple[Node | Step, ...]) -> set[str]:
        return {*draft.head.outputs, *(name for node in nodes for name in node.inputs)}

    idle = read(draft.nodes) - read(nodes)
    return replace(draft, nodes=tuple(node for node in nodes if node.name not in idle))
