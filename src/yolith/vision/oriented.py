"""Oriented boxes, as [box, 5]: the centre's x and y, width, height, and radians from the x axis towards the y axis."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from yolith.vision.boxes import MAX_CANDIDATES, MAX_DETECTIONS, Boxes, best

type Reals = NDArray[np.floating[Any]]

_BLOCK = 128  # how many boxes are compared with all the better ones at once
_TINY = 1e-7


def turned(vectors: Reals, angles: Reals) -> Reals:
    """Rotates each of the vectors, [..., 2], by its angle."""
    x, y, cos, sin = vectors[..., 0], vectors[..., 1], np.cos(angles), np.sin(angles)
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def corners(boxes: Reals) -> Reals:
    """Each box's corners in order, as [box, 4, 2]."""
    halves = boxes[:, None, 2:4] * np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    return boxes[:, None, :2] + turned(halves, boxes[:, None, 4])


def enclosing(points: Reals) -> tuple[float, float, float, float, float]:
    """The smallest oriented box round some points."""
    (x, y), (width, height), degrees = cv2.minAreaRect(points.reshape(-1, 2).astype(np.float32))
    return x, y, width, height, float(np.radians(degrees))


def probiou(first: Reals, second: Reals) -> Reals:
    """The overlap of each pair, as [first, second].

    It is 1 minus the Hellinger distance between Gaussians that have the boxes' means and covariances.
    """
    one, other = _moments(first)[:, :, None], _moments(second)[:, None]
    (dx, dy), (xx, yy, xy) = (one - other)[:2], (one + other)[2:5]
    determinant = xx * yy - xy**2
    apart = (yy * dx**2 + xx * dy**2 - 2 * xy * dx * dy) / (4 * (determinant + _TINY))
    unlike = np.log(determinant.clip(0) / (4 * one[5] * other[5] + _TINY) + _TINY) / 2
    return np.asarray(1 - np.sqrt(1 - np.exp(-(apart + unlike).clip(0))))


def _moments(boxes: Reals) -> Reals:
    """The mean, the covariances xx, yy and xy, and the root of their determinant."""
    x, y, width, height, angle = boxes.astype(np.float64).T
    along, across, cos, sin = width**2 / 12, height**2 / 12, np.cos(angle), np.sin(angle)
    covariances = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2, (along - across) * cos * sin
    return np.stack([x, y, *covariances, np.sqrt(along * across)])


def suppress(boxes: Boxes, iou: float, limit: int = MAX_DETECTIONS, agnostic: bool = False) -> Boxes:
    """Non-maximum suppression of the oriented boxes in `boxes.values`.

    As in Ultralytics, a box that has been suppressed still suppresses worse boxes of its class.
    """
    boxes = best(boxes, MAX_CANDIDATES)
    assert boxes.values is not None
    kept = np.zeros(len(boxes.scores), bool)
    for start in range(0, len(kept), _BLOCK):
        class_ids = boxes.class_ids[: start + _BLOCK] * (not agnostic)
        for class_id in np.unique(class_ids[start:]):
            (same_class,) = np.nonzero(class_ids == class_id)
            new = same_class[same_class >= start]
            beaten = (probiou(boxes.values[same_class], boxes.values[new]) > iou) & (same_class[:, None] < new)
            kept[new] = ~beaten.any(axis=0)
        if kept.sum() >= limit:
            break
    return boxes.take(np.flatnonzero(kept)[:limit])
