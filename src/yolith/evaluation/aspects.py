"""The aspects of an object that are scored: its box, its mask or its keypoints.

Each aspect has its own measure of how similar a detection is to a label, which is the one that Ultralytics uses.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from yolith.evaluation import metrics
from yolith.evaluation.dataset import Dataset, Sample
from yolith.heads import DetectorHead
from yolith.heads.kind import head_of
from yolith.heads.logits import Logits
from yolith.heads.masks import masks
from yolith.inference.runner import Output
from yolith.network import Network
from yolith.vision import oriented
from yolith.vision.boxes import Boxes, overlap

type Array = NDArray[Any]

_VISIBLE = 0.5  # a keypoint with at least this score counts as visible


class Aspect[T](ABC):
    """A `T` holds this aspect of all the objects in one picture.

    Accuracy is measured in the pixels of the network's input, without clipping to the picture.
    """

    NAME: ClassVar[str]

    def __init__(self, network: Network, dataset: Dataset) -> None:
        self._network, self._dataset = network, dataset

    @property
    @abstractmethod
    def labelled(self) -> bool: ...

    @abstractmethod
    def truth(self, sample: Sample, output: Output) -> T: ...

    @abstractmethod
    def found(self, boxes: Boxes, output: Output) -> T: ...

    @abstractmethod
    def similarity(self, truth: T, found: T) -> Array:
        """The similarity of each pair, from 0 to 1, as [true object, found object]."""

    def reported(self, boxes: Boxes, output: Output) -> T:
        """The form in which the float and integer models' detections are compared, for their agreement."""
        return self.found(boxes, output)


class Corners(Aspect[Array]):
    NAME = "boxes"

    @property
    def labelled(self) -> bool:
        return self._dataset.labelled

    def truth(self, sample: Sample, output: Output) -> Array:
        return output.place.project(sample.corners)

    def found(self, boxes: Boxes, output: Output) -> Array:
        return boxes.corners

    def reported(self, boxes: Boxes, output: Output) -> Array:
        return output.place.restore(boxes.corners)

    def similarity(self, truth: Array, found: Array) -> Array:
        return overlap(truth[:, None], found[None])


class Oriented(Aspect[Array]):
    NAME = "oriented boxes"

    @property
    def labelled(self) -> bool:
        return self._dataset.outlined

    def truth(self, sample: Sample, output: Output) -> Array:
        return np.reshape([oriented.enclosing(output.place.project_points(each)) for each in sample.polygons], (-1, 5))

    def found(self, boxes: Boxes, output: Output) -> Array:
        assert boxes.values is not None
        return boxes.values

    def similarity(self, truth: Array, found: Array) -> Array:
        return oriented.probiou(truth, found)


class Masks(Aspect[list[Array]]):
    """Masks are compared at the resolution of the head's prototype maps."""

    NAME = "masks"

    @property
    def labelled(self) -> bool:
        return self._dataset.outlined

    def truth(self, sample: Sample, output: Output) -> list[Array]:
        size, prototypes = self._network.size, self._prototypes(output).stored
        polygons = [output.place.project_points(each) for each in sample.polygons]
        return metrics.true_masks(polygons, size, size[0] // prototypes.shape[1])

    def found(self, boxes: Boxes, output: Output) -> list[Array]:
        return list(masks(boxes, self._prototypes(output), self._network.size, coarse=True))

    def similarity(self, truth: list[Array], found: list[Array]) -> Array:
        return metrics.mask_overlap(truth, found)

    def _prototypes(self, output: Output) -> Logits:
        head = self._network.graph.head
        assert isinstance(head, DetectorHead) and head.prototypes
        return output.maps[head.prototypes]


class Keypoints(Aspect[tuple[Array, Array]]):
    """Each object has its box's corners, and (x, y, whether it is visible) for each keypoint."""

    NAME = "keypoints"

    @property
    def labelled(self) -> bool:
        head = self._network.graph.head
        assert isinstance(head, DetectorHead)
        return self._dataset.labelled and self._dataset.keypoints == head.coding.points.count

    def truth(self, sample: Sample, output: Output) -> tuple[Array, Array]:
        points, visible = np.split(sample.keypoints, [2], axis=2)
        return output.place.project(sample.corners), np.dstack([output.place.project_points(points), visible])

    def found(self, boxes: Boxes, output: Output) -> tuple[Array, Array]:
        """An object's best keypoint always counts as visible, so that every object can be matched."""
        assert boxes.points is not None and boxes.values is not None
        visible = boxes.values >= boxes.values.max(axis=1, keepdims=True).clip(max=_VISIBLE)
        return boxes.corners, np.dstack([boxes.points, visible])

    def similarity(self, truth: tuple[Array, Array], found: tuple[Array, Array]) -> Array:
        return metrics.keypoint_similarity(*truth, found[1], self._dataset.sigmas if self.labelled else ())


_BY_TASK: dict[str, tuple[type[Aspect[Any]], ...]] = {
    "detect": (Corners,),
    "segment": (Corners, Masks),
    "pose": (Corners, Keypoints),
    "obb": (Oriented,),
}


def aspects(network: Network, dataset: Dataset) -> list[Aspect[Any]]:
    return [each(network, dataset) for each in _BY_TASK[head_of(network.graph).task]]
