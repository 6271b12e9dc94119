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
    """Holds lines of text for the output file `path`.

    They are kept in an unnamed file on the same disk as `path`, because /tmp may be in memory.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._lines = self._bytes = 0  # these count complete lines; Ctrl-C may leave part of another after them
        self._failure: OSError | None = None

    def add(self, parts: Iterable[str]) -> None:
        """Adds one line, made of these parts. A failure to write is not raised until the lines are read."""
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
        """Yields the lines with `separator` between them.

        It yields pieces, since one line may be too long for memory.
        """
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
