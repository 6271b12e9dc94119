"""Compares what the float back end finds with what Ultralytics' own predictor does."""

import numpy as np
import pytest

import tests.frontend.ultralytics_models  # noqa: F401 (keeps Ultralytics offline)
import yolith
from yolith.pipeline import load_model
from yolith.quant.outline import outline
from yolith.vision.masks import filled

CONF, IOU = 0.25, 0.45


def in_float(path, size, head=None):
    """A network that is not calibrated, and so is good for the float back end only."""
    graph, size = load_model(path, size, head=head)
    return yolith.Network(graph, outline(graph, size, 8), None, None)


def predictions(checkpoint, pictures, size, **options):
    from ultralytics import YOLO

    bgr = [np.ascontiguousarray(picture[:, :, ::-1]) for picture in pictures]
    return YOLO(checkpoint).predict(bgr, imgsz=size, conf=CONF, iou=IOU, rect=False, verbose=False, **options)


def assert_finds_the_same(network, pictures, expected, pixels=0.05, score=1e-3):
    with yolith.Detector(network, "float", conf=CONF, iou=IOU) as detector:
        for ours, theirs in zip(detector.detect_all(pictures), expected, strict=True):
            if theirs.probs is not None:
                assert [each.class_id for each in ours.top] == theirs.probs.top5
                assert [each.score for each in ours.top] == pytest.approx(theirs.probs.top5conf.tolist(), abs=score)
            else:
                _assert_same_objects(ours.detections, theirs, pixels, score)


def _assert_same_objects(detections, theirs, pixels, score):
    if theirs.masks is not None:  # Ultralytics also reports a mask that lies wholly on the letterbox's border
        theirs = theirs[[index for index, mask in enumerate(theirs.masks.data) if mask[_picture(theirs)].any()]]
    table = (theirs.boxes if theirs.obb is None else theirs.obb).data.numpy()
    rows = np.array([(*(each.obb or each.box), each.score, each.class_id) for each in detections])
    assert len(rows) == len(table) > 0
    tolerances = np.array([pixels] * 4 + [score] * (table.shape[1] - 4))
    # Boxes whose scores all but tie may change places.
    errors = (abs(rows[:, None] - table[None]) / tolerances).max(axis=2)
    assert errors.min(axis=1).max() <= 1 and errors.min(axis=0).max() <= 1
    for ours, index in zip(detections, errors.argmin(axis=1), strict=True):
        assert (ours.keypoints is None, ours.polygons is None) == (theirs.keypoints is None, theirs.masks is None)
        if ours.keypoints:
            points = theirs.keypoints.data[index].numpy()
            assert (
                abs(np.array(ours.keypoints)[:, : points.shape[1]] - points)
                <= [pixels, pixels, score][: points.shape[1]]
            ).all()
        if ours.polygons is not None:
            assert mask_iou(ours.polygons, theirs, index) >= 0.98


def _to_input(points, theirs):
    """Ultralytics' masks are in the input's pixels, so its own letterbox takes a picture's points back there."""
    from ultralytics.utils.ops import scale_coords

    size = tuple(theirs.masks.data.shape[1:])
    middle = np.array(size[::-1]) // 2
    first, second = scale_coords(size, np.array([middle, middle + 1], float), theirs.orig_shape)
    return (np.array(points) - first) / (second - first) + middle


def _picture(theirs):
    """The rows and columns of the input that the picture covers."""
    (left, top), (right, bottom) = np.rint(_to_input([(0, 0), theirs.orig_shape[::-1]], theirs)).astype(int)
    return slice(top, bottom), slice(left, right)


def mask_iou(polygons, theirs, index):
    mask = theirs.masks.data[index].numpy().astype(bool)
    ours = filled([_to_input(each, theirs) for each in polygons], mask.shape)
    ours, mask = ours[_picture(theirs)], mask[_picture(theirs)]
    return (ours & mask).sum() / (ours | mask).sum()
