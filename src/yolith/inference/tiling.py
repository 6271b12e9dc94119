"""Runs a picture that is too long for one frame as overlapping windows, and merges their boxes."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from yolith.errors import YolithError
from yolith.inference.detector import Detection, Detector, Result
from yolith.vision import masks, oriented
from yolith.vision.letterbox import Pixels
from yolith.vision.windows import windows

type Box = tuple[float, float, float, float]

_MANY_WINDOWS = 16  # from this many on, a progress bar is shown
_EDGE = 0.02  # of a window's side: a box this near a side is taken to be cut by it
_SAME = 0.6  # the share of two boxes, or of the smaller, that makes them one object


def detect_tiled(detector: Detector, picture: Pixels, size: tuple[int, int], limit: int | None = None) -> Result:
    """The cycles are the sum over the windows, and the hash is that of their hashes. `limit` keeps the best boxes.

    Each window is hashed at once, since keeping its outputs until then would take memory in step with the length.
    """
    crops = (picture[top:bottom, left:right] for left, top, right, bottom in windows(picture.shape, size))
    sightings: list[_Sighting] = []
    cycles, digest = 0, hashlib.sha256()
    count = sum(1 for _ in windows(picture.shape, size))
    quiet = count < _MANY_WINDOWS or None
    results: Iterable[Result]
    results = tqdm(detector.detect_all(crops), "scanning", count, unit="window", leave=False, disable=quiet)
    for result, window in zip(results, windows(picture.shape, size), strict=True):
        if window == (0, 0, picture.shape[1], picture.shape[0]):
            return result
        if result.top:
            raise YolithError("a classifier takes a picture whole, so it cannot be run in tiles")
        if result.outputs:
            raise YolithError("a network with no head finds no boxes to merge, so it cannot be run in tiles")
        sightings += (_sighting(detection, window, picture.shape) for detection in result.detections)
        cycles += result.cycles or 0
        digest.update((result.output_sha256 or "").encode())
    detections = sorted(_merged(sightings, size), key=lambda detection: -detection.score)[:limit]
    return Result(tuple(detections), result.cycles and cycles, result.output_sha256 and digest.hexdigest())


@dataclass(eq=False)
class _Sighting:
    """One window's detection of an object, or several that have been joined."""

    detection: Detection  # in the whole picture's pixels
    seen: Box  # its window, or the windows that it was pieced together from
    cut: bool  # it touches a side of its window beyond which the picture goes on
    sliver: bool  # cut, and so short that the next window shows all of it and what lies beyond


def _sighting(detection: Detection, window: Box, picture: tuple[int, ...]) -> _Sighting:
    left, top, right, bottom = window
    detection = _moved(detection, left, top)
    box, lengths = np.array(detection.box), np.array((right - left, bottom - top) * 2)
    cut = np.not_equal(window, (0, 0, picture[1], picture[0])) & (abs(box - window) < _EDGE * lengths)
    short = np.tile(box[2:] - box[:2], 2) < (0.5 - 2 * _EDGE) * lengths
    return _Sighting(detection, window, bool(cut.any()), bool(cut.any() and short[cut].all()))


def _moved(found: Detection, right: float, down: float) -> Detection:
    x1, y1, x2, y2 = found.box
    return replace(
        found,
        box=(x1 + right, y1 + down, x2 + right, y2 + down),
        keypoints=found.keypoints and tuple((x + right, y + down, score) for x, y, score in found.keypoints),
        polygons=found.polygons and tuple(tuple((x + right, y + down) for x, y in each) for each in found.polygons),
        obb=found.obb and (found.obb[0] + right, found.obb[1] + down, *found.obb[2:]),
    )


def _joined(first: Detection, second: Detection) -> Detection:
    """Two parts of one object. It has the better part's score, and of each keypoint the surer sighting."""
    whole = replace(max(first, second, key=lambda each: each.score), box=_hull(first.box, second.box))
    if first.keypoints and second.keypoints:
        pairs = zip(first.keypoints, second.keypoints, strict=True)
        whole = replace(whole, keypoints=tuple(max(pair, key=lambda point: point[2]) for pair in pairs))
    if first.polygons and second.polygons:
        size, origin = masks.window(both := first.polygons + second.polygons)
        outlines = (np.add(each, origin, dtype=float) for each in masks.outlines(masks.filled(both, size, origin)))
        whole = replace(whole, polygons=tuple(tuple(map(tuple, each.tolist())) for each in outlines))
    if first.obb and second.obb:
        whole = replace(whole, obb=oriented.enclosing(oriented.corners(np.array([first.obb, second.obb]))))
    return whole


def _merged(sightings: list[_Sighting], size: tuple[int, int]) -> list[Detection]:
    """Takes the whole boxes, best first, and then the cut ones in the windows' order, so that a long object grows.

    A sliver that joins nothing is dropped: the window with the better view found nothing there.
    """
    whole = sorted((each for each in sightings if not each.cut), key=lambda each: -each.detection.score)
    kept: list[_Sighting] = []
    by_cell: dict[tuple[int, int], list[_Sighting]] = defaultdict(list)  # keeps the work in proportion to the length
    for new in whole + [each for each in sightings if each.cut]:
        x1, y1, x2, y2 = map(int, new.detection.box)
        cells = list(
            itertools.product(range(y1 // size[0], y2 // size[0] + 1), range(x1 // size[1], x2 // size[1] + 1))
        )
        # Within one window the detector has already dropped the duplicates.
        near = [old for cell in cells for old in by_cell[cell] if old.seen != new.seen]
        if any(_repeats(new, old) for old in near if not old.cut):
            continue
        owner = next((old for old in near if old.cut and _continues(new, old)), new)
        if owner is new:
            kept.append(new)
        else:
            owner.detection = _joined(owner.detection, new.detection)
            owner.seen, owner.sliver = _hull(owner.seen, new.seen), False
        for cell in cells:
            by_cell[cell].append(owner)
    return [each.detection for each in kept if not each.sliver]


def _repeats(new: _Sighting, old: _Sighting) -> bool:
    """Windows can disagree about an object's class, above all where one sees only part of it."""
    first, second = new.detection.box, old.detection.box
    if new.cut:
        whole = _area(first)
    else:
        whole = (min if new.detection.class_id == old.detection.class_id else max)(_area(first), _area(second))
    return _area(_common(first, second)) > _SAME * whole


def _continues(new: _Sighting, old: _Sighting) -> bool:
    """Two cut boxes are parts of one object if they agree where both windows looked."""
    first, second = _common(new.detection.box, old.seen), _common(old.detection.box, new.seen)
    agree = _area(_common(first, second)) > _SAME * min(_area(first), _area(second))
    return agree and new.detection.class_id == old.detection.class_id


def _common(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def _hull(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _area(box: Box) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])
