"""Reads GSSI's .DZT files, through the `readgssi` package."""

import errno
import io
import logging
import math
import shutil
import struct
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from readgssi.dzt import readdzt

from yolith.errors import YolithError
from yolith.radar.profile import Profile

MAX_DZT_BYTES = 2 << 30
_COUNTER_SAMPLES = 2  # each trace starts with its number and its marks
_MIN_SAMPLES = 16
_FLOAT = struct.Struct("<f")
_RANGE_OFFSET, _PERMITTIVITY_OFFSET = 26, 54


def read_dzt(path: Path, channel: int | None = None) -> Profile:
    """One channel, counted from 1. Without `channel` it is the first, with a warning if there are more."""
    damaged = f"{path}: not a GSSI .DZT file, or a truncated or damaged one"
    try:
        if path.stat().st_size > MAX_DZT_BYTES:
            raise YolithError(f"{path}: larger than the limit of {MAX_DZT_BYTES >> 30} GB for a .DZT file")
        header, channels = _read(path)
    except OSError as error:  # A negative offset in the header makes a seek invalid.
        raise YolithError(damaged if error.errno == errno.EINVAL else f"{path}: {error.strerror}") from error
    except (ValueError, IndexError, TypeError, ArithmeticError, struct.error) as error:
        raise YolithError(damaged) from error
    if header["rh_bits"] not in (8, 16, 32) or header["rh_nsamp"] < _MIN_SAMPLES or not channels:
        raise YolithError(damaged)
    if channel is None and len(channels) > 1:
        logging.getLogger(__name__).warning(f"{path} has {len(channels)} channels; using the first (see --channel)")
    if (channel or 1) - 1 not in channels:
        raise YolithError(f"{path}: no channel {channel}; it has {len(channels)}")
    samples = channels[(channel or 1) - 1]
    if not samples.size:
        raise YolithError(f"{path}: holds a header and no traces")
    samples[:_COUNTER_SAMPLES] = samples[_COUNTER_SAMPLES]
    return Profile(samples, header["rhf_range"], _stated(header["rhf_spm"]), header["rhf_epsr"])


def _stated(value: float) -> float | None:
    return value if 0 < value < math.inf else None


def _read(path: Path) -> tuple[dict[str, Any], dict[int, Any]]:
    """readgssi gets a copy: it divides by two fields that may be unset, and fails on odd GPS files beside its input."""
    fields = {}
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder) / "profile.DZT")
        with copy.open("r+b") as file:
            for name, offset in (("rhf_range", _RANGE_OFFSET), ("rhf_epsr", _PERMITTIVITY_OFFSET)):
                file.seek(offset)
                fields[name] = _stated(*_FLOAT.unpack(file.read(_FLOAT.size)))
                file.seek(offset)
                file.write(_FLOAT.pack(1))
        with redirect_stdout(io.StringIO()):
            header, channels, _ = readdzt(str(copy), zero=[0] * 4)
    return header | fields, channels
