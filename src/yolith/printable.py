"""Keeps the names that users choose, of files, classes and layers, from acting on a terminal or a spreadsheet."""

import re
from typing import Any, TextIO

# Control codes but for tabs and line ends, and the marks that reorder or break a line.
_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
# A spreadsheet that splits at semicolons or tabs does not see our quotes, so a cell may also start after any of these.
_FORMULA = re.compile(r"""^(?=[\t\r])|(?:^|(?<=[;|\t\r\n]))(?=[\s"]*[-=+@])""")


def one_line(text: str) -> str:
    """With every control code written as an escape, such as \\x1b."""
    return _escaped(text, "\t\r\n")


def lines(text: str) -> str:
    """The same for text that has lines of its own."""
    return _escaped(text, "\r")


def csv_cell(text: str) -> str:
    """An apostrophe stops a spreadsheet from running what follows as a formula."""
    return _FORMULA.sub("'", _escaped(text, ""))


def _escaped(text: str, also: str) -> str:
    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"

    return re.sub(f"[{_CONTROLS}{also}]", escape, text)


class PrintableStream:
    """Stands in for standard output, so that no command can print a name's control codes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(lines(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
