"""Reads the keys of a TOML table one by one, so that every complaint names its key."""

import difflib
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAliasType, get_args

from yolith.errors import YolithError

_LARGEST = 1e6


class Keys:
    def __init__(self, table: Mapping[str, Any], known: str, prefix: str = "") -> None:
        """`known` lists the keys that the table may have, with spaces between them."""
        self._table, self._prefix = table, prefix
        for key in table:
            if key not in known.split():
                close = difflib.get_close_matches(key, known.split(), 1)
                hint = f"did you mean {prefix}{close[0]}?" if close else f"the keys here are {', '.join(known.split())}"
                raise YolithError(f"no key is called {prefix}{key}; {hint}")

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def get(self, key: str, default: Any = None) -> Any:
        return self._table.get(key, default)

    def error(self, key: str, complaint: str) -> YolithError:
        return YolithError(f"{self._prefix}{key} {complaint}")

    def wrong(self, key: str, expected: str) -> YolithError:
        found = f"not {self._table[key]!r}" if key in self else "and is missing"
        return self.error(key, f"must be {expected}, {found}")

    def table(self, key: str, known: str) -> "Keys":
        if not isinstance(self.get(key, {}), dict):
            raise self.wrong(key, "a table")
        return Keys(self.get(key, {}), known, f"{self._prefix}{key}.")

    def choice(self, key: str, options: Sequence[str] | TypeAliasType) -> Any:
        """The first option is the default."""
        names = get_args(options.__value__) if isinstance(options, TypeAliasType) else options
        if self.get(key, names[0]) not in names:
            raise self.wrong(key, "one of " + ", ".join(f'"{each}"' for each in names))
        return self.get(key, names[0])

    def flag(self, key: str, default: bool = False) -> bool:
        if not isinstance(value := self.get(key, default), bool):
            raise self.wrong(key, "true or false")
        return value

    def text(self, key: str, default: str = "") -> str:
        if not isinstance(value := self.get(key, default), str):
            raise self.wrong(key, "text in quotes")
        return value

    def number(self, key: str, default: float) -> float:
        if not is_number(value := self.get(key, default)):
            raise self.wrong(key, "a number of at most a million")
        return float(value)

    def whole(self, key: str, default: int, least: int = 1, most: int = 65535) -> int:
        if key in self and not is_whole(self.get(key), least, most):
            raise self.wrong(key, f"a whole number from {least} to {most}")
        return int(self.get(key, default))


def is_number(value: Any, above: float = -math.inf) -> bool:
    return type(value) in (int, float) and abs(value) <= _LARGEST and value > above


def is_whole(value: Any, least: int = 1, most: int = 65535) -> bool:
    return type(value) is int and least <= value <= most
