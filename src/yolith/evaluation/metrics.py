"""Scores boxes against the truth, with Ultralytics' own matching and average precision."""

import os
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from yolith.vision.boxes import Boxes, Floats, overlap

# On import, Ultralytics probes the network, and greets a new user on stdout.
os.environ.setdefault("YOLO_OFFLINE", "true")
with redirect_stdout(sys.stderr):
    from ultralytics.engine.validator import BaseValidator
    from ultralytics.utils.metrics import ap_per_class

# All that `match_predictions` needs of a validator, whose constructor would create a folder for a run.
_VALIDATOR: Any = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))


@dataclass(frozen=True)
class Scores:
    """In percent. Precision and recall are at the score where the classes' mean F1 is best."""

    precision: float
    recall: float
    map50: float
    map50_95: float


class Tally:
    """Collects one image after another."""

    def __init__(self) -> None:
        self._images: list[tuple[NDArray[np.bool_], Floats, NDArray[np.intp], NDArray[np.intp]]] = []

    def add(self, found: Boxes, true_corners: Floats, true_class_ids: NDArray[np.intp]) -> None:
        correct = np.zeros((len(found.scores), len(_VALIDATOR.iouv)), bool)
        if len(found.scores) and len(true_class_ids):
            overlaps = overlap(true_corners[:, None], found.corners[None])
            arguments = (torch.tensor(values) for values in (found.class_ids, true_class_ids, overlaps))
            correct = BaseValidator.match_predictions(_VALIDATOR, *arguments).numpy()  # type: ignore[arg-type]
        self._images.append((correct, found.scores, found.class_ids, true_class_ids))

    def by_class(self, pooled: bool = False) -> dict[int, Scores]:
        """For each class that the truth holds. Pooled, all count as class 0, though a match needed the same class."""
        correct, scores, class_ids, true_class_ids = (np.concatenate(part) for part in zip(*self._images, strict=True))
        if not len(true_class_ids):
            return {}
        if pooled:
            class_ids, true_class_ids = np.zeros_like(class_ids), np.zeros_like(true_class_ids)
        _, _, precision, recall, _, ap, classes, *_ = ap_per_class(correct, scores, class_ids, true_class_ids)
        table = 100 * np.stack([precision, recall, ap[:, 0], ap.mean(axis=1)], axis=1)
        return {class_id: Scores(*row) for class_id, row in zip(classes.tolist(), table.tolist(), strict=True)}
