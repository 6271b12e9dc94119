import numpy as np
import pytest
import torch
from torchvision.ops import batched_nms

from yolith.heads import stock
from yolith.vision.boxes import Boxes, suppress

DFL_HEAD = stock.anchor_free("dfl", [["boxes"], ["scores"]], [16], 3, 4)


def logit(probability):
    return np.log(np.divide(probability, np.subtract(1, probability)))


@pytest.mark.parametrize("classes", [1, 2, 16, 80])
def test_anchor_head(classes):
    output = np.full((2, 5 + classes, 3, 5), -200, np.float32)
    output[1, :5, 2, 4] = logit([0.75, 0.25, 0.5, 0.25, 0.8])
    output[1, -1, 2, 4] = logit(0.5)
    head = stock.anchored("yolov5", ["out"], [8], [[(10, 20), (30, 40)]], classes)
    boxes = head.decode({"out": output.reshape(-1, 3, 5)}, 0.25)
    np.testing.assert_allclose(boxes.corners, [[40 - 15, 16 - 5, 40 + 15, 16 + 5]], atol=1e-4)
    np.testing.assert_allclose(boxes.scores, [0.4], atol=1e-6)
    assert boxes.class_ids.tolist() == [classes - 1]


def test_dfl_head():
    sides, scores = np.full((4, 4, 3, 5), -200, np.float32), np.full((3, 3, 5), -200, np.float32)
    sides[[0, 1, 2, 2, 3], [1, 0, 2, 3, 3], 1, 3] = 200  # distances of 1, 0, 2.5 and 3
    scores[:, 1, 3] = logit([0.3, 0.1, 0.9])
    outputs = {"boxes": sides.reshape(16, 3, 5), "scores": scores}
    boxes = DFL_HEAD.decode(outputs, 0.25)
    np.testing.assert_allclose(boxes.corners, [[16 * 2.5, 16 * 1.5, 16 * 6, 16 * 4.5]])
    assert boxes.class_ids.tolist() == [2]
    assert DFL_HEAD.decode(outputs, 0.25, every_class=True).class_ids.tolist() == [0, 2]
    assert suppress(DFL_HEAD.decode(outputs, 0.95), 0.45).corners.shape == (0, 4)


@pytest.mark.parametrize("iou", [0.1, 0.45, 0.7])
def test_suppression_equals_torchvision(iou):
    random = np.random.default_rng(0)
    starts, sides = random.uniform(0, 100, (900, 2)), random.uniform(10, 60, (900, 2))
    boxes = Boxes(
        np.float32(np.hstack([starts, starts + sides])), random.random(900, np.float32), random.integers(0, 3, 900)
    )
    expected = batched_nms(*map(torch.tensor, boxes[:3]), iou).numpy()[:300]
    np.testing.assert_array_equal(suppress(boxes, iou).corners, boxes.corners[expected])


def test_box_head_gives_one_box_with_its_corners_in_order():
    outputs = {"box": np.float32([0, 0.75, 0.25, 0.5, 1]).reshape(5, 1, 1)}
    found = stock.one_box("box").decode(outputs, 0.4, size=(40, 80))
    assert (found.corners.tolist(), found.scores.tolist(), found.class_ids.tolist()) == ([[40, 10, 60, 40]], [0.5], [0])
    assert not len(stock.one_box("box").decode(outputs, 0.6, size=(40, 80)).scores)
