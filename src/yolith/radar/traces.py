"""What the readers of raw files share."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yolith.errors import YolithError

MAX_SAMPLES = 1 << 20  # in a trace

_log = logging.getLogger(__name__)


def channel_index(path: Path, channel: int | None, count: int) -> int:
    """The index of a channel, which users count from 1. The default is the first, with a warning if there are more."""
    if channel is None and count > 1:
        _log.warning("%s has %d channels; using the first (see --channel)", path, count)
    if channel is not None and not 1 <= channel <= count:
        raise YolithError(f"no channel {channel}; it has {count}")
    return (channel or 1) - 1


def read_traces(path: Path, trace: np.dtype[Any], start: int = 0, stated: float | None = None) -> NDArray[Any]:
    """Reads the complete traces from the byte `start` on. `stated` is the number of traces that the header gives."""
    count, left = divmod(path.stat().st_size - start, trace.itemsize)
    if count < 1:
        raise YolithError("holds no traces, or is cut short within its first")
    if stated and stated != count:
        cause = "cut short" if stated > count else "longer than expected"
        _log.warning(
            "%s: %s; its header counts %d traces, and the %d that it holds are used", path, cause, stated, count
        )
    elif left:
        _log.warning("%s: cut short; its last trace is lost, and the %d before it are used", path, count)
    return np.fromfile(path, trace, count, offset=start)
