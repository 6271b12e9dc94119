"""The meters that accumulate `yolith eval`'s figures, one for each kind of task.

A meter is given each picture's outputs, under the keys "float" and perhaps "int8", and gives its figures at the end.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from yolith.evaluation.aspects import Aspect
from yolith.evaluation.dataset import Sample
from yolith.evaluation.metrics import Ranks, Scores, Tally
from yolith.heads.kind import head_of
from yolith.inference.runner import Output
from yolith.network import Network
from yolith.vision.boxes import Boxes, Selection

MAP_CONF, MAP_IOU = 0.001, 0.7  # the thresholds that Ultralytics validates with
ORIENTED_MAP_CONF = 0.01
AGREEMENT_TRUTH_CONF, AGREEMENT_CONF, AGREEMENT_IOU = 0.25, 0.05, 0.45

type Outputs = Mapping[str, Output]


@dataclass(frozen=True)
class Row:
    """One class, or all of them."""

    label: str
    class_id: int | None
    instances: int
    scores: Mapping[str, Scores | Ranks]  # under "float" and "int8"; empty if there are no labels


@dataclass(frozen=True)
class Figures:
    overall: Row
    classes: tuple[Row, ...]  # those that have labels
    agreement: float | None  # None without INT8, or if the float model finds nothing to agree on


_NO_LABELS = Row("all", None, 0, {})


class ObjectMeter:
    def __init__(self, network: Network, aspects: Sequence[Aspect[Any]]) -> None:
        self._network, self._aspects = network, aspects
        self._tallies: dict[str, dict[str, Tally]] = {each.NAME: defaultdict(Tally) for each in aspects}
        self._agreement: dict[str, Tally] = defaultdict(Tally)
        self._instances = Counter[int]()

    def add(self, sample: Sample, outputs: Outputs) -> None:
        self._instances.update(sample.class_ids.tolist())
        truths = {each: each.truth(sample, outputs["float"]) for each in self._aspects if each.labelled}
        conf = ORIENTED_MAP_CONF if head_of(self._network.graph).task == "obb" else MAP_CONF
        for kind, output in outputs.items() if truths else ():
            found = self._boxes(output, conf, MAP_IOU, every_class=True)
            for each, truth in truths.items():
                similarity = each.similarity(truth, each.found(found, output))
                self._tallies[each.NAME][kind].add_similarity(found, similarity, sample.class_ids)
        if "int8" in outputs:
            true = self._boxes(outputs["float"], AGREEMENT_TRUTH_CONF, AGREEMENT_IOU)
            found = self._boxes(outputs["int8"], AGREEMENT_CONF, AGREEMENT_IOU)
            for each in self._aspects:
                similarity = each.similarity(
                    each.reported(true, outputs["float"]), each.reported(found, outputs["int8"])
                )
                self._agreement[each.NAME].add_similarity(found, similarity, true.class_ids)

    def figures(self) -> dict[str, Figures]:
        return {each.NAME: self._figures(each.NAME) for each in self._aspects}

    def _boxes(self, output: Output, conf: float, iou: float, every_class: bool = False) -> Boxes:
        head = head_of(self._network.graph)
        return head.select(output.maps, Selection(conf, iou), self._network.size, every_class)

    def _figures(self, name: str) -> Figures:
        pooled = self._agreement[name].by_class(pooled=True) if name in self._agreement else {}
        agreement = pooled[0].map50_95 if pooled else None
        scores = {kind: tally.by_class() for kind, tally in self._tallies[name].items()}
        if not scores or not self._instances:
            return Figures(_NO_LABELS, (), agreement)
        rows = tuple(
            Row(self._network.class_names[index], index, count, {kind: scores[kind][index] for kind in scores})
            for index, count in sorted(self._instances.items())
        )
        means = {kind: Scores(*np.mean([astuple(row.scores[kind]) for row in rows], 0).tolist()) for kind in scores}
        return Figures(Row("all", None, self._instances.total(), means), rows, agreement)


class ClassMeter:
    """Agreement is the share of pictures whose best class is the float model's."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._labels: list[int] = []
        self._best: dict[str, list[list[int]]] = defaultdict(list)
        self._agreed: list[bool] = []

    def add(self, sample: Sample, outputs: Outputs) -> None:
        head = head_of(self._network.graph)
        best = {kind: np.argsort(-head.class_scores(each.maps), kind="stable")[:5] for kind, each in outputs.items()}
        if "int8" in best:
            self._agreed.append(best["int8"][0] == best["float"][0])
        if sample.class_id is not None:
            self._labels.append(sample.class_id)
            for kind, classes in best.items():
                self._best[kind].append(classes.tolist())

    def figures(self) -> dict[str, Figures]:
        labels, names = np.array(self._labels), self._network.class_names
        best = {kind: np.array(classes) for kind, classes in self._best.items()}

        def row(label: str, class_id: int | None, which: Any) -> Row:
            ranks = {kind: Ranks.of(labels[which], classes[which]) for kind, classes in best.items()}
            return Row(label, class_id, len(labels[which]), ranks)

        rows = tuple(row(names[index], index, labels == index) for index in sorted(set(self._labels)))
        agreement = 100 * float(np.mean(self._agreed)) if self._agreed else None
        return {"classes": Figures(row("all", None, slice(None)), rows, agreement)}


class ArrayMeter:
    """A network with no head has no detections to match, so each output gets its signal-to-quantisation-noise ratio."""

    def __init__(self, network: Network) -> None:
        self._head = head_of(network.graph)
        self._powers: dict[str, Any] = defaultdict(float)

    def add(self, sample: Sample, outputs: Outputs) -> None:
        true, found = (self._head.arrays(outputs[kind].maps) for kind in ("float", "int8"))
        for label, array in true.items():
            self._powers[label] += np.square([array, found[label] - array], dtype=float).sum(axis=(1, 2, 3))

    def figures(self) -> dict[str, Figures]:
        return {"arrays": Figures(_NO_LABELS, (), None)}

    def sqnr(self) -> dict[str, float]:
        """Each output's SQNR, in dB."""
        return {label: float(10 * np.subtract(*np.log10(each + 1e-30))) for label, each in self._powers.items()}
