"""Varied pictures that join a narrow calibration, so that the ranges hold more than the user's own pictures show.

A folder of one empty view excites few of a detector's channels, and ranges that fit it clip every real object. The
added pictures are views of some photographs that ship with Yolith, and a few of the user's own at full contrast.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from yolith.vision.images import find_images, read_image
from yolith.vision.letterbox import Pixels, with_channels

PHOTOGRAPHS = Path(__file__).with_name("photographs")
# Each view is a square mosaic of these, row by row. Whole photographs excite what responds to large objects.
VIEWS = (
    "astronaut",
    "camera",
    "chelsea",
    "coffee",
    "rocket",
    "shapes",
    "camera coffee chelsea astronaut",
    "brick astronaut coins rocket",
    "shapes grass camera chelsea",
    "coffee coins rocket shapes",
    "astronaut brick camera chelsea coffee coins grass rocket shapes",
    "camera camera astronaut shapes coffee camera grass chelsea camera rocket brick camera coins camera shapes coffee",
)
_INKS = (40, 215)  # of drawn shapes; brighter ones would take the first layers further than photographs do
STRETCHED = 2  # how many of the user's pictures are added again at full contrast


def added_pictures(own: Sequence[Pixels]) -> list[Pixels]:
    """Of the same shape as `own`, which are the user's pictures as the network takes them."""
    height, width, channels = own[0].shape
    random, views = np.random.default_rng(0), []
    photographs = {path.stem: with_channels(read_image(path), 3) for path in find_images(PHOTOGRAPHS)}
    for names in map(str.split, VIEWS):
        side = math.isqrt(len(names))
        size = math.ceil(height / side), math.ceil(width / side)
        tiles = [_varied(photographs[name] if name != "shapes" else _shapes(random), size, random) for name in names]
        mosaic = np.vstack([np.hstack(tiles[start : start + side]) for start in range(0, len(tiles), side)])
        views.append(with_channels(np.ascontiguousarray(mosaic[:height, :width]), channels))
    return views + [_stretched(own[len(own) * n // STRETCHED]) for n in range(STRETCHED)]


def _shapes(random: np.random.Generator) -> Pixels:
    """Blocks, wheels, lines and digits in dark and light greys and strong colours, as on signs and vehicles."""
    picture = np.full((512, 512, 3), random.choice(_INKS), np.uint8)
    for size in np.geomspace(300, 12, 80).astype(int).tolist():
        x, y, dx, dy = random.integers((0, 0, -size, -size), (512, 512, size, size)).tolist()
        colour = (random.choice(_INKS, random.choice([1, 3])) * np.ones(3)).tolist()
        match random.integers(4):
            case 0:
                cv2.rectangle(picture, (x, y), (x + dx, y + dy), colour, cv2.FILLED)
            case 1:
                cv2.circle(picture, (x, y), size // 3, colour, size // 8 + 1)
            case 2:
                cv2.line(picture, (x - dx, y - dy), (x + dx, y + dy), colour, size // 20 + 1)
            case _:
                cv2.putText(picture, str(x * y), (x, y), cv2.FONT_HERSHEY_SIMPLEX, size / 80, colour, size // 30 + 1)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 1), np.uint8)  # no lens draws an edge within one pixel


def _varied(photograph: Pixels, size: tuple[int, int], random: np.random.Generator) -> Pixels:
    """A part of it, perhaps mirrored, at a higher contrast, and perhaps in other colours."""
    height, width = (round(side * random.uniform(0.7, 1)) for side in photograph.shape[:2])
    top, left = random.integers(np.subtract(photograph.shape[:2], (height, width)) + 1)
    part = cv2.resize(photograph[top : top + height, left : left + width], size[::-1])[:, :: random.choice([-1, 1])]
    if random.random() < 0.4:
        part = part[:, :, random.permutation(3)]
    grey = part.mean(axis=2, keepdims=True)
    vivid = grey + (part - grey) * random.uniform(0.8, 1.4)
    return np.asarray(((vivid - 120) * random.uniform(0.9, 1.3) + 120).clip(0, 255), np.uint8)


def grey_levels(picture: Pixels) -> tuple[float, float]:
    """Those that a fiftieth of it lies below, and above. Flat rows and columns, such as a border, are ignored."""
    sample = picture[::3, ::3]
    inner = sample[np.ptp(sample, axis=(1, 2)) > 0][:, np.ptp(sample, axis=(0, 2)) > 0]
    low, high = np.percentile(inner if inner.size else sample, (2, 98))
    return low, high


def _stretched(picture: Pixels) -> Pixels:
    """With its darkest fiftieth black and its brightest white. Noise is not blown up to more than eight times."""
    low, high = grey_levels(picture)
    gain = 255 / max(high - low, 32)
    return np.asarray(((picture - (low + high) / 2) * gain + 127.5).clip(0, 255), np.uint8)


def evenly_spaced[T](items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]
