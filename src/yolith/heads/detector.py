"""The head of any detector: a coding, and the levels of one model's maps that it applies to."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from pathlib import PurePath
from typing import Self

import numpy as np

from yolith.errors import YolithError
from yolith.heads import decoder, masks
from yolith.heads.coding import Coding, Level, Part, Span
from yolith.heads.kind import SCORE_LOGITS, Candidates, Details, HeadKind, Outputs, Task, covering
from yolith.ir.qgraph import Map
from yolith.ir.shapes import Shape
from yolith.ir.sieve import Sieve
from yolith.vision import oriented
from yolith.vision.boxes import MAX_CANDIDATES, Boxes, Selection, best, suppress
from yolith.vision.letterbox import Letterbox

NMS_FREE = "nms-free"
MAX_NUMBER = 1e30  # beyond any real anchor or gain, and well within float32
_TASKS: dict[Part, Task] = {"points": "pose", "masks": "segment", "angle": "obb"}


@dataclass(frozen=True)
class DetectorHead(HeadKind):
    name: str  # of its description: a value of `--head`, or the name of the user's file
    coding: Coding
    levels: tuple[Level, ...]
    prototypes: str | None = None  # the map of prototype masks, if the coding has mask weights
    multiple: int = 0  # what the input's sides must be multiples of, if not the largest stride

    @property
    def outputs(self) -> tuple[str, ...]:
        """Every level's first map, then every level's second, and so on."""
        maps = (name for alike in zip(*(level.maps for level in self.levels), strict=True) for name in alike)
        return (*maps, self.prototypes) if self.prototypes else tuple(maps)

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(level.stride for level in self.levels)

    @property
    def flag(self) -> str:
        return self.name

    @property
    def task(self) -> Task:
        return next((_TASKS[part] for part in self.coding.parts if part in _TASKS), "detect")

    @property
    def size_multiple(self) -> int:
        return self.multiple or super().size_multiple

    def answers_to(self, flag: str) -> bool:
        return PurePath(flag).name == self.name or (flag == NMS_FREE and not self.coding.nms)

    def renamed(self, names: Mapping[str, str]) -> Self:
        levels = (replace(each, maps=tuple(names.get(name, name) for name in each.maps)) for each in self.levels)
        prototypes = self.prototypes and names.get(self.prototypes, self.prototypes)
        return replace(self, levels=tuple(levels), prototypes=prototypes)

    def fits(self, shapes: list[Shape], classes: int) -> bool:
        coding, by_name = self.coding, dict(zip(self.outputs, shapes, strict=True))
        if not all(abs(number) <= MAX_NUMBER for number in _numbers(astuple(self))):
            raise YolithError("the head's anchors or gains are not finite")
        complete = {"box", "classes"} <= set(coding.parts) and ("masks" in coding.parts) == bool(self.prototypes)
        if not complete or coding.score.classes != classes or coding.box.bins < 1:
            return False
        for level in self.levels:
            # Only a map of mask weights has a step of zero. It has a channel for each prototype.
            widths = (level.priors * coding.steps[index] or shapes[-1][0] for index in range(len(coding.maps)))
            size = (1, 1) if coding.pooled else by_name[level.maps[0]][1:]
            if [by_name[name] for name in level.maps] != [(width, *size) for width in widths]:
                return False
            if level.priors < 1 or len(level.anchors) != level.priors * coding.has_anchors:
                return False
        return True

    def logit_spans(self, output: str, seen: list[Span]) -> list[Span]:
        coding, box, points = self.coding, self.coding.box, self.coding.points
        parts = next((coding.maps[each.maps.index(output)] for each in self.levels if output in each.maps), ())
        # For each channel of a prior: a fixed span, or the name of the group whose calibrated values it must cover.
        needs: dict[Part, list[Span | str]] = {
            "box": [pair.span or "box" for pair in (box.first, box.second) for _ in range(2 * box.bins)],
            "objectness": [SCORE_LOGITS],
            "classes": [SCORE_LOGITS if coding.score.function == "sigmoid" else "classes"] * coding.width("classes"),
            "points": [*[points.offset.span or "points"] * 2, *[SCORE_LOGITS] * points.visibility] * points.count,
        }
        pattern = [need for part in parts for need in needs.get(part, [part])] or [output]
        channels = [pattern[index % len(pattern)] for index in range(len(seen))]
        groups = {
            name: covering([span for span, need in zip(seen, channels, strict=True) if need == name])
            for name in set(channels)
            if isinstance(name, str)
        }
        return [groups[need] if isinstance(need, str) else need for need in channels]

    def sieves(self, maps: Mapping[str, Map], conf: float) -> list[Sieve]:
        if self.coding.pooled or len(set(self.outputs)) < len(self.outputs):
            return []
        return [sieve for level in self.levels if (sieve := decoder.sieve(self.coding, level, maps, conf))]

    def candidates(self, outputs: Outputs, conf: float, size: tuple[int, int]) -> Candidates:
        return decoder.decode(self.coding, decoder.sift(self.coding, self.levels, outputs, conf, size))

    def select(self, outputs: Outputs, wanted: Selection, size: tuple[int, int], every_class: bool = False) -> Boxes:
        """As in Ultralytics, a prior whose best class is not wanted gives no box for its second best.

        Without NMS, every class that passes gives a box, unless the selection is agnostic. There are then no more
        boxes than priors.
        """
        boxes = self.decode(outputs, wanted.conf, every_class or not (self.coding.nms or wanted.agnostic), size)
        if wanted.classes is not None:
            boxes = boxes.take(np.isin(boxes.class_ids, list(wanted.classes)))
        if not self.coding.nms:
            priors = sum(level.priors * outputs[level.maps[0]].stored[0].size for level in self.levels)
            return best(boxes, min(wanted.limit, priors, MAX_CANDIDATES))
        without_overlaps = oriented.suppress if self.task == "obb" else suppress
        return without_overlaps(boxes, wanted.iou, wanted.limit, wanted.agnostic)

    def details(
        self, boxes: Boxes, outputs: Outputs, place: Letterbox, size: tuple[int, int]
    ) -> Iterator[Details | None]:
        if boxes.values is None:
            return super().details(boxes, outputs, place, size)
        if self.prototypes:
            outlines = masks.polygons(boxes, outputs[self.prototypes], place, size)
            return (Details(polygons=each) if each else None for each in outlines)
        if boxes.points is not None:
            keypoints = np.dstack([place.restore_points(boxes.points), boxes.values])
            return (Details(keypoints=tuple(map(tuple, each))) for each in keypoints.tolist())
        centres, sides, angles = np.split(boxes.values, [2, 4], axis=1)
        restored = np.hstack([place.restore_points(centres, clip=False), sides / place.gain, angles])
        return (Details(obb=tuple(each)) for each in restored.tolist())


def _numbers(nested: object) -> Iterator[float]:
    if isinstance(nested, tuple):
        for each in nested:
            yield from _numbers(each)
    elif isinstance(nested, float):
        yield nested
