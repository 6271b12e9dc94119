"""What rounding and clipping a map would cost the network's outputs, for every scale on a grid."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yolith.quant.calibrate import Statistics
from yolith.quant.sensitivity import Sensitivity

type Numbers = NDArray[np.float64]
type Places = NDArray[np.intp]

OCTAVE = 16  # places on the grid to a factor of two
PLACES = 20 * OCTAVE  # from four times a map's whole span downwards
ZERO_POINTS = np.arange(-128, 128)

_UNSEEN = 1.4  # deviations beyond the largest extreme that the next picture's may lie
_LEAST_UNSEEN = 0.05  # and as a share of it
_LEAST_SENSITIVITY = 0.03  # of the map's own mean: a channel may matter more than calibration showed
_LEAST_CLIP_PIXELS = 4  # a clipped extreme costs at least as much as the same error in this many pixels
_COHERENCE = 5.0  # neighbouring pixels often round alike, so rounding does this many times the harm of white noise
_ASLEEP = 2.0**-10  # of the widest channel's span; a channel under this may yet wake, and gets the same range


class Layout(NamedTuple):
    """A channel is stored as its sign times its distance from its centre."""

    centres: Numbers
    signs: Numbers


@dataclass(frozen=True, eq=False)
class Costs:
    """Each is [channel, place]. A place on the grid stands for a scale, or for how far the range goes on one side."""

    grid: Numbers  # falling
    rounding: Numbers
    below: Numbers
    above: Numbers
    across: Numbers  # as `above`, if each channel's range could start at its lowest value

    def by_zero_point(self, offsets: Places) -> Numbers:
        """[place of the scale, zero point], where each channel's own scale lies its offset further down the grid."""
        places = np.minimum(np.arange(PLACES) + offsets[:, None], PLACES - 1)
        rounding, below, above = (
            np.take_along_axis(each, places, 1).sum(0) for each in (self.rounding, self.below, self.above)
        )
        scales = np.arange(PLACES)[:, None]
        return np.asarray(
            rounding[:, None] + below[_limit(scales, ZERO_POINTS + 128)] + above[_limit(scales, 127 - ZERO_POINTS)]
        )

    def by_channel(self, places: Places, zero_point: int | None) -> Numbers:
        """[channel, one of these places of the scale]. With no zero point, each channel has the best for itself."""
        places = places.clip(0, PLACES - 1)
        if zero_point is None:
            return np.asarray(self.rounding[:, places] + self.across[:, _limit(places, 255)])
        low, high = _limit(places, zero_point + 128), _limit(places, 127 - zero_point)
        return np.asarray(self.rounding[:, places] + self.below[:, low] + self.above[:, high])


def _limit(scales: Places, steps: Places | int) -> Places:
    """The place of so many steps. Rounding reaches half a step further."""
    return np.asarray((scales - np.round(OCTAVE * np.log2(np.add(steps, 0.5))).astype(int)).clip(0, PLACES - 1))


def costs(seen: Statistics, felt: Sensitivity, pixels: int, layout: Layout) -> Costs:
    """Clipping is judged by each picture's extremes, at the price that the trial clip showed for this map."""
    ends = (np.array([seen.lowest, seen.highest]) - layout.centres) * layout.signs
    below, above = _with_unseen(-ends.min(0)), _with_unseen(ends.max(0))
    if not (below + above).any():  # a dead layer, for which any range will do
        above += 1
    spans = (below + above).max(0)
    asleep = spans < _ASLEEP * spans.max()
    below[:, asleep], above[:, asleep] = below.max(1, keepdims=True), above.max(1, keepdims=True)
    grid = 4 * (below.max() + above.max()) * 2 ** (-np.arange(PLACES) / OCTAVE)

    noise = felt.noise if np.isfinite(felt.noise).all() and felt.noise.any() else np.ones_like(felt.noise)
    noise = (noise + _LEAST_SENSITIVITY * np.average(noise, weights=(spans + grid[-1]) ** 2))[:, None]
    with np.errstate(all="ignore"):
        low_price, high_price = np.fmax(
            np.nan_to_num(felt.clipped / felt.if_everywhere, posinf=0), _LEAST_CLIP_PIXELS / pixels
        )
    return Costs(
        grid,
        noise * _COHERENCE * grid**2 / 12,
        noise * low_price * _excess(below, grid),
        noise * high_price * _excess(above, grid),
        noise * high_price * _excess(below + above, grid),
    )


def _with_unseen(extremes: Numbers) -> Numbers:
    """[picture, channel], with one more picture, which goes further than any in calibration."""
    extremes = extremes.astype(np.float64).clip(0)
    largest = extremes.max(0)
    return np.vstack([extremes, largest + np.maximum(_UNSEEN * extremes.std(0), _LEAST_UNSEEN * largest)])


def _excess(extremes: Numbers, grid: Numbers) -> Numbers:
    """[channel, place]: the mean, over pictures, of the square of how far the extreme lies beyond it."""
    count, channels = extremes.shape
    firsts = np.searchsorted(-grid, -extremes) + (PLACES + 1) * np.arange(channels)
    sums = (np.bincount(firsts.ravel(), (extremes**power).ravel(), channels * (PLACES + 1)) for power in range(3))
    number, first, second = (each.reshape(channels, -1).cumsum(1)[:, :-1] for each in sums)
    return np.asarray(np.maximum(second - 2 * grid * first + grid**2 * number, 0) / count)
