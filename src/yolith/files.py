"""Finds input files, and writes output files whole or not at all."""

import errno
import os
import secrets
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from yolith.errors import YolithError
from yolith.notices import warn

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def find_files(folder: Path, suffixes: Sequence[str], kind: str, others: list[Path] | None = None) -> list[Path]:
    """The files of a kind in a folder and its subfolders, in order. The rest, unless hidden, are added to `others`."""
    if not folder.is_dir():
        raise YolithError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    paths = sorted(_walk(folder))
    found = [path for path in paths if path.suffix.lower() in suffixes]
    if not found:
        held = f"; it holds others, such as {paths[0].relative_to(folder)}" if paths else ""
        raise YolithError(f"{folder}: no {kind} in this folder (looked for {', '.join(suffixes)}){held}")
    if others is not None:
        others += (path for path in paths if path.suffix.lower() not in suffixes)
    return found


def _walk(top: Path) -> Iterator[Path]:
    """Links are followed, but last, so that each folder is read once and by its own name if it has one here."""
    waiting, seen = deque([top]), set()
    while waiting:
        folder = waiting.popleft()
        place = _place(folder)
        leads_up = folder != top and any(_place(each).is_relative_to(place) for each in (top, folder.parent))
        if place in seen or leads_up:
            continue
        seen.add(place)
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as error:
            warn(f"{folder}: passed over ({error.strerror})")
            continue
        for path in paths:
            if not os.path.isdir(path):  # noqa: PTH112 (Path's raises for a link into a forbidden folder)
                yield path
            elif path.is_symlink():
                waiting.append(path)
            else:
                waiting.appendleft(path)


def _place(path: Path) -> Path:
    """As `resolve`, which fails on a loop of links."""
    return Path(os.path.realpath(path))


def _identity(path: Path) -> Path | tuple[int, int]:
    """The same for every name of a file, even on a disk that ignores case or is mounted twice."""
    try:
        status = path.stat()
    except OSError:
        return _place(path)
    return (status.st_dev, status.st_ino) if status.st_ino else _place(path)


def check_destinations(outputs: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuses, before any long work, an output file that cannot be written, or would replace an input or an output."""
    protected = set(map(_identity, inputs))
    taken: dict[Path, Path] = {}
    for path in filter(None, outputs):
        place = _place(path)
        if path.is_dir() or place.is_dir():
            raise YolithError(f"{path}: a folder; give the name of a file")
        if _identity(path) in protected:
            raise YolithError(f"{path}: this is an input, and would be overwritten; choose another output")
        if path.exists() and not path.is_file():  # such as a terminal, which loses nothing
            continue
        if place in taken:
            raise YolithError(f"{path}: the same file as the output {taken[place]}; outputs need a file each")
        taken[place] = path
        folder = next(parent for parent in place.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise YolithError(f"{path}: cannot be written, since {folder} is not a writable folder")
    folders = {folder for parent in {place.parent for place in taken} for folder in (parent, *parent.parents)}
    if clash := next((path for place, path in taken.items() if place in folders), None):
        raise YolithError(f"{clash}: another output needs this to be a folder; outputs need a file each")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error. Missing folders are made.

    If it replaces a file, it has that file's owner and mode from before its first byte.
    """
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            with path.open("wb") as file:
                yield file
            return
        final = _place(path)
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".yolith-{secrets.token_hex(8)}.partial")
        try:
            with _create_like(partial, final) as file:
                yield file
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise YolithError(f"{path}: cannot be written ({error.strerror})") from error


def _create_like(path: Path, earlier: Path) -> BinaryIO:
    if not earlier.exists():
        return path.open("xb")
    old = earlier.stat()
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    for owner in (-1, old.st_gid), (old.st_uid, -1):
        with suppress(OSError):  # only root may give a file away
            os.fchown(file, *owner)
    with suppress(OSError):  # a disk such as a camera's card keeps no modes
        # If the group could not be kept, the new one must not inherit its rights.
        os.fchmod(file, old.st_mode & (0o777 if os.fstat(file).st_gid == old.st_gid else 0o707))
    return os.fdopen(file, "wb")


def write_file(path: Path, contents: bytes) -> None:
    with writing(path) as file:
        file.write(contents)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. Running out of room within the block is blamed on it, and not on the file in hand."""
    try:
        with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
            yield Path(folder)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise YolithError(no_scratch_room()) from error


def no_scratch_room() -> str:
    return f"{tempfile.gettempdir()}: the temporary folder is full; make room there, or set TMPDIR to another"
