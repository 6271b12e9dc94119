"""Converts between masks and the polygons that outline them. A polygon passes through a mask's outermost pixels."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

type Mask = NDArray[np.bool_]
type Outline = NDArray[np.int32]  # [point] (x, y)
type Polygon = Sequence[Sequence[float]]


def outlines(mask: Mask) -> list[Outline]:
    """An outline for each separate piece of a mask, largest first. A cut of no width joins each hole to its outline."""
    contours, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    borders = [np.asarray(contour[:, 0], np.int32) for contour in contours]
    parents = hierarchy[0, :, 3].tolist() if borders else []
    holes: dict[int, list[Outline]] = {index: [] for index, parent in enumerate(parents) if parent < 0}
    for border, parent in zip(borders, parents, strict=True):
        if parent >= 0:
            holes[parent].append(border)
    return [
        _corners(_joined(mask, borders[index], holes[index]))
        for index in sorted(holes, key=lambda i: -cv2.contourArea(borders[i]))
    ]


def _joined(mask: Mask, outline: Outline, holes: list[Outline]) -> Outline:
    """Joins holes to an outline. Each cut runs left from its hole, and ends on the outline or on an earlier hole."""
    for hole in sorted(holes, key=lambda each: each[:, 0].min()):
        border = np.roll(hole, -hole[:, 0].argmin(), axis=0)
        x, y = border[0]
        end = np.flatnonzero(~mask[y, :x]).max(initial=-1) + 1
        at = ((outline[:, 0] == end) & (outline[:, 1] == y)).argmax()
        outline = np.concatenate([outline[: at + 1], border, border[:1], outline[at:]])
    return outline


def _corners(outline: Outline) -> Outline:
    """Drops the points along straight runs. It keeps at least three points, even for a dot or a line."""
    steps = np.sign(np.roll(outline, -1, axis=0) - outline)
    corners = outline[(steps != np.roll(steps, 1, axis=0)).any(axis=1)]
    return np.resize(corners if len(corners) else outline, (max(len(corners), 3), 2))


def filled(polygons: Iterable[Polygon], size: tuple[int, int], origin: Sequence[float] = (0, 0)) -> Mask:
    """The mask that the polygons cover, in a window of (height, width) whose top left is at `origin`, as (x, y)."""
    mask = np.zeros(size, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [np.rint(np.subtract(polygon, origin)).astype(np.int32)], [1])
    return mask.view(bool)


def window(polygons: Iterable[Polygon]) -> tuple[tuple[int, int], tuple[int, int]]:
    """The size and the origin of the smallest window in which `filled` can draw these polygons."""
    left, top, width, height = cv2.boundingRect(np.rint(np.concatenate(list(polygons))).astype(np.int32))
    return (height, width), (left, top)
