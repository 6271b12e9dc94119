"""Marks the files whose names a command chooses, so that it replaces only those that it wrote itself.

A mark is a comment near the end of the file. It names the command, and holds a CRC-32 of all that comes before it, so
a file that has been edited since counts as the user's.
"""

import os
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from yolith.errors import YolithError
from yolith.files import writing

_TAIL = 128  # bytes at the end of a file that hold its mark
_PIECE = 1 << 20
_MARK = re.compile(rb"made by yolith ([a-z]+), ([0-9a-f]{8})")
_ENDING_BYTES = {".png": 12, ".jpg": 2, ".jpeg": 2}  # the IEND chunk and the EOI marker, which must stay last


def write_marked(path: Path, contents: BinaryIO, command: str) -> None:
    """Writes a PNG, JPEG, MP4 or HTML file, as the suffix of `path` says."""
    suffix = path.suffix.lower()
    size = contents.seek(0, os.SEEK_END) - _ENDING_BYTES.get(suffix, 0)
    template = f"made by yolith {command}, %08x".encode()
    opening = _comment(suffix, template % 0).partition(template % 0)[0]
    with writing(path) as file:
        checksum = zlib.crc32(opening, _read_start(contents, size, file))
        file.write(_comment(suffix, template % checksum) + contents.read())


def check_replaceable(paths: Iterable[Path], command: str) -> None:
    """Refuses if any of these holds something that the command did not write."""
    foreign = [path for path in paths if path.is_file() and not _is_marked(path, command)]
    if foreign:
        others = f" (as would {len(foreign) - 1:,} more)" * (len(foreign) > 1)
        raise YolithError(
            f"{foreign[0]}: would be overwritten{others}, and is not marked as an unedited output of "
            f"`yolith {command}`; choose another folder, or remove it"
        )


def _comment(suffix: str, text: bytes) -> bytes:
    if suffix == ".png":
        chunk = b"tEXtComment\0" + text
        return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    if suffix in (".jpg", ".jpeg"):
        return struct.pack(">HH", 0xFFFE, 2 + len(text)) + text
    if suffix == ".mp4":
        return struct.pack(">I4s", 8 + len(text), b"free") + text
    return b"<!-- %b -->\n" % text


def _is_marked(path: Path, command: str) -> bool:
    try:
        with path.open("rb") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
            tail = file.read()
            if not (mark := _MARK.search(tail)) or mark[1].decode() != command:
                return False
            suffix = path.suffix.lower()
            following = len(_comment(suffix, mark[0]).partition(mark[0])[2]) + _ENDING_BYTES.get(suffix, 0)
            return len(tail) - mark.end() == following and _read_start(file, start + mark.start()) == int(mark[2], 16)
    except OSError:
        return False


def _read_start(file: BinaryIO, size: int, copy: BinaryIO | None = None) -> int:
    """The CRC-32 of a file's first `size` bytes, which are also written to `copy`."""
    checksum = file.seek(0)
    while piece := file.read(min(_PIECE, size - file.tell())):
        checksum = zlib.crc32(piece, checksum)
        if copy:
            copy.write(piece)
    return checksum
