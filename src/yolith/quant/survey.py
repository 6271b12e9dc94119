"""Decides which pictures a calibration rests on, and gathers their statistics.

The user's pictures stand alone only if they can be trusted to: they differ from each other, some have full contrast,
and the model finds objects in them. Photographs would then only widen the ranges, which costs precision where the
model's pictures are no photographs. Any other set is joined by the added pictures.
"""

import math
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from yolith.heads.kind import head_of
from yolith.ir.graph import Graph
from yolith.quant.calibrate import Statistics, calibrate
from yolith.quant.stages import Stage
from yolith.quant.variety import evenly_spaced, grey_levels
from yolith.quant.widening import ENOUGH, distinct_pictures, widen
from yolith.reference import floating
from yolith.vision.letterbox import Pixels, float_input, network_input

GRADIENT_PICTURES = 16
FULL_CONTRAST = 160  # grey levels, which one picture in ten must span
SEARCHED, WITH_OBJECTS = 16, 3  # of so many pictures, so many must hold an object
OBJECT_SCORE = 0.35


def survey(
    graph: Graph,
    stages: list[Stage],
    size: tuple[int, int],
    pictures: Sequence[Pixels],
    added: Sequence[Pixels],
    windows: bool,
) -> tuple[dict[str, Statistics], list[Pixels]]:
    """Each stage's statistics, and a few pictures, fitted to the input, on which to measure the sensitivities."""

    def observed(some: Sequence[Pixels], with_windows: bool = windows) -> dict[str, Statistics]:
        progress = tqdm(some, desc="calibrating", unit="image", leave=False, disable=None)
        return calibrate(stages, progress, len(some), with_windows)

    own = [network_input(graph, picture, size)[0] for picture in pictures]
    mine = observed(own)
    if not added:
        return mine, evenly_spaced(own, GRADIENT_PICTURES)
    promising = len(own) >= ENOUGH and _have_contrast(own) and _show_objects(graph, own)
    if promising and distinct_pictures(mine, observed(added, with_windows=False)) >= ENOUGH:
        return mine, evenly_spaced(own, GRADIENT_PICTURES)
    others = observed(added)
    distinct = distinct_pictures(mine, others)
    statistics = {name: mine.pop(name).merged(others.pop(name)) for name in list(mine)}
    if distinct < ENOUGH:
        widen(stages, statistics, len(own), distinct)
    from_own = min(math.ceil(distinct) or 1, GRADIENT_PICTURES // 2)
    return statistics, evenly_spaced(own, from_own) + evenly_spaced(added, GRADIENT_PICTURES - from_own)


def _have_contrast(pictures: list[Pixels]) -> bool:
    return bool(np.percentile([high - low for low, high in map(grey_levels, pictures)], 90) >= FULL_CONTRAST)


def _show_objects(graph: Graph, pictures: list[Pixels]) -> bool:
    """A model that gives no boxes cannot say, and has the benefit of the doubt."""
    head, size, found = head_of(graph), pictures[0].shape[:2], 0
    if head.task in ("classify", "none"):
        return True
    for pixels in evenly_spaced(pictures, SEARCHED):
        found += len(head.decode(floating.run(graph, float_input(pixels)), OBJECT_SCORE, size=size).scores) > 0
        if found == WITH_OBJECTS:
            return True
    return False
