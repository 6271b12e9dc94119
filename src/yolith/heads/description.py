"""A head's description, as a TOML file gives it. docs/heads.md is the reference for the keys.

A description speaks of a family of models. It leaves open what differs between them, such as the number of classes,
and `layouts` fills that in from one model's last convolutions.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from yolith.errors import YolithError
from yolith.heads.coding import Anchors, Box, Coding, Form, Function, Length, Part, Points, Priors, Score, Unit
from yolith.heads.keys import Keys, is_number, is_whole
from yolith.ir.feed import Feed
from yolith.ir.framing import Fit, Framing

NAMED = Path(__file__).parent / "named"
_MAX_MAPS = 5  # every order of a level's maps is tried


@dataclass(frozen=True)
class Signs:
    """What shows, in a file with no decoding, that a head which fits it is really its own."""

    names: str = ""  # a regular expression that the name of a last convolution, or of its weights, matches
    tool: str = ""  # the exporter, as `Export.tool` has it
    shapes: bool = False  # the shapes are proof enough, unless another head fits them as well
    nms_free_exports: bool = False  # a file that picks its best boxes without NMS was trained to need none


@dataclass(frozen=True)
class Description:
    name: str
    summary: str
    coding: Coding  # its numbers of bins, classes and points are the family's usual ones, or zero if it has none
    levels: int  # zero if there may be any number
    per_cell: int | tuple[int, ...]  # the priors of a cell, at every level or level by level; zero for any number
    anchors: tuple[Anchors, ...]  # the family's usual ones, finest level first
    feed: Feed | None
    framing: Framing | None
    multiple: int
    signs: Signs
    is_variant: bool = False


def is_file(flag: str) -> bool:
    return flag.lower().endswith(".toml")


@cache
def named() -> dict[str, tuple[Description, ...]]:
    """The heads that we ship, by their values of `--head`. Each has its main form first, and then its variants."""
    return {path.stem: read(path, path.stem) for path in sorted(NAMED.glob("*.toml"))}


def read(path: Path, name: str | None = None) -> tuple[Description, ...]:
    """The file's main form, and then its variants."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise YolithError(f"{path}: not a TOML file in UTF-8 ({error})") from error
    variants = table.pop("variant", [])
    with _within(str(path)):
        if not isinstance(variants, list) or not all(isinstance(each, dict) for each in variants):
            raise YolithError("variant must be a list of tables; begin each with [[variant]]")
        found = [_description(table, name or path.name)]
        for number, changes in enumerate(variants, 1):
            with _within(f"variant {number}"):
                found.append(replace(_description(_merged(table, changes), found[0].name), is_variant=True))
    return tuple(found)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except YolithError as error:
        raise YolithError(f"{place}: {error}") from error


def _merged(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {key for key in changes if isinstance(changes[key], dict) and isinstance(table.get(key), dict)}
    return table | changes | {key: _merged(table[key], changes[key]) for key in nested}


def _description(table: dict[str, Any], name: str) -> Description:
    keys = Keys(table, "summary maps levels axes nms pooled priors box score points input recognition")
    priors = keys.table("priors", "offset spacing clip per_cell anchors")
    coding = _coding(keys, priors)
    anchors = _anchors(priors)
    if anchors and not coding.has_anchors:
        raise priors.error("anchors", 'are given, but no length has unit = "anchor"')
    per_cell = _per_cell(priors, default="any" if coding.has_anchors else 1)
    if "masks" in coding.parts and per_cell != 1:
        raise priors.error("per_cell", "must be 1 for a head with masks")
    picture = keys.table("input", "mean std order fit border multiple")
    return Description(
        name=name,
        summary=keys.text("summary", "a description of your own"),
        coding=coding,
        levels=0 if keys.get("levels") == "any" else keys.whole("levels", 0),
        per_cell=per_cell,
        anchors=anchors,
        feed=_feed(picture),
        framing=_framing(picture),
        multiple=picture.whole("multiple", 0, most=1024),
        signs=_signs(keys.table("recognition", "names tool shapes nms_free_exports")),
    )


def _coding(keys: Keys, priors: Keys) -> Coding:
    maps, offset = _maps(keys), priors.number("offset", 0.5)
    points = _points(keys.table("points", "offset origin visibility count"), offset)
    return Coding(
        maps,
        Priors(offset, priors.choice("spacing", ("stride", "even")), priors.flag("clip")),
        _box(keys),
        _score(keys.table("score", "function background root classes")),
        points if any("points" in parts for parts in maps) else Points(),
        keys.choice("axes", ("xy", "yx")),
        keys.flag("nms", True),
        keys.flag("pooled"),
    )


def _maps(keys: Keys) -> tuple[tuple[Part, ...], ...]:
    maps, known = keys.get("maps"), get_args(Part.__value__)
    if not isinstance(maps, list) or len(maps) > _MAX_MAPS or not all(isinstance(each, list) and each for each in maps):
        raise keys.wrong("maps", f'a list of up to {_MAX_MAPS} lists of parts, such as [["box"], ["classes"]]')
    parts = [part for each in maps for part in each]
    for part in parts:
        if part not in known:
            raise keys.error("maps", f"names the part {part!r}; the parts are {', '.join(known)}")
        if parts.count(part) > 1:
            raise keys.error("maps", f"names the part {part!r} twice")
    if not {"box", "classes"} <= set(parts):
        raise keys.error("maps", 'must have the parts "box" and "classes"; with one class, its score is "classes"')
    if len({"points", "masks", "angle"} & set(parts)) > 1:
        raise keys.error("maps", 'may have only one of the parts "points", "masks" and "angle"')
    if "masks" in parts and ["masks"] not in maps:
        raise keys.error("maps", 'must give "masks" a map of its own')
    return tuple(map(tuple, maps))


def _box(keys: Keys) -> Box:
    box = keys.table("box", "centre size distances corners bins angle")
    given = [key for key in ("centre", "size", "distances", "corners") if key in box]
    forms: dict[tuple[str, ...], Form] = {
        ("centre", "size"): "centre-size",
        ("distances",): "distances",
        ("corners",): "corners",
    }
    if tuple(given) not in forms:
        found = " and ".join(f"box.{key}" for key in given) or "none of them"
        raise keys.error("box", f"needs box.centre and box.size, or box.distances, or box.corners; it has {found}")
    first, second = _length(box, given[0]), _length(box, given[-1])
    bins, angle = box.whole("bins", 1, most=1024), box.choice("angle", ("radians", "sigmoid"))
    return Box(forms[tuple(given)], first, second, bins, angle)


def _length(keys: Keys, key: str) -> Length:
    length = keys.table(key, "function gain unit span")
    span = length.get("span")
    if span is not None and not (_are_numbers(span, 2) and span[0] < span[1]):
        raise length.wrong("span", "two numbers, the lower first")
    span = span and (float(span[0]), float(span[1]))
    return Length(length.choice("function", Function), length.number("gain", 1), length.choice("unit", Unit), span)


def _score(keys: Keys) -> Score:
    function = keys.choice("function", ("sigmoid", "softmax"))
    background = keys.choice("background", ("none", "first", "last"))
    return Score(function, background, keys.flag("root"), keys.whole("classes", 0))


def _points(keys: Keys, prior_offset: float) -> Points:
    origin = keys.number("origin", prior_offset)
    return Points(_length(keys, "offset"), origin, keys.flag("visibility"), keys.whole("count", 0))


def _per_cell(priors: Keys, default: int | str) -> int | tuple[int, ...]:
    value = priors.get("per_cell", default)
    if isinstance(value, list) and value and all(map(is_whole, value)):
        return tuple(value)
    if value != "any" and not is_whole(value):
        raise priors.wrong("per_cell", 'a whole number, a list of one for each level, or "any"')
    return 0 if value == "any" else int(value)


def _anchors(priors: Keys) -> tuple[Anchors, ...]:
    def is_level(sizes: Any) -> bool:
        return isinstance(sizes, list) and bool(sizes) and all(_are_numbers(_pair(each), 2, above=0) for each in sizes)

    levels = priors.get("anchors", [])
    if not isinstance(levels, list) or not all(map(is_level, levels)):
        raise priors.wrong("anchors", "a list for each level, of sizes in pixels, each a side or [width, height]")
    return tuple(tuple((float(width), float(height)) for width, height in map(_pair, level)) for level in levels)


def _pair(size: Any) -> list[Any]:
    return size if isinstance(size, list) else [size, size]


def _feed(picture: Keys) -> Feed | None:
    def by_channel(key: str, above: float, expected: str) -> tuple[float, ...]:
        values = value if isinstance(value := picture.get(key), list) else [value]
        if not (_are_numbers(values, 1, above) or _are_numbers(values, 3, above)):
            raise picture.wrong(key, f"{expected}, or three for R, G and B")
        return tuple(map(float, values))

    feed = Feed()
    if "mean" in picture or "std" in picture:
        feed = Feed(by_channel("mean", -1e6, "a number"), by_channel("std", 0, "a number above zero"), "head")
        if any(feed.mean) and max(*feed.mean, *feed.std) < 1:
            raise picture.error("mean", "and input.std are of pixels in 0..255; multiply those of 0..1 by 255")
    if "order" in picture:
        feed = replace(feed, bgr=picture.choice("order", ("rgb", "bgr")) == "bgr", order_basis="head")
    return None if feed == Feed() else feed


def _framing(picture: Keys) -> Framing | None:
    if "fit" not in picture and "border" not in picture:
        return None
    return Framing(picture.choice("fit", Fit), picture.whole("border", Framing.border, 0, 255))


def _signs(keys: Keys) -> Signs:
    try:
        re.compile(keys.text("names"))
    except re.error:
        raise keys.wrong("names", "a regular expression") from None
    return Signs(keys.text("names"), keys.text("tool"), keys.flag("shapes"), keys.flag("nms_free_exports"))


def _are_numbers(values: Any, count: int, above: float = -1e7) -> bool:
    return isinstance(values, list) and len(values) == count and all(is_number(each, above) for each in values)
