"""Reads the GPS log beside a radar file. If the log is unusable, the line is still run, but without positions."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pynmea2

from yolith.errors import YolithError
from yolith.radar.companions import read_lines
from yolith.radar.track import Fix, Track, path_lengths, projected_track

# For each kind of NMEA log: the pattern of the mark that says which trace the next sentences belong to, and the number
# that it gives the first trace.
_MARKS = {
    ".dzg": (re.compile(r"\$GSSIS,(\d+)"), 0),
    ".gps": (re.compile(r"Trace #\s*(\d+)"), 1),
    ".gp2": (re.compile(r"^(\d+),"), 1),
}
_SENTENCE = re.compile(r'\$\w\w(GGA|GLL|GNS|RMC),[^"$]*')
_SIGNS = {"N": 1, "S": -1, "E": 1, "W": -1}

_log = logging.getLogger(__name__)


def read_track(path: Path, traces: int, crs: str | None) -> Track | None:
    """Reads the track of a line that has `traces` traces. It gives None, with a warning, if the log is unusable."""
    try:
        lines, kind = read_lines(path), path.suffix.lower()
    except YolithError as error:
        _log.warning("%s; the line gets no positions", error)
        return None
    if kind == ".xyz":
        return _surveyed(path, lines, traces, crs)
    track = Track.of(_mala_fixes(lines) if kind == ".cor" else _nmea_fixes(lines, *_MARKS[kind]))
    if track is None:
        _log.warning("%s: holds no valid fix, so the line gets no positions", path)
    return track


def _nmea_fixes(lines: list[str], mark: re.Pattern[str], first: int) -> Iterator[Fix]:
    trace = None
    for line in lines:
        if marked := mark.search(line):
            trace = int(marked[1]) - first
        if trace is None or not (found := _SENTENCE.search(line)):
            continue
        with suppress(ValueError):  # a wrong checksum, or a torn sentence
            fix = pynmea2.parse(found[0].strip())
            valid = set(fix.mode_indicator) & set("ADFPR") if found[1] == "GNS" else fix.is_valid
            if valid and fix.lat and fix.lon and fix.lat_dir and fix.lon_dir:
                yield trace, fix.latitude, fix.longitude
                trace = None  # the first fix is the nearest in time, and later ones may follow a damaged mark


def _mala_fixes(lines: list[str]) -> Iterator[Fix]:
    for line in lines:
        with suppress(ValueError, KeyError):
            trace, _, _, latitude, north, longitude, east, *_ = line.split()
            yield int(trace) - 1, abs(float(latitude)) * _SIGNS[north], abs(float(longitude)) * _SIGNS[east]


def _surveyed(path: Path, lines: list[str], traces: int, crs: str | None) -> Track | None:
    """Reads eastings and northings from the line's start to its end.

    The file numbers no traces, so they are spread evenly.
    """
    if crs is None:
        _log.warning("%s: does not name its coordinate system, so the line gets no positions; see --crs", path)
        return None
    rows = []
    for line in lines:
        with suppress(ValueError):  # such as a title
            east, north, *_ = re.split(r"[,;\s]+", line.strip()) if ";" not in line else line.split(";")
            rows.append((float(east), float(north)))
    points = np.array(rows).reshape(-1, 2)
    along = path_lengths(points)
    if not 0 < along[-1] < np.inf:
        _log.warning("%s: holds no path of eastings and northings, so the line gets no positions", path)
        return None
    return projected_track(along / along[-1] * (traces - 1), points, crs)
