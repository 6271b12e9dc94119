"""Fits a hyperbola to the echo in a box, for its apex and for the speed of the wave above it.

All lengths are in the picture's pixels. A cylinder's echo arrives at sqrt((t0 + r)^2 + (s (x - x0))^2) - r rows below
the surface. Here (x0, t0) is the apex, r is the radius in rows, and s is the slope of the asymptotes, which is
inversely proportional to the wave's speed. A fit without r would mistake a thick pipe for fast ground.

A coarse search finds a first curve. Each round then picks the row of the echo in every trace, near that curve, and fits
a new curve to those picks.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]

_APEXES, _SLOPES, _SEARCH_COLUMNS, _SEARCH_ROWS = 21, 48, 32, 128
_MAX_COLUMNS, _MIN_COLUMNS = 256, 7
_MARGIN = 0.25  # the limbs are followed this far beyond a box, as a fraction of its width
_ROUNDS = 3
_RADII = np.linspace(0, 1, 41)  # the radii that are tried, as fractions of the depth
_USUAL_RADIUS = 0.25
_INDEPENDENT_PICKS = 8  # the picks count as only this many, since clutter moves neighbouring ones together
_MIN_CORRELATION = 0.8  # a pick is used only if its pulse correlates this well with the mean pulse
_MIN_SHARE_ALIKE = 0.5
_MIN_DROP = 0.5  # how far a limb must fall below the apex, in periods of the pulse
# The picks' RMS error, in periods, above which a fit is rough, and is rejected.
_CLEAN_MISFIT, _MAX_MISFIT = 0.015, 0.05


class Hyperbola(NamedTuple):
    column: float  # of the apex
    rows: float  # from the surface to the apex
    slope: float
    radius: float = 0
    rough: bool = False  # it fits badly, like a void's broad roof, whose flat curve looks like fast ground

    def at(self, columns: Floats) -> Floats:
        return np.hypot(self.rows + self.radius, self.slope * (columns - self.column)) - self.radius


class _Picks(NamedTuple):
    rows: Floats
    weights: Floats  # 0 where the pulse is not seen


def fit_hyperbola(
    echoes: NDArray[np.float32], box: tuple[float, float, float, float], surface: float, slopes: tuple[float, float]
) -> Hyperbola | None:
    """Gives None unless the echo follows a hyperbola whose slope is within `slopes`.

    In the result's coordinates, whole numbers are the centres of pixels.
    """
    x1, y1, x2, y2 = box
    left, right = max(int(x1 - _MARGIN * (x2 - x1)), 0), min(int(x2 + _MARGIN * (x2 - x1)), echoes.shape[1])
    apexes = np.arange(max(y1, surface + 1), y2, max(1, (y2 - y1) / _SEARCH_ROWS)) - surface
    if not (_MIN_COLUMNS <= right - left < 1 << 15 and apexes.size):
        return None
    crop = np.ascontiguousarray(echoes[:, left:right])
    columns = np.linspace(0, right - left - 1, min(right - left, _MAX_COLUMNS)).round()
    inside = (columns >= x1 - left) & (columns <= x2 - left)

    curve = _strongest(crop, (x1 - left, x2 - left), apexes, surface, slopes)
    period = _period(crop, columns[inside], curve.at(columns[inside]) + surface, (y2 - y1) / 2)
    if period is None:
        return None
    for _ in range(_ROUNDS):
        picks = _picks(crop, columns, curve.at(columns) + surface, period)
        rows, weights = picks.rows - surface, picks.weights
        if np.count_nonzero(weights) < _MIN_COLUMNS or (fitted := _regression(columns, rows, weights, period)) is None:
            return None
        curve = fitted

    seen = columns[weights > 0]
    misfit = np.sqrt(np.average((rows - curve.at(columns)) ** 2, weights=weights**2))
    drops = curve.at(seen[[0, -1]]) - curve.rows
    valid = (
        seen[0] < curve.column < seen[-1]
        and x1 - left < curve.column < x2 - left
        and np.mean(weights[inside] > 0) >= _MIN_SHARE_ALIKE
        and drops.max() >= _MIN_DROP * period
        and misfit <= _MAX_MISFIT * period
        and slopes[0] <= curve.slope <= slopes[1]
    )
    return curve._replace(column=curve.column + left, rough=bool(misfit > _CLEAN_MISFIT * period)) if valid else None


def _sampled(crop: NDArray[np.float32], columns: Floats, rows: Floats, how: int = cv2.INTER_CUBIC) -> Floats:
    x, y = (np.ascontiguousarray(each, np.float32) for each in np.broadcast_arrays(columns, rows))
    side = math.prod(x.shape[: x.ndim // 2])  # OpenCV takes sides below 2^15
    values: Floats = np.asarray(cv2.remap(crop, x.reshape(side, -1), y.reshape(side, -1), how), np.float32)
    return values.reshape(x.shape)


def _strongest(
    crop: NDArray[np.float32], span: tuple[float, float], apexes: Floats, surface: float, slopes: tuple[float, float]
) -> Hyperbola:
    """The hyperbola of radius zero along which the echoes in the box have the largest sum."""
    columns = np.linspace(*span, _SEARCH_COLUMNS).round()
    middles = span[0] + (span[1] - span[0]) * np.linspace(0.25, 0.75, _APEXES)
    tried = np.geomspace(*slopes, _SLOPES)
    across = np.square(tried[:, None, None] * (columns - middles[:, None]), dtype=np.float32)
    rows = np.sqrt(across[:, :, None] + np.square(apexes[:, None], dtype=np.float32)) + np.float32(surface)
    sums = abs(_sampled(crop, columns, rows, cv2.INTER_LINEAR).sum(axis=-1))
    slope, middle, apex = np.unravel_index(sums.argmax(), sums.shape)
    return Hyperbola(float(middles[middle]), float(apexes[apex]), float(tried[slope]))


def _period(crop: NDArray[np.float32], columns: Floats, rows: Floats, reach: float) -> float | None:
    """The pulse's period in rows, from the spectrum of the traces' mean along the curve."""
    if len(columns) < _MIN_COLUMNS:
        return None
    offsets = np.arange(-int(reach) - 4, int(reach) + 5)
    pulse = _sampled(crop, columns[:, None], rows[:, None] + offsets).mean(axis=0)
    power = abs(np.fft.rfft((pulse - pulse.mean()) * np.hanning(len(pulse)))) ** 2
    return float(power.sum() / (power @ np.fft.rfftfreq(len(pulse)))) if power[1:].any() else None


def _picks(crop: NDArray[np.float32], columns: Floats, rows: Floats, period: float) -> _Picks:
    """Moves each trace's row, by up to a third of a period, to where it is most like the mean pulse."""
    window, lags = period * np.linspace(-0.6, 0.6, 13), period * np.linspace(-1 / 3, 1 / 3, 33)
    pulses = _sampled(crop, columns[:, None, None], rows[:, None, None] + lags[:, None] + window)
    mean = pulses[:, len(lags) // 2].mean(axis=0)
    strengths = pulses @ mean / (np.linalg.norm(mean) + 1e-9)
    correlation = strengths / (np.linalg.norm(pulses, axis=-1) + 1e-9)
    best = np.arange(len(columns)), correlation.argmax(axis=1)
    return _Picks(rows + lags[best[1]], np.where(correlation[best] >= _MIN_CORRELATION, strengths[best], 0))


def _regression(columns: Floats, rows: Floats, weights: Floats, period: float) -> Hyperbola | None:
    """Fits a hyperbola to the picks. For a given radius r, (t + r)^2 is a parabola in x, which least squares can fit.

    The picks seldom determine the radius. So this uses the mean of all the radii, each weighted by how well it fits and
    by how common such a radius is.
    """
    depth = max(float(rows[weights > 0].min()), 1)

    def solve(radius: float) -> Hyperbola | None:
        shifted = np.maximum(rows + radius, 1)
        a, b, c = np.polyfit(columns, shifted**2, 2, w=weights / shifted)
        if a <= 0 or (least := c - b * b / (4 * a)) <= 0:
            return None
        return Hyperbola(float(-b / (2 * a)), float(least**0.5 - radius), float(a**0.5), radius)

    curves = [curve for share in _RADII if (curve := solve(share * depth))]
    if not curves:
        return None
    errors = np.array([np.average((rows - each.at(columns)) ** 2, weights=weights**2) for each in curves])
    errors += (period / 1000) ** 2
    radii = np.array([each.radius for each in curves])
    belief = (errors.min() / errors) ** (_INDEPENDENT_PICKS / 2) * np.exp(-radii / (_USUAL_RADIUS * depth))
    return solve(float(np.average(radii, weights=belief)))
