"""Scores what was found against the truth, with Ultralytics' own overlaps, matching and average precision."""

import os
import sys
from collections.abc import Sequence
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
    from ultralytics.data.utils import polygons2masks_overlap
    from ultralytics.engine.validator import BaseValidator
    from ultralytics.utils.metrics import OKS_SIGMA, ClassifyMetrics, ap_per_class, kpt_iou, mask_iou
    from ultralytics.utils.ops import resample_segments

# All that `match_predictions` needs of a validator, whose constructor would create a folder for a run.
_VALIDATOR: Any = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))
_OUTLINE_POINTS = 1000  # to which Ultralytics resamples a label's polygon
_OBJECT_SHARE = 0.53  # the share of its box that an object with keypoints is taken to cover


@dataclass(frozen=True)
class Scores:
    """In percent. Precision and recall are at the score where the classes' mean F1 is best."""

    precision: float
    recall: float
    map50: float
    map50_95: float


@dataclass(frozen=True)
class Ranks:
    """In percent: how often the true class is the best, and among the best five."""

    top1: float
    top5: float

    @staticmethod
    def of(true_class_ids: NDArray[np.intp], best_five: NDArray[np.intp]) -> "Ranks":
        metrics = ClassifyMetrics()
        metrics.process([torch.tensor(true_class_ids)], [torch.tensor(best_five)])
        return Ranks(100 * metrics.top1, 100 * metrics.top5)


class Tally:
    """Matches each image's detections to its labels, and collects the matches for the average precision."""

    def __init__(self) -> None:
        self._images: list[tuple[NDArray[np.bool_], Floats, NDArray[np.intp], NDArray[np.intp]]] = []

    def add(self, found: Boxes, true_corners: Floats, true_class_ids: NDArray[np.intp]) -> None:
        self.add_similarity(found, overlap(true_corners[:, None], found.corners[None]), true_class_ids)

    def add_similarity(self, found: Boxes, overlaps: Floats, true_class_ids: NDArray[np.intp]) -> None:
        """`overlaps` is [true object, found object]."""
        correct = np.zeros((len(found.scores), len(_VALIDATOR.iouv)), bool)
        if len(found.scores) and len(true_class_ids):
            arguments = (torch.tensor(values) for values in (found.class_ids, true_class_ids, overlaps))
            correct = BaseValidator.match_predictions(_VALIDATOR, *arguments).numpy()  # type: ignore[arg-type]
        self._images.append((correct, found.scores, found.class_ids, true_class_ids))

    def by_class(self, pooled: bool = False) -> dict[int, Scores]:
        """The scores of each class that has a label.

        With `pooled`, all classes are scored together as class 0, though a match still needs the same class.
        """
        correct, scores, class_ids, true_class_ids = (np.concatenate(part) for part in zip(*self._images, strict=True))
        if not len(true_class_ids):
            return {}
        if pooled:
            class_ids, true_class_ids = np.zeros_like(class_ids), np.zeros_like(true_class_ids)
        _, _, precision, recall, _, ap, classes, *_ = ap_per_class(correct, scores, class_ids, true_class_ids)
        table = 100 * np.stack([precision, recall, ap[:, 0], ap.mean(axis=1)], axis=1)
        return {class_id: Scores(*row) for class_id, row in zip(classes.tolist(), table.tolist(), strict=True)}


def true_masks(polygons: Sequence[Floats], size: tuple[int, int], stride: int) -> list[NDArray[np.bool_]]:
    """Draws the labels' masks for an input of `size`, scaled down by `stride`.

    A pixel that several masks cover belongs to the smallest.
    """
    if not polygons:
        return []
    resampled = resample_segments(list(polygons), max(_OUTLINE_POINTS, *(len(each) + 1 for each in polygons)))
    numbers, order = polygons2masks_overlap(size, resampled, stride)
    return [numbers == rank + 1 for rank in np.argsort(order)]


def mask_overlap(truth: Sequence[NDArray[np.bool_]], found: Sequence[NDArray[np.bool_]]) -> Floats:
    if not truth or not found:
        return np.zeros((len(truth), len(found)), np.float32)
    first, second = (torch.tensor(np.array(each)).flatten(1).float() for each in (truth, found))
    return mask_iou(first, second).numpy()


def keypoint_similarity(true_corners: Floats, truth: Floats, found: Floats, sigmas: Sequence[float]) -> Floats:
    """The object keypoint similarity (OKS). Without `sigmas`, 17 keypoints get COCO's, and others get equal ones."""
    count = truth.shape[1]
    sigmas = sigmas or (OKS_SIGMA.tolist() if count == len(OKS_SIGMA) else [1 / count] * count)
    areas = _OBJECT_SHARE * (true_corners[:, 2:] - true_corners[:, :2]).prod(axis=1)
    return kpt_iou(torch.tensor(truth), torch.tensor(found), torch.tensor(areas), list(sigmas)).numpy()
