"""Builds named heads for models that say what their head is: checkpoints, Darknet's cfgs and older .ylt files."""

from collections.abc import Sequence
from dataclasses import replace

from yolith.heads.coding import Coding, Level
from yolith.heads.description import named
from yolith.heads.detector import NMS_FREE, DetectorHead


def anchored(
    name: str,
    outputs: Sequence[str],
    strides: Sequence[int],
    anchors: Sequence[Sequence[Sequence[float]]],
    classes: int,
    centre_gains: Sequence[float] | None = None,
) -> DetectorHead:
    """`yolov5`, `darknet` or `region`. All the lists are by level, and an anchor is a width and a height in pixels."""
    gains = [1.0] * len(outputs) if centre_gains is None else centre_gains
    levels = (
        Level((output,), stride, len(sizes), tuple((float(width), float(height)) for width, height in sizes), gain)
        for output, stride, sizes, gain in zip(outputs, strides, anchors, gains, strict=True)
    )
    return DetectorHead(name, _coding(name, classes), tuple(levels))


def anchor_free(
    name: str | None,
    branches: Sequence[Sequence[str]],
    strides: Sequence[int],
    classes: int,
    bins: int,
    nms: bool = True,
    *,
    points: int = 0,
    visibility: bool = False,
    prototypes: str | None = None,
) -> DetectorHead:
    """One of Ultralytics' heads. `branches` has every level's map of boxes, then of classes, then of any third part.

    A head that gives only boxes needs no `name`, since its bins and its NMS settle that.
    """
    name = name or (NMS_FREE if not nms else "ltrb" if bins == 1 else "dfl")
    coding = _coding(name, classes)
    counted = replace(coding.points, count=points, visibility=visibility)
    coding = replace(coding, box=replace(coding.box, bins=bins), points=counted, nms=nms)
    levels = (Level(maps, stride) for maps, stride in zip(zip(*branches, strict=True), strides, strict=True))
    return DetectorHead(name, coding, tuple(levels), prototypes)


def one_box(output: str) -> DetectorHead:
    """The head `box`, on a map of five channels and one pixel."""
    return DetectorHead("box", _coding("box", 1), (Level((output,), 1),))


def _coding(name: str, classes: int) -> Coding:
    coding = named()[name][0].coding
    return replace(coding, score=replace(coding.score, classes=classes))
