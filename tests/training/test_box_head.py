import numpy as np
import pytest

from recipes.person_head import measure
from yolith.errors import YolithError
from yolith.heads import ClassifierHead
from yolith.ir.graph import IMAGE, Activation, Conv, Graph, Padding
from yolith.reference import floating
from yolith.training import box_head
from yolith.vision.letterbox import float_input


def classifier():
    """Averages colours over cells of 8, then of 16 pixels, then over all."""
    nodes, source = [], IMAGE
    for name, side in (("fine", 8), ("coarse", 2), ("pool", 4)):
        weight = np.full((3, 1, side, side), side**-2.0, np.float32)
        nodes.append(Conv(name, (source,), weight, np.zeros(3, np.float32), side, Padding(), 3, Activation()))
        source = name
    return Graph(3, tuple(nodes), ClassifierHead("pool"), ("red", "green", "blue"), (64, 64))


def red_patches(seed, count):
    """Every third picture has none."""
    random = np.random.default_rng(seed)
    for index in range(count):
        picture = random.integers(0, 120, (64, 64, 3), np.uint8)
        (left, top), (width, height) = random.integers(0, 28, 2), random.integers(20, 36, 2)
        corners = np.float32([[left, top, left + width, top + height]])[: index % 3] / 64
        if len(corners):
            picture[top : top + height, left : left + width] = 230, 20, 20
        yield picture, corners


def test_the_head_finds_an_object_in_pictures_that_it_has_not_seen(monkeypatch):
    monkeypatch.setattr(box_head, "HEAT_STEPS", 150)
    monkeypatch.setattr(box_head, "BOX_STEPS", 400)
    graph = box_head.train_box_head(classifier(), list(red_patches(0, 60)), "patch", views=8, seed=1)
    pictures, truths = zip(*red_patches(1, 30), strict=True)
    outputs = np.stack([floating.run(graph, float_input(each))[graph.head.outputs[0]].ravel() for each in pictures])
    scores = 1 / (1 + np.exp(-outputs[:, 0].clip(-30)))
    right, _, _, overlap, _ = measure(scores, outputs[:, 1:], np.stack(list(map(box_head.largest, truths)))).values()
    assert right == 100 and overlap > 70


def test_accuracy_is_counted_as_by_hand():
    truths = np.float32([[0, 0, 1, 1], [0, 0, 0.5, 0.5], [0, 0, 1, 1], [0, 0, 0, 0]])
    boxes = np.float32([[0, 0, 1, 0.6], [0.5, 0.5, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1]])
    found = measure(np.array([0.9, 0.9, 0.1, 0.9]), boxes, truths)
    assert list(found.values()) == pytest.approx([50, 200 / 3, 200 / 3, 160 / 3, 100 / 3])


def test_pictures_without_the_class_are_refused():
    empty = [(picture, corners[:0]) for picture, corners in red_patches(0, 6)]
    with pytest.raises(YolithError, match="a label of patch"):
        box_head.train_box_head(classifier(), empty, "patch", views=2, seed=1)
