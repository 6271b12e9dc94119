"""Decoded boxes, and non-maximum suppression."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_CANDIDATES = 30_000
MAX_DETECTIONS = 300

type Floats = NDArray[np.float32]


class Boxes(NamedTuple):
    corners: Floats  # [box, 4]: x1, y1, x2, y2
    scores: Floats
    class_ids: NDArray[np.intp]
    # What else a head says of each box. Both stay with their box to the end.
    points: Floats | None = None  # [box, point, 2]: x and y, which are moved and scaled with the corners
    values: Floats | None = None  # [box, value]: the points' scores, the mask's weights, or the oriented box

    def take(self, which: NDArray[np.intp] | NDArray[np.bool_]) -> "Boxes":
        points, values = (None if part is None else part[which] for part in (self.points, self.values))
        return Boxes(self.corners[which], self.scores[which], self.class_ids[which], points, values)


class Selection(NamedTuple):
    """Which of a frame's boxes are reported."""

    conf: float  # the score to exceed
    iou: float  # the overlap with a better box above which a box is dropped
    classes: Collection[int] | None = None  # None stands for all
    agnostic: bool = False  # a better box of any class drops a box, and not only one of its own class
    limit: int = MAX_DETECTIONS


def best(boxes: Boxes, limit: int = MAX_DETECTIONS) -> Boxes:
    return boxes.take(np.argsort(-boxes.scores, kind="stable")[:limit])


def suppress(boxes: Boxes, iou: float, limit: int = MAX_DETECTIONS, agnostic: bool = False) -> Boxes:
    """Best first, without those that overlap a better box of their class, or of any if `agnostic`, by over `iou`."""
    boxes = best(boxes, MAX_CANDIDATES)
    alive = np.ones(len(boxes.scores), bool)
    kept: list[int] = []
    while len(kept) < limit and alive.any():
        first = int(alive.argmax())
        kept.append(first)
        alive[first] = False
        (rivals,) = np.nonzero(alive if agnostic else alive & (boxes.class_ids == boxes.class_ids[first]))
        alive[rivals] = overlap(boxes.corners[first], boxes.corners[rivals]) <= iou
    return boxes.take(np.array(kept, np.intp))


def overlap(first: Floats, second: Floats) -> Floats:
    """Intersection over union of boxes [..., 4], broadcast against each other."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    union = sum((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (first, second)) - shared
    return np.asarray(shared / np.maximum(union, 1e-9), np.float32)
