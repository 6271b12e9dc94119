"""The float graph: what every front end produces, with batch norm already folded.

A node's output map goes by the node's name. Maps are [channels, height, width]. The input, named `IMAGE`, is the
letterboxed picture as RGB (or grey) in 0..1.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

IMAGE = "image"


class Padding(NamedTuple):
    top: int = 0
    left: int = 0
    bottom: int = 0
    right: int = 0


@dataclass(frozen=True)
class Activation:
    kind: Literal["linear", "silu", "relu", "relu6", "leaky", "hardswish", "sigmoid"] = "linear"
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


type Node = Conv | MaxPool | Add | Concat | Upsample


@dataclass(frozen=True)
class AnchorHead:
    """Classic YOLOv5. Each output holds, anchor by anchor, the logits of x, y, w, h, objectness and the classes."""

    outputs: tuple[str, ...]
    strides: tuple[int, ...]
    anchors: tuple[tuple[tuple[float, float], ...], ...]  # [level][anchor] (width, height), in input pixels


@dataclass(frozen=True)
class DflHead:
    """Anchor-free. Per level, one map holds 4 x `bins` logits of the distances to the box's sides, one the classes'."""

    boxes: tuple[str, ...]
    scores: tuple[str, ...]
    strides: tuple[int, ...]
    bins: int

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.boxes + self.scores


type Head = AnchorHead | DflHead


@dataclass(frozen=True)
class Graph:
    channels: int  # of the input: 3 or 1
    nodes: tuple[Node, ...]  # each after its inputs, up to the head's last convolutions
    head: Head
    class_names: tuple[str, ...]
    size: tuple[int, int] | None  # (height, width) that the model was trained or exported at, if its file says
