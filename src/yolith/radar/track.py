"""Converts between a line's trace numbers and positions on the Earth."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yolith.errors import YolithError

type Fix = tuple[float, float, float]  # the trace, from 0; latitude; longitude

_EQUATOR_M, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669438  # WGS 84's
_LEGS = 20  # a line is measured in this many straight legs, so that the jitter of its fixes adds little to its length
_UNEVEN_SHARE, _UNEVEN_M = 0.02, 0.5


@dataclass(frozen=True, eq=False)
class Track:
    traces: NDArray[np.float64]  # rising
    latitudes: NDArray[np.float64]  # in degrees, on WGS 84
    longitudes: NDArray[np.float64]  # with no jump at 180

    @staticmethod
    def of(fixes: Iterable[Fix]) -> "Track | None":
        """Leaves out impossible coordinates, and (0, 0), which a receiver gives when it has no fix.

        If a trace has several fixes, the last is kept.
        """
        valid = {fix[0]: fix for fix in fixes if abs(fix[1]) <= 90 and abs(fix[2]) <= 180 and (fix[1] or fix[2])}
        if not valid:
            return None
        traces, latitudes, longitudes = np.array(sorted(valid.values()), np.float64).T.copy()
        return Track(traces, latitudes, np.unwrap(longitudes, period=360))

    def at(self, trace: float) -> tuple[float, float] | None:
        """A trace's latitude and longitude.

        Beyond the first or last fix, it extrapolates by at most the gap to the next fix.
        """
        if len(self.traces) == 1:
            return self._between(0, 0, 0) if trace == self.traces[0] else None
        after = min(max(int(np.searchsorted(self.traces, trace)), 1), len(self.traces) - 1)
        share = (trace - self.traces[after - 1]) / (self.traces[after] - self.traces[after - 1])
        return self._between(after - 1, after, share) if -1 <= share <= 2 else None

    def path(self, count: int) -> list[tuple[float, float]]:
        """Latitudes and longitudes along a line of `count` traces, as far as they are known."""
        traces = sorted({0, *self.traces[(self.traces > 0) & (self.traces < count)].tolist(), count - 1})
        return list(filter(None, map(self.at, traces)))

    @property
    def traces_per_m(self) -> float | None:
        """None unless the pace was steady, which it takes at least three fixes to show."""
        metres = to_metres(self.latitudes, self.longitudes, (self.latitudes[0], self.longitudes[0]))
        return even_spacing(metres, self.traces) if len(self.traces) > 2 else None

    def _between(self, first: int, second: int, share: float) -> tuple[float, float]:
        latitude, longitude = (
            float(each[first] + share * (each[second] - each[first])) for each in (self.latitudes, self.longitudes)
        )
        return latitude, _wrapped(longitude)


def projected_track(traces: ArrayLike, points: NDArray[np.float64], crs: str) -> Track | None:
    """`points` are eastings and northings in the system `crs`, such as EPSG:32613."""
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        longitudes, latitudes = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(*points.T)
    except ProjError as error:
        raise YolithError(f"--crs {crs} is not a known coordinate system, such as EPSG:32613") from error
    if not np.isfinite([latitudes, longitudes]).all():
        raise YolithError(f"its coordinates lie outside --crs {crs}")
    return Track.of(zip(np.asarray(traces), latitudes, longitudes, strict=True))


def to_metres(latitudes: ArrayLike, longitudes: ArrayLike, origin: tuple[float, float]) -> NDArray[np.float64]:
    """Each point's metres east and north of a nearby origin, as [point, 2]."""
    angle = np.radians(origin[0])
    squash = 1 - _ECCENTRICITY_SQUARED * np.sin(angle) ** 2
    east = np.radians(_wrapped(np.asarray(longitudes) - origin[1])) * np.cos(angle) / squash**0.5
    north = np.radians(np.asarray(latitudes) - origin[0]) * (1 - _ECCENTRICITY_SQUARED) / squash**1.5
    return np.asarray(_EQUATOR_M * np.stack([east, north], axis=-1))


def path_lengths(points: NDArray[Any]) -> NDArray[np.float64]:
    """The distance along a path from its first point to each of its points."""
    return np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])


def even_spacing(metres: NDArray[Any], traces: NDArray[Any] | None = None) -> float | None:
    """The traces in a metre, if they are spread evenly along these points."""
    picked = np.unique(np.linspace(0, len(metres) - 1, _LEGS + 1).round().astype(int))
    along = path_lengths(metres[picked])
    counts = picked if traces is None else traces[picked] - traces[0]
    if not along[-1] > 0:
        return None
    spacing = float(counts[-1] / along[-1])
    return spacing if abs(along - counts / spacing).max() <= min(_UNEVEN_SHARE * along[-1], _UNEVEN_M) else None


def _wrapped(degrees: Any) -> Any:
    return (degrees + 180) % 360 - 180
