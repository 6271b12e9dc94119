"""Class names from a text file, one a line."""

from pathlib import Path

from yolith.errors import YolithError


def read_names(path: Path, classes: int) -> tuple[str, ...]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise YolithError(f"{path}: not text in UTF-8; save it so, with one class name a line") from error
    names = tuple(filter(None, map(str.strip, lines)))
    if len(names) != classes:
        hint = "; ImageNet's models differ in whether the first is `background`" * (
            {len(names), classes} == {1000, 1001}
        )
        raise YolithError(f"{path}: holds {len(names)} names, one a line, and the model has {classes} classes{hint}")
    return names
