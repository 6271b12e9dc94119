"""What of an object is measured: its box, its mask or its keypoints, each likened to the truth as Ultralytics does."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from yolith.evaluation import metrics
from yolith.evaluation.dataset import Dataset, Sample
from yolith.heads import PoseHead, SegmentHead
from yolith.heads.kind import head_of
from yolith.inference.runner import Output
from yolith.network import Network
from yolith.vision import oriented
from yolith.vision.boxes import Boxes, overlap

type Array = NDArray[Any]

_VISIBLE = 0.5  # the score of a keypoint that the float model is taken to see


class Aspect[T](ABC):
    """`T` describes all the objects of one picture. Accuracy is taken in the input's pixels, with nothing clipped."""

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
    def likeness(self, truth: T, found: T) -> Array:
        """[true object, found object], from 0 to 1."""

    def reported(self, boxes: Boxes, output: Output) -> T:
        """What agreement is taken on."""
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

    def likeness(self, truth: Array, found: Array) -> Array:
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

    def likeness(self, truth: Array, found: Array) -> Array:
        return oriented.likeness(truth, found)


class Masks(Aspect[list[Array]]):
    """At the prototypes' size."""

    NAME = "masks"

    @property
    def labelled(self) -> bool:
        return self._dataset.outlined

    def truth(self, sample: Sample, output: Output) -> list[Array]:
        size, prototypes = self._network.size, output.maps[self._head.prototypes].stored
        polygons = [output.place.project_points(each) for each in sample.polygons]
        return metrics.true_masks(polygons, size, size[0] // prototypes.shape[1])

    def found(self, boxes: Boxes, output: Output) -> list[Array]:
        return list(self._head.masks(boxes, output.maps, self._network.size, coarse=True))

    def likeness(self, truth: list[Array], found: list[Array]) -> Array:
        return metrics.mask_overlap(truth, found)

    @property
    def _head(self) -> SegmentHead:
        head = self._network.graph.head
        assert isinstance(head, SegmentHead)
        return head


class Keypoints(Aspect[tuple[Array, Array]]):
    """The boxes' corners, and [object, keypoint] (x, y, whether it is visible)."""

    NAME = "keypoints"

    @property
    def labelled(self) -> bool:
        head = self._network.graph.head
        assert isinstance(head, PoseHead)
        return self._dataset.labelled and self._dataset.keypoints == head.keypoints

    def truth(self, sample: Sample, output: Output) -> tuple[Array, Array]:
        points, visible = np.split(sample.keypoints, [2], axis=2)
        return output.place.project(sample.corners), np.dstack([output.place.project_points(points), visible])

    def found(self, boxes: Boxes, output: Output) -> tuple[Array, Array]:
        """An object's surest keypoint counts as visible, so that every object can be matched."""
        assert boxes.points is not None and boxes.values is not None
        visible = boxes.values >= boxes.values.max(axis=1, keepdims=True).clip(max=_VISIBLE)
        return boxes.corners, np.dstack([boxes.points, visible])

    def likeness(self, truth: tuple[Array, Array], found: tuple[Array, Array]) -> Array:
        return metrics.keypoint_similarity(*truth, found[1], self._dataset.sigmas if self.labelled else ())


_BY_TASK: dict[str, tuple[type[Aspect[Any]], ...]] = {
    "detect": (Corners,),
    "segment": (Corners, Masks),
    "pose": (Corners, Keypoints),
    "obb": (Oriented,),
}


def aspects(network: Network, dataset: Dataset) -> list[Aspect[Any]]:
    return [each(network, dataset) for each in _BY_TASK[head_of(network.graph).TASK]]
