"""The files that a command is given, and the names of the pictures that it writes for them."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from yolith.files import find_files

DZT_SUFFIX = ".dzt"


def find_sources(given: Sequence[Path], suffixes: Sequence[str]) -> list[Path]:
    """Files as they are given. A folder stands for its files with these suffixes."""
    kind = "radar files" if suffixes == (DZT_SUFFIX,) else "images"
    return [found for path in given for found in (find_files(path, suffixes, kind) if path.is_dir() else [path])]


def picture_paths(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Each keeps its source's name, with a number where two would clash. A video becomes an MP4, and what else
    is not a JPEG, a PNG."""
    from yolith.vision.video import is_video

    pictures: dict[Path, Path] = {}
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        suffix = path.suffix if path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".png"
        suffix = ".mp4" if is_video(path) else suffix
        names = (f"{path.stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        pictures[path] = folder / name
    return pictures
