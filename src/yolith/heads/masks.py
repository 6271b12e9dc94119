"""The step from decoded boxes to masks.

An object's mask is where a weighted sum of the prototype maps is above zero, within its box. The decoder leaves each
box's weights in `Boxes.values`.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from yolith.heads.logits import Logits
from yolith.vision.boxes import Boxes
from yolith.vision.letterbox import Letterbox
from yolith.vision.masks import Mask, outlines

type Polygons = tuple[tuple[tuple[float, float], ...], ...]


def masks(boxes: Boxes, prototypes: Logits, size: tuple[int, int], coarse: bool = False) -> Iterator[Mask]:
    """One for each box. It has the input's `size`, or if `coarse` the size of the prototypes."""
    if boxes.values is None or not len(boxes.values):
        return
    maps = prototypes.whole()
    height, width = maps.shape[1:] if coarse else size
    limits = np.ceil(boxes.corners * np.array([width / size[1], height / size[0]] * 2, np.float32))
    for weights, (x1, y1, x2, y2) in zip(boxes.values, limits.clip(0, max(size)).astype(int), strict=True):
        mask, logits = np.zeros((height, width), bool), np.tensordot(weights, maps, 1)
        mask[y1:y2, x1:x2] = cv2.resize(logits, (width, height), interpolation=cv2.INTER_LINEAR)[y1:y2, x1:x2] > 0
        yield mask


def polygons(boxes: Boxes, prototypes: Logits, place: Letterbox, size: tuple[int, int]) -> Iterator[Polygons]:
    """The outlines of each box's mask, in the picture's pixels. What lies on the letterbox's border does not count."""
    top, left = max(place.top, 0), max(place.left, 0)
    for mask in masks(boxes, prototypes, size):
        inside = mask[top:, left:][: place.resized[0], : place.resized[1]]
        restored = (place.restore_points(np.add(each, (left, top))).tolist() for each in outlines(inside))
        yield tuple(tuple(map(tuple, each)) for each in restored)
