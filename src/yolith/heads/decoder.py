"""The decoder of every detector's head. c/src/decode.c is the same in C.

It works in two steps. `sift` compares the scores with the threshold while they are still integers, and converts only
the priors that may pass. `decode` turns those into boxes, scores and points.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yolith.heads.coding import Coding, Length, Level, Part, Unit
from yolith.heads.kind import Candidates, Outputs
from yolith.heads.logits import Logits, score_floors, sigmoid, softmax
from yolith.ir.qgraph import Map
from yolith.ir.sieve import Sieve
from yolith.vision import oriented
from yolith.vision.boxes import Floats

type Reals = NDArray[np.floating[Any]]

_MAX_EXPONENT = 30  # keeps a box's area within float32


class Sifted(NamedTuple):
    """The priors that may pass the threshold, ordered by level, by their number in the cell, by row and by column."""

    logits: dict[Part, Floats]  # [prior, channel]
    cells: NDArray[np.intp]  # [prior] (column, row)
    units: dict[Unit, Reals]  # the width and height of each unit in the input's pixels, by prior where they differ
    centre_gains: Reals  # [prior, 1]

    def position(self, offset: float) -> Reals:
        """[prior] (x, y) of the point that lies so far into each one's cell."""
        return np.asarray((self.cells + offset) * self.units["cell"])


def sift(coding: Coding, levels: Sequence[Level], outputs: Outputs, conf: float, size: tuple[int, int]) -> Sifted:
    """`size` is the input's (height, width)."""
    values: list[list[Floats]] = [[] for _ in coding.maps]
    indices, cell_sizes, anchors = [], [], []
    for level in levels:
        maps = [outputs[name] for name in level.maps]
        if coding.pooled:  # The quantiser weighs a map that is read whole as one object, whatever its score.
            maps = [Logits(each.whole()) for each in maps]
        passing = _may_pass(coding, level, maps, conf)
        prior, row, column = np.unravel_index(np.flatnonzero(passing), passing.shape)
        for output, step, gathered in zip(maps, coding.steps, values, strict=True):
            channels = prior[:, None] * step + np.arange(step) if level.priors > 1 else None
            gathered.append(output.at(row, column, channels))
        indices.append((column, row))
        evenly = size[1] / passing.shape[2], size[0] / passing.shape[1]
        cell_sizes.append(evenly if coding.priors.spacing == "even" else (level.stride, level.stride))
        anchors += [np.array(level.anchors)[prior]] if level.anchors else []

    joined, logits = [np.concatenate(each) for each in values], {}
    for part, (index, first, width, _) in coding.places.items():
        logits[part] = joined[index][:, first : first + width] if width else joined[index]
    counts, whole = [len(row) for _, row in indices], np.array(size[::-1], float)
    units: dict[Unit, Reals] = {"cell": np.repeat(cell_sizes, counts, axis=0), "pixel": np.ones(2), "input": whole}
    if anchors:
        units["anchor"] = np.minimum(np.concatenate(anchors), whole if coding.priors.clip else np.inf)
    gains = np.repeat([level.centre_gain for level in levels], counts)[:, None]
    return Sifted(logits, np.concatenate(indices, axis=1).T, units, gains)


def _may_pass(coding: Coding, level: Level, maps: list[Logits], conf: float) -> NDArray[np.bool_]:
    """[prior, row, column]. A score is a product of probabilities, so each of them must pass on its own."""
    score = coding.score
    least = max(conf, 0) ** 2 if score.root else conf
    passing = np.ones((level.priors, *maps[0].stored.shape[1:]), bool)
    if "objectness" in coding.places:
        index, first, _, step = coding.places["objectness"]
        passing = maps[index].may_score(least, slice(first, None, step))
        if not score.root:  # Objectness alone then leaves few, and it is one channel against many.
            return passing
    index, first, width, step = coding.places["classes"]
    for prior in range(level.priors):
        start = first + prior * step
        classes = slice(start + coding.class_channels.start, start + coding.class_channels.stop)
        if score.function == "sigmoid":
            passing[prior] &= maps[index].may_score(least, classes).any(axis=0)
        elif score.background != "none":
            background = start if score.background == "first" else start + width - 1
            passing[prior] &= maps[index].may_outscore(least, classes, background).any(axis=0)
    return passing


def sieve(coding: Coding, level: Level, maps: Mapping[str, Map], conf: float) -> Sieve | None:
    """The first test of `_may_pass`, for a board to make. A softmax has none, since no one channel decides it."""
    if "objectness" in coding.places:
        index, first, _, step = coding.places["objectness"]
        within = range(1)
    elif coding.score.function == "sigmoid":
        index, first, _, step = coding.places["classes"]
        within = range(coding.class_channels.start, coding.class_channels.stop)
    else:
        return None
    scores = level.maps[index]
    floors = score_floors(maps[scores], 16, max(conf, 0) ** 2 if coding.score.root else conf)
    channels = (first + prior * step + channel for prior in range(level.priors) for channel in within)
    return Sieve(level.maps, scores, {channel: int(floors[channel]) for channel in channels})


def decode(coding: Coding, sifted: Sifted) -> Candidates:
    found = Candidates(_corners(coding, sifted), scores(coding, sifted))
    if "points" in sifted.logits:
        points, visibilities = _points(coding, sifted)
        return found._replace(points=points, values=visibilities)
    if "angle" in sifted.logits:
        return _oriented(coding, sifted, found)
    return found._replace(values=sifted.logits.get("masks"))


def class_probabilities(coding: Coding, sifted: Sifted) -> Floats:
    function = softmax if coding.score.function == "softmax" else sigmoid
    return function(sifted.logits["classes"])[:, coding.class_channels]


def scores(coding: Coding, sifted: Sifted) -> Floats:
    """[prior, class]"""
    product = class_probabilities(coding, sifted)
    if "objectness" in sifted.logits:
        product = product * sigmoid(sifted.logits["objectness"])
    return np.sqrt(product) if coding.score.root else product


def box_numbers(coding: Coding, sifted: Sifted) -> Reals:
    """[prior, 4]: each of a box's channels, or the mean of each of its distributions."""
    logits, bins = sifted.logits["box"], coding.box.bins
    if bins == 1:
        return logits
    logits = logits.reshape(len(logits), 4, bins)
    odds = np.exp(logits - logits.max(axis=2, keepdims=True))
    return np.asarray(odds @ np.arange(bins) / odds.sum(axis=2))


def in_units(length: Length, values: Reals) -> Reals:
    """Lengths in their own unit. Each depends on one channel alone, so a table over its integers can give it."""
    if length.function == "linear":
        return length.gain * values
    if length.function == "exp":
        return np.exp((length.gain * values).clip(max=_MAX_EXPONENT))
    share = sigmoid(values.astype(np.float32, copy=False))
    if length.function == "centred-sigmoid":
        return length.gain * (share - 0.5)
    return (length.gain * share) ** 2 if length.function == "squared-sigmoid" else length.gain * share


def _pixels(coding: Coding, length: Length, pairs: Reals, sifted: Sifted) -> Reals:
    """[..., prior] (x, y), from pairs of channels in the head's own order."""
    return in_units(length, pairs[..., ::-1] if coding.axes == "yx" else pairs) * sifted.units[length.unit]


def _corners(coding: Coding, sifted: Sifted) -> Floats:
    box, numbers, prior = coding.box, box_numbers(coding, sifted), sifted.position(coding.priors.offset)
    first = _pixels(coding, box.first, numbers[:, :2], sifted) * sifted.centre_gains
    second = _pixels(coding, box.second, numbers[:, 2:], sifted)
    if box.form == "centre-size":
        return np.hstack([prior + first - second / 2, prior + first + second / 2])
    if box.form == "distances":
        return np.hstack([prior - first, prior + second])
    # Nothing makes a regression keep its corners in order.
    return np.hstack([prior + np.minimum(first, second), prior + np.maximum(first, second)])


def _points(coding: Coding, sifted: Sifted) -> tuple[Floats, Floats]:
    """[prior, point] (x, y), and [prior, point] of their visibilities, which are 1 if the head gives none."""
    points = coding.points
    logits = sifted.logits["points"].reshape(len(sifted.cells), points.count, 2 + points.visibility)
    found = sifted.position(points.origin) + _pixels(coding, points.offset, logits[..., :2].swapaxes(0, 1), sifted)
    visibilities = sigmoid(logits[..., 2]) if points.visibility else np.ones(logits.shape[:2], np.float32)
    return found.swapaxes(0, 1).astype(np.float32), visibilities


def _oriented(coding: Coding, sifted: Sifted, upright: Candidates) -> Candidates:
    """Turns each box about its prior. `values` become the oriented boxes, and `corners` enclose them."""
    angles = sifted.logits["angle"]
    if coding.box.angle == "sigmoid":
        angles = (sigmoid(angles) - 0.25) * np.pi
    low, high, prior = upright.corners[:, :2], upright.corners[:, 2:], sifted.position(coding.priors.offset)
    centres = prior + oriented.turned((low + high) / 2 - prior, angles[:, 0])
    boxes = np.hstack([centres, high - low, angles], dtype=np.float32)
    corners = oriented.corners(boxes)
    return Candidates(np.hstack([corners.min(axis=1), corners.max(axis=1)]), upright.scores, values=boxes)
