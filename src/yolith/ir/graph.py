"""The float graph: what the front end produces from any format, with batch norm already folded.

A node's output map goes by the node's name. Maps are [channels, height, width]. The input, named `IMAGE`, is the
letterboxed picture as RGB (or grey) in 0..1.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yolith.ir.feed import Feed
from yolith.ir.framing import Framing

IMAGE = "image"


class Padding(NamedTuple):
    top: int = 0
    left: int = 0
    bottom: int = 0
    right: int = 0


@dataclass(frozen=True)
class Activation:
    kind: Literal["linear", "silu", "relu", "relu6", "leaky", "hardswish", "sigmoid", "hardsigmoid", "mish"] = "linear"
    slope: float = 0.0  # of `leaky` below zero


@dataclass(frozen=True, eq=False)
class Conv:
    name: str
    inputs: tuple[str]
    weight: NDArray[np.float32]  # [out, in / groups, kernel rows, kernel columns]
    bias: NDArray[np.float32]
    stride: int
    padding: Padding
    groups: int
    activation: Activation
    # What padding reads as. It is not zero only where the picture's normalisation is folded in, and may then have a
    # value for each of the picture's channels.
    fill: float | tuple[float, ...] = 0.0


@dataclass(frozen=True)
class MaxPool:
    """Padding never wins the maximum."""

    name: str
    inputs: tuple[str]
    kernel: int
    stride: int
    padding: Padding


@dataclass(frozen=True)
class Add:
    name: str
    inputs: tuple[str, str]


@dataclass(frozen=True)
class Concat:
    name: str
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Upsample:
    """Nearest neighbour, by two."""

    name: str
    inputs: tuple[str]


@dataclass(frozen=True)
class Reorg:
    """Darknet's: it has the shape of a space-to-depth, but mixes rows with channels."""

    name: str
    inputs: tuple[str]
    stride: int


@dataclass(frozen=True)
class Spread:
    """Twice the height and width: the source at even rows and columns, and zeros between."""

    name: str
    inputs: tuple[str]


@dataclass(frozen=True)
class Gate:
    """A map, times a second that has one pixel, as in squeeze-and-excite."""

    name: str
    inputs: tuple[str, str]


@dataclass(frozen=True)
class Product:
    """Two maps of the same shape, multiplied value by value."""

    name: str
    inputs: tuple[str, str]


@dataclass(frozen=True)
class Attention:
    """One head, of queries, keys and values. A pixel's output is the values' mean under softmax(its query . keys)."""

    name: str
    inputs: tuple[str, str, str]


type Node = Conv | MaxPool | Add | Concat | Upsample | Reorg | Spread | Gate | Product | Attention


def ungrouped(conv: Conv) -> Conv:
    """The same convolution, with zeros for the inputs of the other groups."""
    out, per_group, rows, columns = conv.weight.shape
    weight = np.zeros((out, conv.groups, per_group, rows, columns), np.float32)
    weight[np.arange(out), np.arange(out) // (out // conv.groups)] = conv.weight
    return replace(conv, weight=weight.reshape(out, -1, rows, columns), groups=1)


@dataclass(frozen=True)
class Head:
    """Where the graph ends. What its outputs mean is known to its kind, in `yolith.heads`."""

    if TYPE_CHECKING:  # A kind has each as a field or as a property.

        @property
        def outputs(self) -> tuple[str, ...]: ...

        @property
        def strides(self) -> tuple[int, ...]: ...

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same head, on maps that have changed their names. Any text in its fields is a map's name."""

        def rename(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(rename, value))
            return names.get(value, value) if isinstance(value, str) else value

        return replace(self, **{each.name: rename(getattr(self, each.name)) for each in fields(self)})


_ONLY_8_BITS = {
    Attention: "attention",
    Gate: "a product of two maps",
    Product: "a product of two maps",
    Spread: "a transposed convolution",
}


@dataclass(frozen=True)
class Graph:
    channels: int  # of the input: 3 or 1
    nodes: tuple[Node, ...]  # each after its inputs, up to the head's last convolutions
    head: Head
    class_names: tuple[str, ...]
    size: tuple[int, int] | None  # (height, width) that the model was trained or exported at, if its file says
    framing: Framing = field(default_factory=Framing)
    feed: Feed | None = None  # files of versions 1 and 2 did not record it

    @property
    def needs_8_bits(self) -> tuple[str, str] | None:
        """The name of the first node that runs only with 8-bit activations, and what kind of thing it is."""
        return next(((node.name, what) for node in self.nodes if (what := _ONLY_8_BITS.get(type(node)))), None)
