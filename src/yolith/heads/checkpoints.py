"""The head of a YOLOv5 or Ultralytics checkpoint, which the class of its last module names."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from yolith.heads import stock
from yolith.heads.classifier import ClassifierHead
from yolith.heads.detector import NMS_FREE
from yolith.heads.kind import HeadKind

_ANCHOR_FREE = ("Detect", "v10Detect", "Segment", "Segment26", "Pose", "Pose26", "OBB", "OBB26")


class SavedHead(NamedTuple):
    """The last module of a checkpoint."""

    kind: str  # the name of its class
    module: Any
    inputs: tuple[str, ...]  # the maps that it reads
    child: Callable[..., str]  # translates the child of this dotted name on these maps, and gives its output
    flag: str | None = None  # the value of `--head`

    def branch(self, child: str, inputs: Sequence[str] | None = None) -> tuple[str, ...]:
        """Translates a child that has a module for each level."""
        return tuple(self.child(f"{child}.{level}", source) for level, source in enumerate(inputs or self.inputs))


def from_checkpoint(saved: SavedHead) -> HeadKind | None:
    """Translates the module's layers, and gives its head. None if it is no head that we know."""
    if saved.kind == "Classify" and len(saved.inputs) == 1:
        return ClassifierHead(saved.child("linear", saved.child("pool", saved.child("conv", *saved.inputs))))
    if hasattr(saved.module, "reg_max"):
        return _anchor_free(saved) if saved.kind in _ANCHOR_FREE else None
    if saved.kind != "Detect":
        return None
    strides = [int(stride) for stride in saved.module.stride]
    anchors = saved.module.anchors.detach().double().numpy() * np.array(strides)[:, None, None]
    return stock.anchored("yolov5", saved.branch("m"), strides, anchors.tolist(), int(saved.module.nc))


def _anchor_free(saved: SavedHead) -> HeadKind | None:
    """A checkpoint may hold each branch twice. As in Ultralytics, the NMS-free one is taken if asked for, or alone."""
    module, kind = saved.module, saved.kind
    if kind.startswith("Pose") and module.kpt_shape[1] not in (2, 3):
        return None
    has_usual, has_nms_free = (getattr(module, child, None) is not None for child in ("cv2", "one2one_cv2"))
    nms = not has_nms_free or (has_usual and saved.flag != NMS_FREE)
    prefix = "" if nms else "one2one_"

    prototypes = None
    if kind.startswith("Segment"):
        prototypes = saved.child("proto", *(saved.inputs if kind == "Segment26" else saved.inputs[:1]))
    branches = [saved.branch(f"{prefix}cv2"), saved.branch(f"{prefix}cv3")]
    if not kind.endswith("Detect"):
        third = saved.branch(f"{prefix}cv4")
        branches.append(saved.branch(f"{prefix}cv4_kpts", third) if kind == "Pose26" else third)

    strides, classes, bins = [int(each) for each in module.stride], int(module.nc), int(module.reg_max)
    head = partial(stock.anchor_free, branches=branches, strides=strides, classes=classes, bins=bins, nms=nms)
    if prototypes:
        return head("segment", prototypes=prototypes)
    if kind.startswith("Pose"):
        count, channels = map(int, module.kpt_shape)
        return head(kind.lower(), points=count, visibility=channels == 3)
    return head(kind.lower() if kind.startswith("OBB") else None)
