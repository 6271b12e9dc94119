"""Masks, keypoints and oriented boxes, from the head to the picture, the JSON and across tiles."""

import json
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from yolith import Detection, Result
from yolith.cli.records import record
from yolith.heads import stock
from yolith.heads.logits import Logits
from yolith.inference.draw import draw
from yolith.inference.tiling import detect_tiled
from yolith.vision import masks, oriented
from yolith.vision.boxes import Boxes
from yolith.vision.letterbox import Letterbox


def test_outlines_fill_back_to_their_mask_holes_and_islands_included():
    mask = np.zeros((60, 80), np.uint8)
    for radius, value in ((25, 1), (15, 0), (5, 1)):
        cv2.circle(mask, (30, 30), radius, value, cv2.FILLED)
    mask[0, 79] = mask[40:60, 70] = 1
    outlines = masks.outlines(mask.astype(bool))
    assert len(outlines) == 4 and min(map(len, outlines)) == 3 and cv2.contourArea(outlines[0]) > 1000
    np.testing.assert_array_equal(masks.filled(outlines, mask.shape), mask)
    np.testing.assert_array_equal(cv2.fillPoly(np.zeros_like(mask), outlines, 1), mask)
    for noise in np.random.default_rng(0).random((20, 30, 40)) < 0.7:
        np.testing.assert_array_equal(masks.filled(masks.outlines(noise), noise.shape), noise)
    assert masks.outlines(np.zeros((4, 4), bool)) == []


def test_oriented_boxes_are_suppressed_as_in_ultralytics():
    import torch

    import tests.frontend.ultralytics_models  # noqa: F401 (keeps Ultralytics offline)
    from ultralytics.utils.nms import non_max_suppression  # isort: skip

    random, count = np.random.default_rng(0), 700
    boxes = random.uniform((0, 0, 5, 5, -1), (400, 400, 80, 30, 2), (count, 5)).astype(np.float32)
    scores, class_ids = random.uniform(0.1, 1, count).astype(np.float32), random.integers(0, 2, count)
    table = np.hstack([boxes[:, :4], np.eye(2)[class_ids] * scores[:, None], boxes[:, 4:]])
    (theirs,) = non_max_suppression(torch.tensor(table.T[None]), 0.05, 0.45, nc=2, rotated=True)
    ours = oriented.suppress(Boxes(boxes[:, :4], scores, class_ids, values=boxes), 0.45)
    np.testing.assert_array_equal(ours.scores, theirs[:, 4])
    assert len(ours.scores) == 300 and ours.scores[-1] < np.sort(scores)[-300]


BOX = ("thing", 0, 0.9, (20.0, 30.0, 80.0, 90.0))
MASKED = Detection(*BOX, polygons=(((20.0, 30.0), (80.04, 30.0), (20.0, 90.0)),))
POSED = Detection(*BOX, keypoints=((40.0, 50.0, 0.91234), (60.0, 70.0, 0.1)))
TURNED = Detection(*BOX, obb=(50.0, 60.0, 70.0, 10.0, np.pi / 4))


def test_json_has_only_what_the_head_gives():
    found = record(Path("a"), Result((Detection(*BOX), MASKED, POSED, TURNED), None, None), None)["detections"]
    plain, *others = json.loads(json.dumps(found))
    assert plain.keys() == {"label", "class_id", "score", "box"}
    assert others == [
        plain | {"polygons": [[[20, 30], [80, 30], [20, 90]]]},
        plain | {"keypoints": [[40, 50, 0.9123], [60, 70, 0.1]]},
        plain | {"obb": [50, 60, 70, 10, 0.7854]},
    ]


@pytest.mark.parametrize(
    ("detection", "drawn", "blank"),
    [(MASKED, (30, 45), (70, 80)), (POSED, (40, 50), (60, 70)), (TURNED, (75, 85), (80, 50))],
    ids=["mask", "keypoints", "obb"],
)
def test_drawing(detection, drawn, blank):
    canvas = draw(np.zeros((100, 100), np.uint8), [detection])
    assert canvas[drawn[::-1]].any() and not canvas[blank[::-1]].any()


def test_parts_of_a_long_object_are_joined_with_their_masks_and_oriented_boxes():
    def seen(crop):
        rows, columns = np.nonzero(crop[:, :, 0])
        x1, y1, x2, y2 = map(float, (columns.min(), rows.min(), columns.max(), rows.max()))
        outline, obb = ((x1, y1), (x2, y1), (x2, y2), (x1, y2)), ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, 0)
        return Result((Detection("pipe", 0, 0.5, (x1, y1, x2, y2), polygons=(outline,), obb=obb),), None, None)

    picture = np.zeros((100, 300, 1), np.uint8)
    picture[40:51, 30:271] = 1
    (whole,) = detect_tiled(SimpleNamespace(detect_all=lambda crops: map(seen, crops)), picture, (100, 100)).detections
    assert len(whole.polygons) == 1
    np.testing.assert_array_equal(masks.filled(whole.polygons, (100, 300)), picture[:, :, 0])
    corners = oriented.corners(np.array([whole.obb]))[0].round(2)
    assert sorted(corners.tolist()) == [[30, 40], [30, 50], [270, 40], [270, 50]]


@pytest.mark.parametrize(
    ("box", "reported"), [((4, 12, 20, 20), True), ((4, 0, 20, 6), False), ((4.2, 9, 4.8, 20), False)]
)
def test_a_mask_with_no_pixel_in_the_picture_is_not_reported(box, reported):
    """The second box lies on the border, and the third between two columns."""
    head = stock.anchor_free("segment", [["boxes"], ["scores"], ["weights"]], [8], 1, 1, prototypes="prototypes")
    boxes = Boxes(np.float32([box]), np.ones(1), np.zeros(1, int), values=np.ones((1, 1), np.float32))
    outputs = {"prototypes": Logits(np.ones((1, 8, 8), np.float32))}
    (details,) = head.details(boxes, outputs, Letterbox((32, 64), (16, 32), 8, 0), (32, 32))
    assert details["polygons"] if reported else details is None
