"""Reads GSSI's .DZT files: a 1,024-byte header for each channel, and then the channels' traces interleaved."""

import math
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yolith.errors import YolithError
from yolith.radar.profile import MIN_SAMPLES, Profile
from yolith.radar.traces import channel_index, read_traces

_BLOCK = 1024
_MAX_CHANNELS = 4
_COUNTER_SAMPLES = 2  # each trace starts with its number and its marks
_SAMPLE_TYPES = {8: "u1", 16: "<u2", 32: "<i4"}
_FIELDS = struct.Struct("<2x3h6xf4x2f22xhf")
_DAMAGED = "not a GSSI .DZT file, or a truncated or damaged one"


class _Header(NamedTuple):
    blocks: int  # the header blocks before the first trace; a value of 1,024 or more means one for each channel
    samples: int  # in a trace
    bits: int
    traces_per_m: float
    position_ns: float  # the time of a trace's first sample, counted from the surface
    range_ns: float
    channels: int
    permittivity: float


def read_dzt(path: Path, channel: int | None = None) -> Profile:
    first = _header(path, 0)
    blocks = first.blocks if first.blocks < _BLOCK else first.channels
    valid = first.bits in _SAMPLE_TYPES and first.samples >= MIN_SAMPLES
    if not (valid and 1 <= first.channels <= min(blocks, _MAX_CHANNELS) and path.stat().st_size >= blocks * _BLOCK):
        raise YolithError(_DAMAGED)
    index = channel_index(path, channel, first.channels)
    own = _header(path, index)

    trace = np.dtype((_SAMPLE_TYPES[first.bits], (first.channels, first.samples)))
    samples = read_traces(path, trace, blocks * _BLOCK)[:, index].T
    samples[:_COUNTER_SAMPLES] = samples[_COUNTER_SAMPLES]
    return Profile(
        samples,
        _stated(own.range_ns),
        _stated(own.traces_per_m) or _stated(first.traces_per_m),  # the channels share the wheel and the ground
        _stated(own.permittivity) or _stated(first.permittivity),
        -own.position_ns if 0 < -own.position_ns < own.range_ns else None,
    )


def _header(path: Path, index: int) -> _Header:
    with path.open("rb") as file:
        file.seek(index * _BLOCK)
        block = file.read(_BLOCK)
    if len(block) < _BLOCK:
        raise YolithError(_DAMAGED)
    return _Header(*_FIELDS.unpack_from(block))


def _stated(value: float) -> float | None:
    return value if 0 < value < math.inf else None
