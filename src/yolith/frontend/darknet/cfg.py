"""Reads a Darknet .cfg file into its sections."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from yolith.errors import UnsupportedModel, YolithError

_SYNONYMS = {"network": "net", "conv": "convolutional", "max": "maxpool", "avg": "avgpool"}
_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Section:
    kind: str
    line: int
    options: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"[{self.kind}] at line {self.line}"

    def numbers[T](self, key: str, kind: Callable[[str], T], default: list[T] | None = None) -> list[T]:
        if key not in self.options and default is not None:
            return default
        text = self.options.get(key, "").rstrip(",")
        if not text:
            raise YolithError(f"{self}: {key} is missing")
        try:
            return [kind(part) for part in text.split(",")]
        except ValueError as error:
            raise YolithError(f"{self}: {key}={text} is not a{' whole' * (kind is int)} number") from error

    def integer(self, key: str, default: int | None = None, least: int = 1) -> int:
        value = self.numbers(key, int, None if default is None else [default])[0]
        if value < least:
            raise YolithError(f"{self}: {key}={value}; it must be {least} or more")
        return value

    def flag(self, key: str) -> bool:
        return self.integer(key, 0, least=0) != 0

    def require(self, **usual: float) -> None:
        """Refuses options that would change the result, unless they have their usual values."""
        for key, value in usual.items():
            if self.numbers(key, float, [value]) != [value]:
                raise UnsupportedModel(f"{self}: {key}={self.options[key]}; only {value} is supported")


def read_cfg(path: Path) -> list[Section]:
    """The first is [net]. As in Darknet, spaces mean nothing, and the first of two values for one option counts."""
    if path.stat().st_size > _MAX_BYTES:
        raise YolithError("not a Darknet cfg: it is far too large")
    sections: list[Section] = []
    # Only comments hold anything but ASCII, and they come in every encoding.
    for number, text in enumerate(path.read_text("utf-8-sig", errors="replace").split("\n"), 1):
        line = re.sub(r"[#;].*|\s", "", text)
        if header := re.fullmatch(r"\[(\w+)\]", line):
            sections.append(Section(_SYNONYMS.get(header[1], header[1]), number))
        elif line and not sections:
            break
        elif "=" in line:
            sections[-1].options.setdefault(*line.split("=", 1))
        elif line:
            raise YolithError(f"line {number} is neither a [section] nor an option=value: {text.strip()[:40]!r}")
    if not sections or sections[0].kind != "net":
        raise YolithError("not a Darknet cfg, which is text in ASCII or UTF-8 that starts with [net]")
    return sections
