"""Reads and writes a target as a TOML file, whose stem is the target's name.

The keys are the fields of `Target`, `Engine` and `Memory`, so renaming a field changes the format. A key whose field
has a default may be left out.
"""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from yolith.errors import YolithError, blaming
from yolith.hardware.target_rules import CORE_KEYS, ENGINE_KEYS, MEMORY_KEYS, Key, problems
from yolith.hardware.targets import TARGETS, Engine, Memory, Target

VERSION = 1
SUFFIX = ".toml"
_KINDS = {int: "a whole number", bool: "true or false", str: "text in quotes"}


def target(name: str | Path) -> Target:
    """A built-in target, or the one in a .toml file."""
    if Path(name).suffix.lower() == SUFFIX:
        return read(Path(name))
    if str(name) not in TARGETS:
        raise YolithError(f"unknown target {str(name)!r}; the targets are {', '.join(TARGETS)}, or a .toml file")
    return TARGETS[str(name)]


def read(path: Path) -> Target:
    with blaming(path, "not a target file"):
        try:
            return parse(path.stem, path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise YolithError("not UTF-8 text; save it as UTF-8") from None


def parse(name: str, contents: str) -> Target:
    """Raises one error, with a line for each fault."""
    try:
        core = tomllib.loads(contents)
    except tomllib.TOMLDecodeError as error:
        raise YolithError(f"not TOML: {error}") from None
    _check_version(core.pop("version", None))
    engines, memory = core.pop("engines", None), core.pop("memory", None)
    faults = [*_form("", core, Target, {"part": str} | _types(CORE_KEYS))]
    if isinstance(engines, list) and all(isinstance(each, dict) for each in engines):
        for index, engine in enumerate(engines):
            faults += _form(f"engines[{index}].", engine, Engine, _types(ENGINE_KEYS))
    else:
        faults.append("each engine needs a table that starts with [[engines]]")
    if isinstance(memory, dict):
        faults += _form("memory.", memory, Memory, _types(MEMORY_KEYS))
    else:
        faults.append("the memory needs a table that starts with [memory]")
    _refuse(faults)
    target = Target(name, engines=tuple(Engine(**each) for each in engines), memory=Memory(**memory), **core)
    _refuse(problems(target))
    return target


def text(target: Target) -> str:
    lines = [
        "# A Yolith target. Give this file's path wherever a target is named; docs/targets.md explains it.",
        f"version = {VERSION}",
        *([f"part = {json.dumps(target.part)}"] if target.part else []),
        *_lines(target, CORE_KEYS),
    ]
    for engine in target.engines:
        lines += ["", "[[engines]]", *_lines(engine, ENGINE_KEYS)]
    return "\n".join([*lines, "", "[memory]", *_lines(target.memory, MEMORY_KEYS), ""])


def _lines(owner: object, keys: Mapping[str, Key]) -> Iterator[str]:
    for name, key in keys.items():
        yield f"{f'{name} = {json.dumps(getattr(owner, name))}':22}  # {key.meaning}"


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise YolithError(
            f"a target file starts with `version = {VERSION}`; "
            "`yolith size --target z7020 -o FILE.toml` writes one to edit"
        )
    if version > VERSION:
        raise YolithError(f"target format version {version}; this Yolith reads up to {VERSION}, so upgrade it")


def _types(keys: Mapping[str, Key]) -> dict[str, type]:
    return {name: type(key.values[0]) for name, key in keys.items()}


def _form(prefix: str, table: Mapping[str, Any], kind: type, types: Mapping[str, type]) -> Iterator[str]:
    """A message for each key of a table that is unknown, of the wrong type or missing."""
    absent = [name for name in types if name not in table]
    for name, value in table.items():
        if name not in types:
            if meant := get_close_matches(name.lower(), absent, 1):
                absent.remove(meant[0])
            hint = f"did you mean {meant[0]}?" if meant else f"the keys here are {', '.join(types)}"
            yield f"unknown key {prefix + name!r}; {hint}"
        elif type(value) is not types[name]:
            yield f"{prefix}{name} is {json.dumps(value, default=str)}; it must be {_KINDS[types[name]]}"
    yield from (
        f"{prefix}{each.name} is missing" for each in fields(kind) if each.name in absent and each.default is MISSING
    )


def _refuse(faults: list[str]) -> None:
    if faults:
        raise YolithError("\n  ".join([f"{len(faults)} faults:"] * (len(faults) > 1) + faults))
