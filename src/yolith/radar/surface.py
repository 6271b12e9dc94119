"""Finds the surface in a profile, from the wave that goes straight from transmitter to receiver."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_TRACES = 512  # enough for a median
_SHARE_OF_STRONGEST = 0.3  # gain, or a metal deck, can make a later echo the stronger
_ABOVE_SPREAD = 3


def direct_wave(samples: NDArray[Any]) -> int | None:
    """The sample at the peak of the first strong pulse that the traces share, in their first half, if there is one."""
    some = samples[:, :: -(-samples.shape[1] // _TRACES)].astype(np.float64)
    some -= np.median(some, axis=0)
    shared = np.median(some, axis=1)
    spread = np.median(abs(some - shared[:, None]), axis=1)
    envelope = _envelope(shared)
    half = len(envelope) // 2
    peak = envelope[:half] >= envelope[1 : half + 1]
    peak[1:] &= envelope[1:half] > envelope[: half - 1]
    noise = np.maximum(spread, np.median(spread))
    strong = (envelope > np.maximum(_SHARE_OF_STRONGEST * envelope.max(), _ABOVE_SPREAD * noise))[:half]
    found = np.flatnonzero(peak & strong)
    return int(found[0]) if found.size else None


def _envelope(trace: NDArray[np.float64]) -> NDArray[np.float64]:
    """The trace's envelope, which has one peak for a pulse of any shape or polarity.

    The trace is mirrored first, so that a pulse at its very start is not cut in half.
    """
    mirrored = np.concatenate([trace, trace[-2:0:-1]])
    spectrum = np.fft.rfft(mirrored)
    spectrum[0] = 0
    return np.asarray(2 * abs(np.fft.ifft(spectrum, len(mirrored)))[: len(trace)])
