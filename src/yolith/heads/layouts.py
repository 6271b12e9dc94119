"""Finds the ways in which a model's last convolutions could be the maps of a described head.

The description says which parts each map of a level holds. The widths of the convolutions then settle the numbers of
priors, classes, bins and points. All else that the file shows must agree too: which channels go through a sigmoid or
a softmax, which maps are computed from the same one, and whatever decoding it holds.
"""

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yolith.heads.anchors import by_level
from yolith.heads.coding import Anchors, Coding, Level, Part
from yolith.heads.description import Description
from yolith.heads.detector import NMS_FREE, DetectorHead
from yolith.heads.evidence import End, Export
from yolith.heads.tail import Rows, TailCheck

_MAX_BINS = 64  # that are tried for a box that shares its map with another part of unknown width
_MAX_POINTS = 256  # likewise

type Maps = tuple[End, ...]  # one level's, in the description's order


class Layout(NamedTuple):
    head: DetectorHead
    description: Description
    unusual: int  # how many of its numbers differ from the family's usual ones
    order: tuple[int, ...]  # the position in the file of each map of the finest level
    classes_shown: bool  # the number of classes rests on more than the family's usual number of bins or points
    order_shown: bool  # no two of a level's maps could change places


def layouts(description: Description, export: Export, check: TailCheck) -> Iterator[Layout]:
    levels, prototypes = export.levels, None
    if "masks" in description.coding.parts and levels:
        prototypes, *others = levels.pop(min(levels))
        if others:
            return
    counts = {len(ends) for ends in levels.values()}
    if description.coding.pooled != export.pooled or counts != {len(description.coding.maps)}:
        return
    if description.levels not in (0, len(levels)):
        return
    finest, mask_weights = levels[min(levels)], prototypes.shape[0] if prototypes else 0
    codings = (each for maps in itertools.permutations(finest) for each in _counted(description.coding, maps))
    for coding in dict.fromkeys(codings):
        orders = [list(_orders(coding, ends, mask_weights)) for ends in levels.values()]
        if not all(orders) or not _numbers_are_credible(description.coding, coding, export, orders[0][0]):
            continue
        if bound := _bound_levels(description, coding, orders, export, check):
            found, own_anchors = bound
            head = DetectorHead(description.name, coding, found, prototypes and prototypes.name, description.multiple)
            names, place = [end.name for end in finest], coding.places["classes"]
            shown = place.width == place.step or coding.has_anchors or _marks_classes(coding, orders[0][0])
            unusual = len(_unusual(description.coding, coding)) + own_anchors
            order = tuple(map(names.index, found[0].maps))
            yield Layout(
                _as_exported(head, description, export), description, unusual, order, shown, len(orders[0]) == 1
            )


def _counted(usual: Coding, maps: Maps) -> Iterator[Coding]:
    """The coding with each set of numbers of bins, classes and points that the widths of these maps allow."""
    box = usual.places["box"].map
    for priors in (count for count in range(1, maps[box].shape[0] // 4 + 1) if maps[box].shape[0] % count == 0):
        widths = [end.shape[0] // priors for end in maps]
        bins: Sequence[int] = [1]
        if usual.box.bins > 1:
            bins = [widths[box] // 4] if len(usual.maps[box]) == 1 else [usual.box.bins, *range(2, _MAX_BINS + 1)]
        for count in (each for each in bins if (each > 1) == (usual.box.bins > 1)):
            for coding in _with_points(replace(usual, box=replace(usual.box, bins=count)), widths):
                place = coding.places["classes"]
                classes = coding.score.classes + widths[place.map] - place.step
                if classes > 0:
                    yield replace(coding, score=replace(coding.score, classes=classes))


def _with_points(coding: Coding, widths: list[int]) -> Iterator[Coding]:
    if "points" not in coding.parts:
        yield coding
        return
    place, each = coding.places["points"], 2 + coding.points.visibility
    most = (widths[place.map] - place.step + place.width) // each
    counts: Sequence[int] = [most]
    if "classes" in coding.maps[place.map]:
        counts = range(1, min(most, _MAX_POINTS) + 1)
    yield from (replace(coding, points=replace(coding.points, count=count)) for count in counts if count > 0)


def _priors(coding: Coding, maps: Maps) -> int:
    box = coding.places["box"]
    return maps[box.map].shape[0] // box.step


def _orders(coding: Coding, ends: list[End], mask_weights: int) -> Iterator[Maps]:
    """Each order of one level's ends in which they can be the coding's maps."""
    for maps in itertools.permutations(ends):
        priors = _priors(coding, maps)
        widths = [priors * coding.steps[index] or mask_weights for index in range(len(maps))]
        shaped = priors and [end.shape for end in maps] == [(width, *maps[0].shape[1:]) for width in widths]
        if shaped and _functions_agree(coding, maps, priors) and _sources_agree(coding, maps):
            yield maps


def _channels(coding: Coding, priors: int, *parts: Part, among: slice = slice(None)) -> set[tuple[int, int]]:
    """The map and the channel of each value of these parts, or of those `among` each prior's."""
    places = [coding.places[part] for part in parts if part in coding.parts]
    return {
        (place.map, place.first + prior * place.step + each)
        for place in places
        for prior in range(priors)
        for each in range(place.width)[among]
    }


def _functions_agree(coding: Coding, maps: Maps, priors: int) -> bool:
    """A file may take a sigmoid or a softmax only where the head does, and then of the whole group of channels."""
    box, points = coding.box, coding.points
    classes, by_softmax = _channels(coding, priors, "classes"), coding.score.function == "softmax"
    pairs = (slice(2), box.first), (slice(2, 4), box.second)
    sigmoids = [
        _channels(coding, priors, "objectness") | (set() if by_softmax else classes),
        {
            each
            for pair, length in pairs
            if length.takes_sigmoid
            for each in _channels(coding, priors, "box", among=pair)
        },
        _channels(coding, priors, "angle") if box.angle == "sigmoid" else set(),
        _channels(coding, priors, "points", among=slice(2, None, 3)) if points.visibility else set(),
        _channels(coding, priors, "points") if points.offset.takes_sigmoid else set(),
    ]
    softmaxes = [classes if by_softmax else set(), _channels(coding, priors, "box") if box.bins > 1 else set()]
    for groups, by_map in (sigmoids, [end.sigmoid for end in maps]), (softmaxes, [end.softmax for end in maps]):
        taken = {(index, channel) for index, channels in enumerate(by_map) for channel in channels}
        if taken != set().union(*(group for group in groups if group <= taken)):
            return False
    return True


def _sources_agree(coding: Coding, maps: Maps) -> bool:
    """Of three maps, one of four channels and one of one that share a branch are a box and its objectness."""
    for (first, box), (second, other) in itertools.permutations(enumerate(maps), 2):
        alone = sum(end.source == box.source for end in maps) == 2 < len(maps)
        if alone and box.source == other.source and (box.shape[0], other.shape[0]) == (4, 1):
            return (coding.maps[first], coding.maps[second]) == (("box",), ("objectness",))
    return True


def _marks_classes(coding: Coding, maps: Maps) -> bool:
    """Whether the file shows where the classes are, by the function that it takes of them."""
    place = coding.places["classes"]
    return place.first in (*maps[place.map].sigmoid, *maps[place.map].softmax)


def _unusual(usual: Coding, coding: Coding) -> list[Part]:
    numbers: dict[Part, tuple[int, int]] = {
        "box": (usual.box.bins, coding.box.bins),
        "classes": (usual.score.classes, coding.score.classes),
        "points": (usual.points.count, coding.points.count),
    }
    return [part for part, (expected, found) in numbers.items() if expected not in (0, found)]


def _numbers_are_credible(usual: Coding, coding: Coding, export: Export, maps: Maps) -> bool:
    """Almost any widths can be read as some number of classes, bins and points, so an unusual one needs a reason."""
    stated = ast.literal_eval(export.metadata.get("kpt_shape", "None"))
    if stated and "points" in coding.parts and list(stated) != [coding.points.count, 2 + coding.points.visibility]:
        return False
    if export.tail == "decodes":
        return True
    if export.named_classes not in (0, coding.score.classes):
        return False
    shown = bool(export.named_classes) or _marks_classes(coding, maps)
    with_classes = coding.maps[coding.places["classes"].map]
    if "points" in with_classes and not (shown or usual.points.count or usual.score.classes):
        return False
    unusual = _unusual(usual, coding)
    if len(unusual) != 1:
        return not unusual
    if unusual[0] in with_classes and len(with_classes) > 1:
        return shown
    return len(maps) == 2 or export.tail == "computes" or (shown and unusual == ["points"])


def _bound_levels(
    description: Description, coding: Coding, orders: list[list[Maps]], export: Export, check: TailCheck
) -> tuple[tuple[Level, ...], bool] | None:
    """The levels, and whether their anchors are other than the family's. None if a level does not fit."""
    counts, wanted = tuple(_priors(coding, each[0]) for each in orders), description.per_cell
    if wanted and counts != (wanted if isinstance(wanted, tuple) else (wanted,) * len(counts)):
        return None
    anchors = _stated_anchors(description, export, counts) if coding.has_anchors else ((),) * len(counts)
    if anchors is None and export.tail != "decodes":
        return None
    sizes = [count * each[0][0].shape[1] * each[0][0].shape[2] for count, each in zip(counts, orders, strict=True)]
    levels: list[Level] = []
    for index in reversed(range(len(orders))):  # the coarsest level is the quickest to check
        rows = Rows(sum(sizes[:index]), sizes[index], sum(sizes), counts[index])
        options = [Level(tuple(end.name for end in maps), maps[0].stride, counts[index]) for maps in orders[index]]
        if export.tail != "decodes" and _is_in_doubt(coding, options):
            return None
        tried = _with_anchors(coding, options, anchors[index] if anchors else None, rows, export, check)
        if not (level := next((each for each in tried if check.agrees(coding, each, rows)), None)):
            return None
        levels.insert(0, level)
    return tuple(levels), bool(description.anchors) and description.anchors != tuple(each.anchors for each in levels)


def _stated_anchors(description: Description, export: Export, counts: tuple[int, ...]) -> tuple[Anchors, ...] | None:
    """Those of `--anchors`, of the file's metadata or of the description, if they suit levels of so many priors."""
    if export.tail != "decodes" and export.anchors:
        return by_level(export.anchors, counts)
    if export.tail != "decodes" and "anchors" in export.metadata:
        return by_level(np.ravel(ast.literal_eval(export.metadata["anchors"])).tolist(), counts)
    return description.anchors if tuple(map(len, description.anchors)) == counts else None


def _with_anchors(
    coding: Coding, options: list[Level], stated: Anchors | None, rows: Rows, export: Export, check: TailCheck
) -> Iterator[Level]:
    """Each option with the anchors that were stated, and then with those that the model's decoding holds."""
    if stated is not None:
        yield from (replace(level, anchors=stated) for level in options)
    if coding.has_anchors and export.tail == "decodes" and (own := check.anchors(coding, options[0], rows)):
        yield from (replace(level, anchors=own) for level in options)


def _is_in_doubt(coding: Coding, options: list[Level]) -> bool:
    """Two maps that could change places are taken in the file's order, but among three or more that is too little.

    Objectness and a single class may always change places, since the score is their product.
    """
    fixed = [index for index, parts in enumerate(coding.maps) if parts not in (("objectness",), ("classes",))]
    return len(coding.maps) > 2 and len({tuple(level.maps[index] for index in fixed) for level in options}) > 1


def _as_exported(head: DetectorHead, description: Description, export: Export) -> DetectorHead:
    if not (export.nms_free and description.signs.nms_free_exports):
        return head
    return replace(head, name=NMS_FREE if head.task == "detect" else head.name, coding=replace(head.coding, nms=False))
