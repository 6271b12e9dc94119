"""Reads SEG-Y files, through `segyio`."""

import math
import struct
from pathlib import Path

import numpy as np
import segyio
from numpy.typing import NDArray
from segyio import BinField, TraceField

from yolith.errors import YolithError
from yolith.radar.profile import Profile
from yolith.radar.traces import channel_index
from yolith.radar.track import Track, even_spacing, projected_track

_HEADERS = 3600
_FORMAT_AT, _EXACT_INTERVAL_AT, _REVISION_AT = 3224, 3272, 3500
_FORMATS = (1, 2, 3, 5, 6, 8, 9, 10, 11, 12, 16)  # segyio takes any other for IBM floats
_FEET, _METRES_PER_FOOT = 2, 0.3048
_LENGTH_UNITS = (0, 1)
_PER_DEGREE = {2: 3600, 3: 1}  # seconds of arc, and degrees
_COORDINATES = (
    (TraceField.CDP_X, TraceField.CDP_Y),
    (TraceField.SourceX, TraceField.SourceY),
    (TraceField.GroupX, TraceField.GroupY),
)
_DAMAGED = "not a SEG-Y file, or one that is cut short or damaged"


def read_segy(path: Path, channel: int | None = None, crs: str | None = None) -> Profile:
    """`crs` names the coordinate system, if the file's coordinates are lengths and not angles."""
    channel_index(path, channel, 1)
    with path.open("rb") as raw:
        headers = raw.read(_HEADERS)
    code = headers[_FORMAT_AT : _FORMAT_AT + 2]
    little = int.from_bytes(code, "little") in _FORMATS  # against the standard, but common in radar
    if len(headers) < _HEADERS or not (little or int.from_bytes(code) in _FORMATS):
        raise YolithError(_DAMAGED)
    try:
        with segyio.open(path, ignore_geometry=True, endian="little" if little else "big") as file:
            samples, points = file.trace.raw[:].T, _points(file)
            interval = file.bin[BinField.Interval] or file.header[0][TraceField.TRACE_SAMPLE_INTERVAL]
            units = file.header[0][TraceField.CoordinateUnits]
            metre = _METRES_PER_FOOT if file.bin[BinField.MeasurementSystem] == _FEET else 1
    except (RuntimeError, OSError, IndexError, ValueError) as error:
        raise YolithError(f"{_DAMAGED} ({error})") from error

    # The standard's whole microseconds are too coarse for radar, whose programs write picoseconds there.
    # Revision 2 added a float, in microseconds, which segyio does not read.
    (exact,) = struct.unpack_from("<d" if little else ">d", headers, _EXACT_INTERVAL_AT)
    step_ns = 1e3 * exact if headers[_REVISION_AT] == 2 and 0 < exact < math.inf else (interval & 0xFFFF) / 1e3

    traces, spacing, track = np.arange(samples.shape[1]), None, None
    if points is not None and units in _PER_DEGREE:
        track = Track.of(zip(traces, *(points.T[::-1] / _PER_DEGREE[units]), strict=True))
    elif points is not None and units in _LENGTH_UNITS:
        spacing, track = even_spacing(points * metre), projected_track(traces, points, crs) if crs else None
    return Profile(samples, step_ns * len(samples) or None, spacing, None, track=track)


def _points(file: segyio.SegyFile) -> NDArray[np.float64] | None:
    """Each trace's x and y, from the first pair of header fields that varies. A negative scalar is a divisor."""
    scalars = file.attributes(TraceField.SourceGroupScalar)[:].astype(np.float64)
    scales = np.maximum(abs(scalars), 1) ** np.sign(scalars)
    pairs = (np.stack([file.attributes(field)[:] * scales for field in pair], axis=1) for pair in _COORDINATES)
    return next((points for points in pairs if np.ptp(points, axis=0).any()), None)
