"""Estimates the error that rounding and clipping one map would cause in the network's outputs.

The estimates are made for every value of a falling geometric grid, and scales are handled as indices into that grid.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yolith.quant.calibrate import Statistics
from yolith.quant.sensitivity import Sensitivity

type Numbers = NDArray[np.float64]
type Indices = NDArray[np.intp]

OCTAVE = 16  # grid points to a factor of two
GRID_SIZE = 20 * OCTAVE  # the grid starts at four times a map's whole span
ZERO_POINTS = np.arange(-128, 128)

# A new picture may take a channel beyond its largest calibrated extreme: by this many standard deviations of the
# pictures' extremes, and by at least this share of the largest.
_UNSEEN, _LEAST_UNSEEN = 1.4, 0.05
_LEAST_SENSITIVITY = 0.03  # this share of the map's mean is added, as a channel may matter more than calibration showed
_LEAST_CLIP_PIXELS = 4  # a clipped extreme costs at least as much as the same error in this many pixels
_COHERENCE = 5.0  # neighbouring pixels often round alike, so rounding does up to this many times the harm of noise
_BULK_COHERENCE = 20.0  # the same for clipping common values, whose errors all have one sign
_SILENT = 2.0**-10  # a channel is silent if its span is under this share of the widest one's


class Layout(NamedTuple):
    """A channel is stored as its sign times its distance from its centre."""

    centres: Numbers
    signs: Numbers


@dataclass(frozen=True, eq=False)
class Costs:
    """The costs are [channel, index into the grid]."""

    grid: Numbers  # falling
    rounding: Numbers  # if the grid's value is the scale
    below: Numbers  # of clipping, if the range reaches that far below zero
    above: Numbers  # the same, above zero
    across: Numbers  # as `above`, if each channel's range could start at its lowest value

    def by_zero_point(self, offsets: Indices) -> Numbers:
        """The whole map's cost, as [scale's index, zero point]. A channel's own index is larger by its offset."""
        indices = np.minimum(np.arange(GRID_SIZE) + offsets[:, None], GRID_SIZE - 1)
        rounding, below, above = (
            np.take_along_axis(each, indices, 1).sum(0) for each in (self.rounding, self.below, self.above)
        )
        scales = np.arange(GRID_SIZE)[:, None]
        return np.asarray(
            rounding[:, None] + below[_limit(scales, ZERO_POINTS + 128)] + above[_limit(scales, 127 - ZERO_POINTS)]
        )

    def by_channel(self, indices: Indices, zero_point: int | None) -> Numbers:
        """[channel, one of these scales]. Without a zero point, each channel is given the best one for itself."""
        indices = indices.clip(0, GRID_SIZE - 1)
        if zero_point is None:
            return np.asarray(self.rounding[:, indices] + self.across[:, _limit(indices, 255)])
        low, high = _limit(indices, zero_point + 128), _limit(indices, 127 - zero_point)
        return np.asarray(self.rounding[:, indices] + self.below[:, low] + self.above[:, high])


def _limit(scales: Indices, steps: Indices | int) -> Indices:
    """The index of the value that so many steps of each scale reach. Rounding reaches half a step further."""
    return np.asarray((scales - np.round(OCTAVE * np.log2(np.add(steps, 0.5))).astype(int)).clip(0, GRID_SIZE - 1))


def costs(seen: Statistics, sensitivity: Sensitivity, pixels: int, layout: Layout) -> Costs:
    """Clipping has two costs. That of the rare peaks is judged by each picture's extremes, and weighted by the harm
    that a trial clip did to this map. That of the common values, which grows much faster, is judged by sampled pixels.
    """
    ends = (np.array([seen.lowest, seen.highest]) - layout.centres) * layout.signs
    below, above = _with_unseen(-ends.min(0)), _with_unseen(ends.max(0))
    if not (below + above).any():  # a dead layer, for which any range will do
        above += 1
    spans = (below + above).max(0)
    usable = np.isfinite(sensitivity.noise).all() and sensitivity.noise.any()
    noise = sensitivity.noise if usable else np.ones_like(sensitivity.noise)
    share = _silent_shares(spans.astype(np.float64), noise)
    below, above = (np.maximum(each, share * each.max(1, keepdims=True)) for each in (below, above))
    grid = 4 * (below.max() + above.max()) * 2 ** (-np.arange(GRID_SIZE) / OCTAVE)

    noise = (noise + _LEAST_SENSITIVITY * np.average(noise, weights=(spans + grid[-1]) ** 2))[:, None]
    with np.errstate(all="ignore"):
        low_price, high_price = np.fmax(
            np.nan_to_num(sensitivity.clipped / sensitivity.if_everywhere, posinf=0), _LEAST_CLIP_PIXELS / pixels
        )
    values = (np.concatenate(seen.samples, axis=1)[1] - layout.centres) * layout.signs

    def clipping(price: float, extremes: Numbers, bulk: Numbers) -> Numbers:
        return np.asarray(noise * (price * _excess(extremes, grid) + _BULK_COHERENCE * _excess(bulk, grid)))

    return Costs(
        grid,
        noise * min(_COHERENCE, pixels**0.25) * grid**2 / 12,
        clipping(low_price, below, -values),
        clipping(high_price, above, values),
        clipping(high_price, below + above, values - values.min(0)),
    )


def _silent_shares(spans: Numbers, noise: Numbers) -> Numbers:
    """For each silent channel, the share of the widest range that it gets in case it responds later. Zero for others.

    If its readers amplify it, they expect it to be small. It then gets only the range at which it would move the
    outputs as much as the most important channel does. That is not asked of one that was always exactly zero.
    """
    important = (spans**2 * noise).max() or np.inf
    with np.errstate(divide="ignore"):
        expected = np.where(spans, np.sqrt(important / noise), np.inf)
    return np.asarray(np.minimum(expected / spans.max(), 1) * (spans < _SILENT * spans.max()))


def _with_unseen(extremes: Numbers) -> Numbers:
    """[picture, channel], with one more picture, which goes further than any in calibration."""
    extremes = extremes.astype(np.float64).clip(0)
    largest = extremes.max(0)
    return np.vstack([extremes, largest + np.maximum(_UNSEEN * extremes.std(0), _LEAST_UNSEEN * largest)])


def _excess(extremes: Numbers, grid: Numbers) -> Numbers:
    """[channel, index]: the mean, over pictures, of the square of how far the extreme lies beyond the grid's value."""
    count, channels = extremes.shape
    firsts = np.searchsorted(-grid, -extremes) + (GRID_SIZE + 1) * np.arange(channels)
    sums = (np.bincount(firsts.ravel(), (extremes**power).ravel(), channels * (GRID_SIZE + 1)) for power in range(3))
    number, first, second = (each.reshape(channels, -1).cumsum(1)[:, :-1] for each in sums)
    return np.asarray(np.maximum(second - 2 * grid * first + grid**2 * number, 0) / count)
