"""Rewrites the documents of an earlier .ylt version as the present version has them."""

from dataclasses import asdict
from typing import Any

from yolith.heads import DetectorHead, stock

type Document = dict[str, Any]


def migrate(name: str, document: Document, version: int) -> Document:
    """`name` is the member that holds the document, and `version` is the file's."""
    if version < 3 and name == "graph.json" and "framing" in document:
        document["framing"] = _named_fit(document["framing"])
    if name == "graph.json" and (head := _described(document["head"], len(document["class_names"]))):
        document["head"] = asdict(head) | {"_type": DetectorHead.__name__}
    return document


def _described(head: Document, classes: int) -> DetectorHead | None:
    """Before version 3, each kind of detector's head had a class of its own. Other heads are stored as they were."""
    kind = head["_type"]
    if kind == "BoxHead":
        return stock.one_box(head["output"])
    if kind in ("AnchorHead", "DarknetHead"):
        name = "yolov5" if kind == "AnchorHead" else "region" if head["softmax"] else "darknet"
        levels = head["outputs"], head["strides"], head["anchors"]
        return stock.anchored(name, *levels, classes, head.get("centre_spans"))
    names = {
        "DflHead": None,
        "SegmentHead": "segment",
        "PoseHead": "pose26" if head.get("centred") else "pose",
        "OrientedHead": "obb26" if head.get("radians") else "obb",
    }
    if kind not in names:
        return None
    return stock.anchor_free(
        names[kind],
        [head[branch] for branch in ("boxes", "scores", "extras") if branch in head],
        head["strides"],
        classes,
        head["bins"],
        head.get("nms", True),  # the earliest files do not have this field
        points=head.get("keypoints", 0),
        visibility=head.get("scored", False),
        prototypes=head.get("prototypes"),
    )


def _named_fit(framing: Document) -> Document:
    """Before version 3, two flags gave the fit, and a stretched picture was always averaged."""
    fit = "crop" if framing.get("crop") else "stretch" if framing["stretch"] else "letterbox"
    return {"fit": fit, "border": framing["border"], "antialias": fit == "stretch"}
