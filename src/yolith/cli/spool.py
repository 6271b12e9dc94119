"""Keeps a run's results on disk until it ends, since a camera may run for days."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from yolith.errors import YolithError

_PIECE = 1 << 20


class Spool:
    """Lines of text for the file `path`. They wait in a nameless file on the same disk, as /tmp may be in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._lines = self._bytes = 0  # of the whole lines; an interrupt may leave part of another after them
        self._failure: OSError | None = None

    def add(self, parts: Iterable[str]) -> None:
        """One line. A failure stops nothing now, and is reported when the lines are read."""
        if self._failure:
            return
        try:
            self._file = self._file or self._create()
            self._file.writelines(part.encode() for part in parts)
            self._file.write(b"\n")
            self._lines, self._bytes = self._lines + 1, self._file.tell()
        except OSError as error:
            self._failure = error

    def lines(self) -> Iterator[bytes]:
        if file := self._rewound():
            yield from islice(file, self._lines)

    def joined(self, separator: bytes) -> Iterator[bytes]:
        """The lines with this between them, in pieces, since one line may be too long to hold."""
        if file := self._rewound():
            while piece := file.read(min(_PIECE, max(self._bytes - 1, 0) - file.tell())):
                yield piece.replace(b"\n", separator)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # what could not be flushed is no longer wanted
                self._file.close()

    def _create(self) -> BinaryIO:
        special = self.path.exists() and not self.path.is_file()  # such as /dev/stdout
        folder = None if special else next(each for each in self.path.resolve().parents if each.exists())
        return tempfile.TemporaryFile(dir=folder, prefix=".yolith-")

    def _rewound(self) -> BinaryIO | None:
        if self._failure:
            raise YolithError(f"{self.path}: cannot be written ({self._failure.strerror})")
        if self._file:
            self._file.seek(0)
        return self._file
