"""What an importer shows the kinds of head, so that each can recognise itself, and what they answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yolith.ir.framing import Framing
from yolith.ir.graph import Head
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats


class SavedHead(NamedTuple):
    """The last module of a checkpoint."""

    kind: str  # the name of its class
    module: Any
    inputs: tuple[str, ...]  # the maps that it reads
    child: Callable[..., str]  # translates the child of this dotted name on these maps, and gives its output
    flag: str | None = None  # of `--head`

    def branch(self, child: str, inputs: Sequence[str] | None = None) -> tuple[str, ...]:
        """Translates a child that has a module for each level."""
        return tuple(self.child(f"{child}.{level}", source) for level, source in enumerate(inputs or self.inputs))


class End(NamedTuple):
    """One of an exported model's last convolutions."""

    name: str  # in the float graph
    shape: Shape
    stride: int
    squashed: bool = False  # the model takes the sigmoid of all of it
    label: str = ""  # what the file calls it and its weights
    source: str = ""  # the map that it reads
    normalised: bool = False  # the model takes the softmax of it


@dataclass(frozen=True)
class Export:
    """The end of a model whose file does not say what its head is."""

    ends: tuple[End, ...]  # in the file's order
    pooled: bool = False  # it ends in an average over the whole map, and dense layers
    named_classes: int = 0  # if the file names them
    metadata: Mapping[str, str] = field(default_factory=dict)
    tool: str | None = None  # "ultralytics" or "yolov5", where the metadata shows that one of them wrote it
    # Each matrix that the model's own decoding computes from these logits, both ways up. None if it was cut off.
    tables: Callable[[Mapping[str, Floats]], Iterator[Floats]] | None = None
    nms_free: bool = False  # it reports its best boxes without suppressing any
    anchors: Sequence[float] | None = None  # from `--anchors`: widths and heights in pixels, finest level first

    @property
    def levels(self) -> dict[int, list[End]]:
        """By rising stride. A pooled model has none."""
        strides = [] if self.pooled else sorted({end.stride for end in self.ends})
        return {stride: [end for end in self.ends if end.stride == stride] for stride in strides}


class Reading(NamedTuple):
    """A head that an export could have. Where the model has its decoding, that decides, and `certain` plays no part."""

    head: Head
    classes: int
    certain: bool = False  # nothing else fits what the file shows; otherwise it takes `--head`
    box_fields: int = 4  # the columns before the classes' in a decoded table; any past four multiply the scores
    framing: Framing | None = None  # where the kind implies one
