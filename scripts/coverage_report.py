"""Merges the coverage that the benches left under a folder, and judges it against tb/plan.toml."""

import json
import re
import tomllib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tb import runner
from yolith.hardware.sources import RTL

PLAN = runner.ROOT / "tb/plan.toml"
SOURCES = {path.name: path for path in sorted(RTL.rglob("*.*v"))}  # the core's and the boards'
LINE_GOAL = 0.98
KINDS = {"line": "line", "branch": "line", "toggle": "toggle", "fsm_state": "FSM state", "fsm_arc": "FSM arc"}


@dataclass(frozen=True, order=True)
class Point:
    """A place in the source. It is hit if any instance on any target reaches it."""

    kind: str
    file: str
    line: int
    column: int
    name: str


def read_plan() -> dict[str, Any]:
    return tomllib.loads(PLAN.read_text(encoding="utf-8"))


def code_points(results: Path) -> dict[Point, int]:
    counts: Counter[str] = Counter()
    for path in results.glob("*/coverage.dat"):
        for key, count in re.findall(r"^C '(.*)' (\d+)$", path.read_text(encoding="utf-8"), re.MULTILINE):
            counts[key] += int(count)
    points: dict[Point, int] = defaultdict(int)
    for key, count in counts.items():
        fields = dict(each.split("\x02", 1) for each in key.split("\x01")[1:])
        name = fields["o"].rpartition("::")[2]  # a state's name starts with its instance
        if fields["f"] in SOURCES:  # not the stand-ins for vendors' cells
            points[Point(KINDS[fields["t"]], fields["f"], int(fields["l"]), int(fields["n"]), name)] += count
    return points


def functional_hits(results: Path) -> dict[str, Counter[str]]:
    hits: dict[str, Counter[str]] = defaultdict(Counter)
    for path in results.glob("*/functional.json"):
        for point, bins in json.loads(path.read_bytes()).items():
            hits[point].update(bins)
    return hits


def lcov(points: dict[Point, int]) -> str:
    """Line counts in lcov's format, for genhtml and editors. A line has the count of its least used point."""
    text = ""
    for path in SOURCES.values():
        lines: dict[int, int] = {}
        for point, count in points.items():
            if point.kind == "line" and point.file == path.name:
                lines[point.line] = min(count, lines.get(point.line, count))
        text += f"SF:{path}\n" + "".join(f"DA:{n},{count}\n" for n, count in sorted(lines.items())) + "end_of_record\n"
    return text


def report(points: dict[Point, int], hits: dict[str, Counter[str]]) -> tuple[str, bool]:
    """Returns the report, and whether coverage is closed.

    It is closed if every bin is hit, enough lines are hit, and every line that is missed has a waiver.
    """
    plan = read_plan()
    bins = [
        (point, name) for each in plan["feature"] for point, names in each.get("bins", {}).items() for name in names
    ]
    holes = [f"bin not hit: {point}: {name}" for point, name in bins if not hits.get(point, Counter())[name]]
    lines = [f"core {runner.core_hash()}", _share("functional bins", len(bins) - len(holes), len(bins))]
    reached = {kind: [count > 0 for point, count in points.items() if point.kind == kind] for kind in KINDS.values()}
    lines += [_share(kind, sum(each), len(each)) for kind, each in reached.items() if each]
    counted = {point.file for point in points}
    holes += [f"file not built: {name}" for name, path in SOURCES.items() if name not in counted and _has_lines(path)]
    sources = {name: path.read_text(encoding="utf-8").splitlines() for name, path in SOURCES.items()}
    for point in sorted(point for point, count in points.items() if not count and point.kind != "toggle"):
        source, place = sources[point.file][point.line - 1].strip(), f"{point.file}:{point.line} ({point.name})"
        waivers = [each for each in plan.get("waiver", []) if each["file"] == point.file and each["source"] in source]
        if point.kind != "line":
            lines.append(f"{point.kind} not hit: {place}")
        elif waivers:
            lines.append(f"waived: {place}: {waivers[0]['reason']}")
        else:
            holes.append(f"line not hit: {place}: {source}")
    enough = sum(reached["line"]) >= LINE_GOAL * len(reached["line"]) > 0
    return "\n".join(lines + holes), enough and not holes


def _has_lines(path: Path) -> bool:
    """Verilator counts procedural code alone."""
    design = path.read_text(encoding="utf-8").partition("`ifdef YOLITH_ASSERTIONS")[0]
    return bool(re.search(r"^ *always", design, re.MULTILINE))


def _share(name: str, hit: int, total: int) -> str:
    return f"{name:16}{hit:7,} of {total:7,}  {hit / total:6.1%}"
