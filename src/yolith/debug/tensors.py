"""Saves the maps that `freeze` compared."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from yolith.debug.freeze import Row
from yolith.files import writing

NAME_LENGTH = 100


def save_tensors(rows: Iterable[Row], folder: Path) -> None:
    """A layer's name may hold any character, so each file gets a safe form of it, and a number that keeps it unique."""
    for row in rows:
        stem = f"{row.number:03}-{re.sub(r'[^A-Za-z0-9_.-]', '_', row.name)[:NAME_LENGTH]}"
        maps: dict[str, np.ndarray] = {"hardware": row.check.hardware, "reference": row.check.reference}
        maps = maps | {"float": row.float_map} if row.measured else maps
        for kind, values in maps.items():
            with writing(folder / f"{stem}.{kind}.npy") as file:
                np.save(file, values)
