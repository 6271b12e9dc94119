"""How a model expects its input to be scaled, as a function of the float graph's `IMAGE`, which is in 0..1."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yolith.errors import YolithError
from yolith.ir.feed import Basis, Feed

_BYTE_DIVISORS = (255, 256, 127.5, 128)
_MEANS = (0.1, 0.9)  # where the mean of a set of pictures may lie, as a share of full scale
RANGE_FLAGS = (
    "--mean 0 --std 255 for 0..1, --mean 0 --std 1 for 0..255, --mean 127.5 --std 127.5 for -1..1, or "
    "--mean 123.675,116.28,103.53 --std 58.395,57.12,57.375 for ImageNet's statistics; "
    "and add --bgr if it takes blue first"
)


class Rescale(NamedTuple):
    """`gain * x + offset`, each one number or one for each channel."""

    gain: NDArray[np.float64]
    offset: NDArray[np.float64]

    @staticmethod
    def of(gain: ArrayLike, offset: ArrayLike) -> "Rescale":
        return Rescale(np.ravel(gain).astype(np.float64), np.ravel(offset).astype(np.float64))

    def then(self, other: "Rescale") -> "Rescale":
        return Rescale(self.gain * other.gain, self.offset * other.gain + other.offset)


UNCHANGED = Rescale.of(1, 0)


def from_statistics(mean: float | Sequence[float] | None, std: float | Sequence[float] | None) -> Rescale | None:
    """The rescaling that turns `IMAGE` into (pixel - mean) / std, for pixels in 0..255."""
    if mean is None and std is None:
        return None
    if mean is None or std is None:
        raise YolithError("give both the mean and the std of the model's input, or neither")
    means, stds = np.ravel(mean), np.ravel(std)
    if {len(means), len(stds)} - {1, 3} or not (np.isfinite([*means, *stds]).all() and (stds > 0).all()):
        raise YolithError("the mean and the std are each one number, or three for R, G and B; the std is above zero")
    if means.any() and max(*means, *stds) < 1:
        raise YolithError("the mean and the std are of pixels in 0..255; multiply those of 0..1 by 255")
    return Rescale.of(255 / stds, -means / stds)


def as_feed(fed: Rescale, basis: Basis) -> Feed:
    """Describes the input of a model that takes `IMAGE` rescaled by `fed`."""
    std = 255 / fed.gain
    return Feed(tuple((0.0 - fed.offset * std).tolist()), tuple(std.tolist()), basis)


def as_rescale(feed: Feed) -> Rescale:
    """The rescaling that turns `IMAGE` into the model's input. Its channels are in the model's own order."""
    step = -1 if feed.bgr else 1
    mean, std = np.array(feed.mean[::step]), np.array(feed.std[::step])
    return Rescale.of(255 / std, -mean / std)


UNKNOWN = Feed(range_basis="unknown")
BYTES = Feed(std=(1.0,), range_basis="file")
CENTRED = Feed((127.5,), (127.5,))
# The two ranges that the training tools use: 0..1, and ImageNet's statistics.
UNIT = Feed(range_basis="exporter", order_basis="exporter")
IMAGENET = replace(UNIT, mean=(123.675, 116.28, 103.53), std=(58.395, 57.12, 57.375))


def range_of_quantised_input(low: float, high: float, takes_integers: bool) -> Feed | None:
    """A quantised input saturates at `low` and `high`, which are the extremes that its calibration saw.

    They are taken for black and white if the model is given integers, or if they are close to a usual range.
    """

    def close_to(feed: Feed) -> bool:
        gain, offset = as_rescale(feed)
        return np.allclose((low, high), (offset.min(), (gain + offset).max()), atol=0.02 * (high - low))

    if close_to(IMAGENET):
        return replace(IMAGENET, range_basis="file", order_basis="assumed")
    if takes_integers or any(map(close_to, (UNIT, BYTES, CENTRED))):
        return as_feed(Rescale.of(high - low, low), "file")
    return None


def range_shown_by(own: Rescale) -> Feed | None:
    """The range that a model takes, if the rescaling that it does itself makes sense of only one.

    That is so if it divides bytes by their full scale, multiplies fractions by it, or subtracts a picture's mean.
    Any other gain may as well be a part of the first layer, and shows nothing.
    """
    mean = -own.offset / own.gain

    def is_mean(full_scale: float) -> bool:
        return bool(((mean >= _MEANS[0] * full_scale) & (mean <= _MEANS[1] * full_scale)).all())

    divides = not mean.any() and any(np.allclose(own.gain * each, 1, rtol=1e-3) for each in _BYTE_DIVISORS)
    if divides or (is_mean(255) and (own.gain <= 1).all()):
        return BYTES
    if (not mean.any() and np.allclose(own.gain, 255)) or (is_mean(1) and (own.gain >= 1).all()):
        return Feed(range_basis="file")
    return None


def confirms_family(shown: Feed, usual: Feed) -> bool:
    """Whether a quantised input's extremes are near those of the range that the head's description gives.

    The extremes are only what calibration saw, so the family's own mean and std are then the better account.
    """
    (low, high), extremes = (
        np.quantile((np.array([[0], [255]]) - feed.mean) / feed.std, (0, 1)) for feed in (usual, shown)
    )
    return usual.range_basis == "head" and np.allclose(extremes, (low, high), rtol=0, atol=0.15 * (high - low))
