"""How a detector's last maps encode its boxes: the data that the decoders in Python and in C both read.

A head has one or more levels, each a grid of cells at one stride. Each cell has one or more priors. A prior is a point
in the cell, and perhaps an anchor (a width and a height), from which one box is predicted. A map holds the channels of
its first prior, then those of the second, and so on. docs/heads.md explains every field as a key of a head's file.

A .ylt file stores these classes field by field, so a change here needs a default or a migration.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

type Span = tuple[float, float]
type Part = Literal["box", "objectness", "classes", "points", "masks", "angle"]
type Function = Literal["linear", "exp", "sigmoid", "centred-sigmoid", "squared-sigmoid"]
type Unit = Literal["cell", "anchor", "pixel", "input"]
type Form = Literal["centre-size", "distances", "corners"]
type Anchors = tuple[tuple[float, float], ...]  # the width and height of each prior of a cell, in the input's pixels


@dataclass(frozen=True)
class Length:
    """How one channel's value becomes a length in the input's pixels."""

    function: Function = "linear"
    gain: float = 1.0
    unit: Unit = "cell"
    span: Span | None = None  # the values that the channel must cover once quantised; by default, calibration decides

    @property
    def takes_sigmoid(self) -> bool:
        return self.function.endswith("sigmoid")


@dataclass(frozen=True)
class Priors:
    offset: float = 0.5  # where a prior lies in its cell, from 0 at the top left to 1 at the bottom right
    spacing: Literal["stride", "even"] = "stride"  # a cell is as large as the stride, or the cells share the input
    clip: bool = False  # no anchor is wider or taller than the input


@dataclass(frozen=True)
class Box:
    """A box is two pairs of numbers: a centre and a size, two pairs of distances from the prior, or two corners."""

    form: Form = "distances"
    first: Length = field(default_factory=Length)
    second: Length = field(default_factory=Length)
    bins: int = 1  # with more than one, each number is the mean of a softmax over 0, 1, 2 and so on
    angle: Literal["radians", "sigmoid"] = "radians"  # of an oriented box; the sigmoid spans -45 to 135 degrees


@dataclass(frozen=True)
class Score:
    function: Literal["sigmoid", "softmax"] = "sigmoid"
    background: Literal["none", "first", "last"] = "none"  # a channel that takes part in the softmax but is no class
    root: bool = False  # the score is the square root of the class's probability times the objectness
    classes: int = 0


@dataclass(frozen=True)
class Points:
    """Keypoints or landmarks. Each has two channels, and a third if it has a visibility."""

    offset: Length = field(default_factory=Length)
    origin: float = 0.5  # the place in the cell that offsets are measured from, like `Priors.offset`
    visibility: bool = False
    count: int = 0


class Place(NamedTuple):
    """Where a part's channels lie. Those of prior `n` start at `first + n * step`."""

    map: int  # among the maps of a level
    first: int
    width: int
    step: int


@dataclass(frozen=True)
class Coding:
    maps: tuple[tuple[Part, ...], ...]  # for each map of a level, the parts that it holds for one prior, in order
    priors: Priors = field(default_factory=Priors)
    box: Box = field(default_factory=Box)
    score: Score = field(default_factory=Score)
    points: Points = field(default_factory=Points)
    axes: Literal["xy", "yx"] = "xy"  # the order within each pair of channels
    nms: bool = True
    pooled: bool = False  # the maps follow a global pool, and so have one cell

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for parts in self.maps for part in parts)

    @property
    def has_anchors(self) -> bool:
        return "anchor" in (self.box.first.unit, self.box.second.unit, self.points.offset.unit)

    @property
    def class_channels(self) -> slice:
        """Those of the part `classes` that are not the background's."""
        first = int(self.score.background == "first")
        return slice(first, first + self.score.classes)

    def width(self, part: Part) -> int:
        """Its channels for one prior. Mask weights have a map to themselves, of any width, and count as none."""
        match part:
            case "box":
                return 4 * self.box.bins
            case "classes":
                return self.score.classes + (self.score.background != "none")
            case "points":
                return self.points.count * (2 + self.points.visibility)
            case "masks":
                return 0
        return 1

    @cached_property
    def steps(self) -> tuple[int, ...]:
        """The channels that one prior has in each map."""
        return tuple(sum(map(self.width, parts)) for parts in self.maps)

    @cached_property
    def places(self) -> dict[Part, Place]:
        return {
            part: Place(index, sum(map(self.width, parts[:position])), self.width(part), self.steps[index])
            for index, parts in enumerate(self.maps)
            for position, part in enumerate(parts)
        }


@dataclass(frozen=True)
class Level:
    maps: tuple[str, ...]  # the names of its maps, in the order of `Coding.maps`
    stride: int
    priors: int = 1  # in each cell
    anchors: Anchors = ()  # if the coding has them
    centre_gain: float = 1.0  # multiplies the gain of a box's first pair, as Darknet's `scale_x_y` does level by level
