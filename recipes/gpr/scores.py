"""Scores a model in INT8 on field scans, as `yolith run --tile` and `yolith eval` would run it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torchvision.ops import box_iou

import yolith
from recipes.gpr.sets import scan_of
from yolith.evaluation.accuracy import MAP_CONF, MAP_IOU
from yolith.evaluation.dataset import Sample
from yolith.evaluation.metrics import Tally
from yolith.heads.kind import head_of
from yolith.inference.runner import Runner
from yolith.inference.tiling import detect_tiled
from yolith.vision.boxes import Boxes, Floats, Selection, suppress
from yolith.vision.images import read_image
from yolith.vision.windows import window_size

CONF, IOU = 0.25, 0.45  # the defaults of `yolith run`
MATCH = 0.3  # a box of any class matches a label that it overlaps by this IoU
RESAMPLES = 200


class Count(NamedTuple):
    """The labels, boxes and matches of one picture."""

    labels: int
    boxes: int
    matches: int


class Outcome(NamedTuple):
    sample: Sample
    truth: Floats
    candidates: Boxes


@dataclass
class Scores:
    """Accumulates scores, which may come from several models, each on the scans that it was not trained on.

    Only the pictures that `add_squares` is given count towards the mAP.
    """

    counts: list[Count] = field(default_factory=list)
    by_scan: dict[str, list[Outcome]] = field(default_factory=lambda: defaultdict(list))

    def add_strips(self, network: yolith.Network, samples: Sequence[Sample]) -> None:
        with yolith.Detector(network, "ref", conf=CONF, iou=IOU) as detector:
            for sample in samples:
                picture = read_image(sample.image)
                found = detect_tiled(detector, picture, window_size(picture.shape, detector.size)).detections
                truth = sample.corners * np.tile(picture.shape[1::-1], 2)
                self.counts.append(count(np.reshape([each.box for each in found], (-1, 4)), truth))

    def add_squares(self, network: yolith.Network, samples: Sequence[Sample]) -> None:
        with closing(Runner(network, "ref")) as runner:
            for sample, output in zip(samples, runner.stream(read_image(each.image) for each in samples), strict=True):
                candidates = suppress(head_of(network.graph).decode(output.maps, MAP_CONF, every_class=True), MAP_IOU)
                truth = output.place.project(sample.corners)
                self.by_scan[scan_of(sample)].append(Outcome(sample, truth, candidates))
                self.counts.append(count(runner.selected(output, Selection(CONF, IOU)).corners, truth))

    def __str__(self) -> str:
        labels, boxes, matches = np.sum(self.counts, axis=0)
        text = f"recall {matches / labels:.1%} of {labels} labels, precision {matches / max(boxes, 1):.1%}"
        if scans := list(self.by_scan.values()):
            draws = np.random.default_rng(0).integers(len(scans), size=(RESAMPLES, len(scans)))
            low, high = np.percentile([map50(scans[index] for index in draw) for draw in draws], [2.5, 97.5])
            alarms = [each.boxes > 0 for each in self.counts if not each.labels]
            text += f", mAP50 {map50(scans):.1f} on {len(scans)} scans (95%: {low:.1f} to {high:.1f})"
            text += f", alarms in {sum(alarms)} of {len(alarms)} pictures with no label"
        return text


def count(found: Floats, truth: Floats) -> Count:
    """Matches each box, best first, to the unmatched label that it overlaps most."""
    taken = torch.zeros(len(truth), dtype=torch.bool)
    for overlaps in box_iou(torch.tensor(found), torch.tensor(truth)):
        free = overlaps * ~taken
        if (free >= MATCH).any():
            taken[free.argmax()] = True
    return Count(len(truth), len(found), int(taken.sum()))


def map50(scans: Iterable[Sequence[Outcome]]) -> float:
    tally = Tally()
    for outcome in (each for scan in scans for each in scan):
        tally.add(outcome.candidates, outcome.truth, outcome.sample.class_ids)
    return float(np.mean([scores.map50 for scores in tally.by_class().values()]))
