"""Measures the float and integer models' accuracy on labelled images, and their agreement on any images."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from tqdm import tqdm

from yolith.errors import YolithError
from yolith.evaluation.aspects import aspects
from yolith.evaluation.dataset import Dataset, Sample
from yolith.evaluation.meters import MAP_CONF as MAP_CONF
from yolith.evaluation.meters import MAP_IOU as MAP_IOU
from yolith.evaluation.meters import ArrayMeter, ClassMeter, Figures, ObjectMeter
from yolith.heads.kind import head_of
from yolith.inference.runner import Runner
from yolith.network import Network
from yolith.vision.images import read_image
from yolith.vision.letterbox import Pixels
from yolith.vision.samples import check_bits

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation(Figures):
    """The inherited fields hold the figures for the boxes, or for a classifier's classes."""

    images: int
    errors: tuple[str, ...]  # one for each image that could not be read, and was left out
    further: dict[str, Figures]  # the figures for "masks" or "keypoints", if the network has them
    sqnr: dict[str, float]  # in dB, for each output of a network with no head


def evaluate(
    network: Network, dataset: Dataset, backend: str = "ref", device: str | None = None, bits: int | None = None
) -> Evaluation:
    check_bits(bits)
    meter = _meter(network, dataset, backend)
    in_flight: deque[tuple[Sample, Pixels]] = deque()
    errors: list[str] = []

    def pictures() -> Iterator[Pixels]:
        for sample in tqdm(dataset.samples, desc="evaluating", unit="image", leave=False, disable=None):
            try:
                in_flight.append((sample, read_image(sample.image, bits)))
            except YolithError as error:
                errors.append(str(error))
                continue
            yield in_flight[-1][1]

    with closing(Runner(network, backend, device)) as runner, closing(Runner(network, "float")) as float_runner:
        for output in runner.stream(pictures()):
            sample, picture = in_flight.popleft()
            if backend == "float":
                meter.add(sample, {"float": output})
            else:
                meter.add(sample, {"float": next(float_runner.stream([picture])), "int8": output})
    if len(errors) == len(dataset.samples):
        raise YolithError(f"no image can be read: {errors[0]}")
    (_, own), *further = meter.figures().items()
    images, sqnr = len(dataset.samples) - len(errors), meter.sqnr() if isinstance(meter, ArrayMeter) else {}
    return Evaluation(own.overall, own.classes, own.agreement, images, tuple(errors), dict(further), sqnr)


def _meter(network: Network, dataset: Dataset, backend: str) -> ObjectMeter | ClassMeter | ArrayMeter:
    task = head_of(network.graph).task
    if task == "none":
        _without_labels("a network with no head has no accuracy", backend)
        return ArrayMeter(network)
    if task == "classify":
        if all(sample.class_id is None for sample in dataset.samples):
            _without_labels("a classifier's labels are a folder of images for each of its classes", backend)
        return ClassMeter(network)
    measured = aspects(network, dataset)
    missing = " or ".join(each.NAME for each in measured if not each.labelled)
    if missing and len(network.class_names) != len(dataset.class_names):  # a set that was made for another task
        measured = aspects(network, Dataset((), ()))
    if any(each.labelled for each in measured):
        _check_classes(network.class_names, dataset.class_names)
        if missing:
            _log.warning(f"the labels hold no {missing} that fit the network, so for those only agreement is measured")
    else:
        _without_labels(f"there are no labels of {missing} for this network", backend)
    return ObjectMeter(network, measured)


def _without_labels(why: str, backend: str) -> None:
    if backend == "float":
        raise YolithError(f"{why}, so the float back end has nothing to measure; another gives its agreement with it")
    _log.warning(f"{why}, so only the agreement with the float model is measured")


def _check_classes(model: tuple[str, ...], data: tuple[str, ...]) -> None:
    if model[: len(data)] == data:
        return
    if len(model) != len(data):
        raise YolithError(
            f"the network has {len(model)} classes and the data set {len(data)}; they must be the same, "
            "or the network's first, by name. To measure agreement alone, give the folder of images"
        )
    for class_id, (ours, theirs) in enumerate(zip(model, data, strict=True)):
        if ours != theirs and str(class_id) not in (ours, theirs):
            _log.warning(
                f"class {class_id} is {ours!r} in the network and {theirs!r} in the data; classes match by number"
            )
            return
