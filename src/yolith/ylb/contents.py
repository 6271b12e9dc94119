"""Gathers the parts of a .ylb file that follow its header."""

import re

import numpy as np

from yolith.errors import YolithError
from yolith.hardware import layout
from yolith.ylb import format


class Contents:
    """Each method appends a part, and gives its place: its offset from the start of the file."""

    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, part: bytes) -> int:
        place = format.shape(format.Preamble).size + format.shape(format.Header).size + len(self.data)
        self.data += part.ljust(layout.align(len(part), 4), b"\0")
        return place

    def floats(self, values: object) -> int:
        return self.add(np.asarray(values, "<f4").tobytes())

    def words(self, values: object) -> int:
        return self.add(np.asarray(values, "<u4").tobytes())

    def text(self, text: str) -> int:
        """A name that came from a file's name keeps its bytes, even those that are not UTF-8."""
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", text):
            raise YolithError(f"the name {text!r} holds a character that C cannot take; compile with another name")
        return self.add(text.encode(errors="surrogateescape") + b"\0")
