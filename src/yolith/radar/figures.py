"""Lays out a report's figures, in the page's pixels: each line's picture with its axes, and a plan of each site."""

import base64
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from yolith.radar.geojson import Coordinates, Record
from yolith.radar.track import to_metres
from yolith.vision.images import encode_image
from yolith.vision.letterbox import Pixels

WIDTH = 1000
_LOW, _HIGH = 280, 420  # a panel's height for a long line, and for a short one
_PLAN_HEIGHT, _PLAN_MARGIN, _SMALLEST_PLAN_M = 420, 40, 5
_SITE_DEGREES = 0.05  # lines that start further apart, about 5 km, get plans of their own
_TICK_GAP = 44


class Axis(NamedTuple):
    title: str
    ticks: list[tuple[float, str]]


class Mark(NamedTuple):
    number: int  # the target's number along its line
    target: Record
    geometry: tuple[float, ...]  # x, y, and a box's width and height


class Panel(NamedTuple):
    """A section of a line's picture that is as wide as the page."""

    uri: str
    width: float
    height: float
    across: Axis
    down: list[Axis]  # on the left, then on the right
    marks: list[Mark]


class PlanLine(NamedTuple):
    """A line on a plan."""

    number: int
    record: Record
    points: list[list[float]]
    marks: list[Mark]


class Plan(NamedTuple):
    origin: tuple[float, float]
    width: float
    height: float
    across: Axis
    down: list[Axis]
    plan_lines: list[PlanLine]


def numbered(record: Record) -> list[tuple[int, Record]]:
    """A file's targets, numbered from left to right."""
    along = sorted(record.get("detections", ()), key=lambda each: each.get("trace", each["box"][0] + each["box"][2]))
    return list(enumerate(along, 1))


def panels(picture: Pixels, record: Record) -> list[Panel]:
    """Cuts a long picture into sections that each fit the page."""
    rows, columns = picture.shape[:2]
    zoom = min(_HIGH / rows, max(_LOW / rows, WIDTH / columns))
    span = max(1, round(WIDTH / zoom))
    marks: list[list[Mark]] = [[] for _ in range(0, columns, span)]
    for number, target in numbered(record):
        x1, y1, x2, y2 = target["box"]
        for index in range(int(x1 // span), min(math.ceil(x2 / span), len(marks))):
            geometry = (x1 - index * span, y1, x2 - x1, y2 - y1)
            marks[index].append(Mark(number, target, tuple(round(zoom * each, 1) for each in geometry)))

    title, per_column = _across(record, columns)
    down = _down(record, rows, rows * zoom)
    found = []
    for left, own in zip(range(0, columns, span), marks, strict=True):
        part = picture[:, left : left + span]
        width = part.shape[1] * zoom
        across = _axis(title, left * per_column, (left + part.shape[1]) * per_column, width, 2 * _TICK_GAP)
        found.append(Panel(_uri(part, zoom), round(width, 1), round(rows * zoom, 1), across, down, own))
    return found


def plans(lines: Sequence[tuple[Record, Coordinates]]) -> list[Plan]:
    """A plan for each site. Each line is numbered by its position in `lines`, from 1."""
    sites: dict[tuple[float, float], list[tuple[int, Record, Coordinates]]] = {}
    for number, (record, path) in enumerate(lines, 1):
        if path:
            origin = next((each for each in sites if math.dist(each, path[0]) < _SITE_DEGREES), path[0])
            sites.setdefault(origin, []).append((number, record, path))
    return [_plan(origin, site) for origin, site in sites.items()]


def _plan(origin: tuple[float, float], site: list[tuple[int, Record, Coordinates]]) -> Plan:
    """North is up, and both axes have one scale."""
    size = np.array([WIDTH, _PLAN_HEIGHT])
    latitudes, longitudes = np.concatenate([path for _, _, path in site]).T
    metres = to_metres(latitudes, longitudes, origin)
    zoom = ((size - 2 * _PLAN_MARGIN) / np.maximum(np.ptp(metres, axis=0), _SMALLEST_PLAN_M)).min()
    middle = (metres.min(axis=0) + metres.max(axis=0)) / 2
    (west, south), (east, north) = middle - size / 2 / zoom, middle + size / 2 / zoom

    def drawn(coordinates: Coordinates) -> list[list[float]]:
        latitudes, longitudes = np.reshape(coordinates, (-1, 2)).T
        return list(((to_metres(latitudes, longitudes, origin) - (west, north)) * (zoom, -zoom)).round(1).tolist())

    plan_lines = []
    for number, record, path in site:
        placed = [each for each in numbered(record) if each[1]["latitude"] is not None]
        points = drawn([(target["latitude"], target["longitude"]) for _, target in placed])
        marks = [Mark(*each, tuple(point)) for each, point in zip(placed, points, strict=True)]
        plan_lines.append(PlanLine(number, record, drawn(path), marks))
    across = _axis("east (m)", west, east, WIDTH, 1.5 * _TICK_GAP)
    down = _axis("north (m)", north, south, _PLAN_HEIGHT, 1.5 * _TICK_GAP)
    return Plan(origin, WIDTH, _PLAN_HEIGHT, across, [down], plan_lines)


def _across(record: Record, columns: int) -> tuple[str, float]:
    if "traces" not in record:
        return "x (pixels)", 1
    step = record["trace_step_m"]
    return "distance (m)" if step else "trace", record["traces"] / columns * (step or 1)


def _down(record: Record, rows: int, height: float) -> list[Axis]:
    if not record.get("range_ns"):
        return [_axis("y (pixels)", 0, rows, height)]
    top, bottom = -record["time_zero_ns"], record["range_ns"] - record["time_zero_ns"]
    time, speed = _axis("two-way time (ns)", top, bottom, height), record["speed_m_per_ns"]
    return [_axis("depth (m)", top * speed / 2, bottom * speed / 2, height), time] if speed else [time]


def _axis(title: str, start: float, end: float, length: float, gap: float = _TICK_GAP) -> Axis:
    """Ticks come at 1, 2 or 5 times a power of ten, and at least `gap` apart."""
    least = abs(end - start) * gap / length
    step = next(step for times in (1, 2, 5, 10) if (step := times * 10.0 ** math.floor(math.log10(least))) >= least)
    counts = range(math.ceil(min(start, end) / step), math.floor(max(start, end) / step) + 1)
    offsets = ((count * step - start) / (end - start) * length for count in counts)
    return Axis(title, [(round(at, 1), f"{count * step:.10g}") for at, count in zip(offsets, counts, strict=True)])


def _uri(part: Pixels, zoom: float) -> str:
    """A section as a JPEG data URI, reduced to at most twice the resolution at which it is shown."""
    if zoom < 0.5:
        size = [math.ceil(2 * zoom * side) for side in part.shape[1::-1]]
        part = np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA), np.uint8)
    return f"data:image/jpeg;base64,{base64.b64encode(encode_image(part, '.jpg')).decode()}"
