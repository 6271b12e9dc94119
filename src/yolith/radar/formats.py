"""The formats of raw radar files. A reader only translates its file into a `Profile`."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from yolith.errors import YolithError, blaming
from yolith.radar.companions import beside
from yolith.radar.dt1 import read_dt1
from yolith.radar.dzt import read_dzt
from yolith.radar.gps import read_track
from yolith.radar.mala import read_mala
from yolith.radar.profile import Profile

MAX_FILE_BYTES = 2 << 30
_SEGY, _GPRMAX = (".sgy", ".segy"), (".out", ".h5")
_OWN_READERS = {".dzt": read_dzt, ".dt1": read_dt1, ".rd3": read_mala, ".rd7": read_mala}
SUFFIXES = (*_OWN_READERS, *_SEGY, *_GPRMAX)
_NOTES = {".dzt": (".dzx",), ".dt1": (".hd",), ".rd3": (".rad",), ".rd7": (".rad",)}
_GPS_LOGS = {".dzt": (".dzg",), ".dt1": (".gps", ".gp2", ".xyz"), ".rd3": (".cor",), ".rd7": (".cor",)}
_HDF5 = b"\x89HDF"


def is_radar_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def is_stray(path: Path) -> bool:
    """Whether a file has one of gprMax's suffixes but is not a B-scan, so that a search of a folder should skip it.

    Other programs use the same suffixes, and gprMax itself leaves a file for each trace beside the merged one.
    """
    if path.suffix.lower() not in _GPRMAX:
        return False
    try:
        with path.open("rb") as file:
            if file.read(len(_HDF5)) != _HDF5:
                return True
    except OSError:
        return False
    if not find_spec("h5py"):
        return True
    from yolith.radar.gprmax import is_something_else

    return is_something_else(path)


def companions(path: Path) -> Iterator[Path]:
    """The header files and GPS logs that belong to a radar file."""
    kind = path.suffix.lower()
    yield from filter(None, (beside(path, suffix) for suffix in _NOTES.get(kind, ()) + _GPS_LOGS.get(kind, ())))
    if log := _gps_log(path):
        yield log


def read_profile(path: Path, channel: int | None = None, crs: str | None = None) -> Profile:
    """Reads one channel, counted from 1. `crs` names the coordinate system of any eastings and northings."""
    with blaming(path, "a damaged radar file"):
        if not is_radar_file(path):
            raise YolithError(f"not a radar file that Yolith reads; those end in {', '.join(SUFFIXES)}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise YolithError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GB for a radar file")
        try:
            profile = _read(path, channel, crs).checked()
            track = read_track(log, profile.samples.shape[1], crs) if (log := _gps_log(path)) else profile.track
        except ModuleNotFoundError as error:
            raise YolithError(f'needs {error.name}; in a clone of Yolith, run: pip install ".[radar]"') from error
        return replace(
            profile, track=track, traces_per_m=profile.traces_per_m or (track.traces_per_m if track else None)
        )


def _read(path: Path, channel: int | None, crs: str | None) -> Profile:
    """A format's library is imported only here, so that users who have no such files need not install it."""
    if path.suffix.lower() in _SEGY:
        from yolith.radar.segy import read_segy

        return read_segy(path, channel, crs)
    if path.suffix.lower() in _GPRMAX:
        from yolith.radar.gprmax import read_gprmax

        return read_gprmax(path, channel)
    return _OWN_READERS[path.suffix.lower()](path, channel)


def _gps_log(path: Path) -> Path | None:
    """The line's GPS log. A file called GPS.xyz names no line, so it is used only if its folder has just one .DT1."""
    own = beside(path, *_GPS_LOGS.get(path.suffix.lower(), ()))
    if own or path.suffix.lower() != ".dt1" or not (log := beside(path.with_name("GPS"), ".xyz")):
        return own
    return log if len(list(path.parent.glob("[!.]*.dt1", case_sensitive=False))) == 1 else None
