"""What an importer shows of the end of an exported model, and the head that `recognition` finds in it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from yolith.heads.kind import HeadKind
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats

# What a model's tail does, which is all that follows its last convolutions.
# rearranges: it moves values about, and at most takes sigmoids and softmaxes of them.
# computes:   it does other arithmetic, but adds no cell's position, and so makes no box.
# decodes:    it makes boxes.
type Tail = Literal["rearranges", "computes", "decodes"]


class End(NamedTuple):
    """One of an exported model's last convolutions."""

    name: str  # in the float graph
    shape: Shape
    stride: int
    sigmoid: Collection[int] = ()  # the channels that the model takes the sigmoid of
    softmax: Collection[int] = ()  # those that it takes a softmax of
    label: str = ""  # what the file calls it and its weights
    source: str = ""  # the map that it reads


@dataclass(frozen=True)
class Export:
    """The end of a model whose file does not say what its head is."""

    ends: tuple[End, ...]  # in the file's order
    pooled: bool = False  # it ends in an average over the whole map, and dense layers
    size: tuple[int, int] = (1, 1)  # (height, width) of the input at which the ends have their shapes
    named_classes: int = 0  # if the file names them
    metadata: Mapping[str, str] = field(default_factory=dict)
    tool: str | None = None  # "ultralytics" or "yolov5", where the metadata shows that one of them wrote it
    tail: Tail = "rearranges"
    # Runs the tail on one picture's logits, [channels, height, width] by end, and gives every array that it computes
    # before it picks out the best boxes. It is needed unless the tail only rearranges.
    run_tail: Callable[[Mapping[str, Floats]], Iterator[Floats]] | None = None
    quantised: bool = False  # the tail's constants, such as the cells' positions, may have been rounded to 8 bits
    nms_free: bool = False  # it reports its best boxes without suppressing any
    anchors: Sequence[float] | None = None  # from `--anchors`: widths and heights in pixels, finest level first

    @staticmethod
    def of_classifier(name: str, classes: int, scoring: str | None) -> "Export":
        """Of a model that ends in one map of one pixel, and perhaps in the "sigmoid" or the "softmax" of that."""
        sigmoid, softmax = (range(classes * (scoring == each)) for each in ("sigmoid", "softmax"))
        return Export((End(name, (classes, 1, 1), 1, sigmoid, softmax),), pooled=True)

    @property
    def levels(self) -> dict[int, list[End]]:
        """The ends by stride, finest level first."""
        strides = sorted({end.stride for end in self.ends})
        return {stride: [end for end in self.ends if end.stride == stride] for stride in strides}


def stride_of(size: tuple[int, int], cells: tuple[int, int]) -> int:
    """The stride of a map of so many cells. Where that does not divide the input, the last cells overhang it."""
    for stride in (1 << power for power in range(12)):
        if (-(-size[0] // stride), -(-size[1] // stride)) == cells:
            return stride
    return max(1, round(size[0] / cells[0]))


class Reading(NamedTuple):
    """The head that an export has, and what its description says of the model's input."""

    head: HeadKind
    classes: int
    framing: Framing | None = None
    feed: Feed | None = None
