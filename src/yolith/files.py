"""Writes output files whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from yolith.errors import YolithError


def check_destinations(outputs: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuses, before any long work, an output file that cannot be written or that would replace an input."""
    protected = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.is_dir():
            raise YolithError(f"{path}: a folder; give the name of a file")
        if path.resolve() in protected:
            raise YolithError(f"{path}: this is an input, and would be overwritten; choose another output")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not path.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise YolithError(f"{path}: cannot be written, since {folder} is not a writable folder")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error. Missing folders are made."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            with path.open("wb") as file:
                yield file
            return
        final = path.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".yolith-{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                yield file
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise YolithError(f"{path}: cannot be written ({error.strerror})") from error


def write_file(path: Path, contents: bytes) -> None:
    with writing(path) as file:
        file.write(contents)
