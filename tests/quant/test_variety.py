"""A folder of one narrow view must not cost the boxes that the float model finds elsewhere."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torchvision.ops import box_iou

import yolith
from tests.quant.test_quantize import conv, graph_of
from yolith.quant import quantize
from yolith.quant.calibrate import calibrate
from yolith.quant.report import layer_sqnr
from yolith.quant.stages import to_stages
from yolith.quant.variety import added_pictures
from yolith.quant.widening import distinct_pictures
from yolith.vision.images import encode_image, find_images, read_image

SIZE = (24, 40)
GRAPH = graph_of(conv("b", "a", gain=2), conv("c", "b", gain=2), conv("d", "c", activation="linear"))


def blocks(count, seed):
    random = np.random.default_rng(seed)
    colours = random.integers(0, 256, (count, 6, 10, 3)) * random.uniform(0.3, 1, (count, 1, 1, 3))
    return list(colours.astype(np.uint8).repeat(4, axis=1).repeat(4, axis=2))


def wall(count, size=SIZE, colour=(200, 195, 180)):
    return list(np.random.default_rng(0).normal(colour, 2, (count, *size, 3)).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 300, 1), (64, 64, 3)])
def test_added_pictures_have_the_shape_of_the_user_s_and_never_vary(shape):
    own = [np.zeros(shape, np.uint8)]
    first, second = added_pictures(own), added_pictures(own)
    assert {(each.shape, each.dtype.name) for each in first} == {(shape, "uint8")}
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("own", "fewest", "most"), [(wall(64), 0, 1), (blocks(1, 0) * 64, 0, 0), (blocks(32, 0), 16, 32)]
)
def test_pictures_count_for_as_much_as_they_differ(own, fewest, most):
    statistics = (calibrate(to_stages(GRAPH, SIZE), each, 16, windows=False) for each in (own, added_pictures(own)))
    assert fewest <= round(distinct_pictures(*statistics), 3) <= most


@pytest.mark.parametrize(
    ("own", "objectness", "alone"),
    [
        (blocks(32, 0), 9, True),
        (blocks(32, 0), -99, False),
        ([picture // 2 for picture in blocks(64, 0)], 9, False),
        (blocks(1, 0) * 32, 9, False),
    ],
    ids=["varied", "empty", "dim", "repeated"],
)
def test_only_varied_bright_pictures_with_objects_stand_alone(own, objectness, alone):
    last = replace(GRAPH.nodes[-1], bias=np.float32([0, 0, 0, 0, objectness, 9, 0, 0]))
    graph = replace(GRAPH, nodes=(*GRAPH.nodes[:-1], last))
    plain, offered = (quantize(graph, own, SIZE, added=added) for added in ((), added_pictures(own)))
    assert np.array_equal(plain.maps["a"].scale, offered.maps["a"].scale) == alone


@pytest.mark.parametrize("bits", [8, 16])
def test_network_calibrated_on_a_dark_wall_follows_float_on_other_pictures(bits):
    own = wall(64, colour=(9, 9, 12))
    narrow, safe = (quantize(GRAPH, own, SIZE, "channel", bits, 8, added) for added in ((), added_pictures(own)))
    assert layer_sqnr(GRAPH, narrow, blocks(4, 1))["d"] < 15
    assert layer_sqnr(GRAPH, safe, blocks(4, 1))["d"] > 25


def share_found(network, pictures):
    """Of the float model's boxes of score 0.35 or more: with the same class, and an IoU over 0.7."""
    found = []
    with yolith.Detector(network, "float", conf=0.35) as exact, yolith.Detector(network, "ref") as rounded:
        for wanted, given in zip(exact.detect_all(pictures), rounded.detect_all(pictures), strict=True):
            for each in wanted.detections:
                rivals = torch.tensor([other.box for other in given.detections if other.class_id == each.class_id])
                found.append(bool((box_iou(torch.tensor([each.box]), rivals.reshape(-1, 4)) > 0.7).any()))
    print(f"{sum(found)} of {len(found)} boxes")
    return np.mean(found)


def view(name, shared, folder):
    street = read_image(find_images(shared / "data/coco/images/train")[0])
    noise = np.random.default_rng(0).normal(0, 2, (16, *street.shape))
    pictures = {
        "wall": wall(16, (192, 256)),
        "night": (street / 12 + noise).clip(0, 255).astype(np.uint8),
        "one frame": [street] * 128,
    }
    for index, picture in enumerate(pictures.get(name, ())):
        (folder / f"{index}.bmp").write_bytes(encode_image(picture, ".bmp"))
    return folder if name in pictures else shared / "faults/models" / name


def test_yolov5n_calibrated_on_a_wall_keeps_its_boxes(shared, tmp_path):
    network = yolith.compile(shared / "models/yolov5n.pt", view("wall", shared, tmp_path), imgsz=256)
    assert share_found(network, find_images(shared / "data/coco/images/train")[:32]) >= 0.9


@pytest.mark.full_size
@pytest.mark.parametrize("name", ["empty_road", "wall", "night", "one frame"])
@pytest.mark.parametrize("model", ["yolov5n.pt", "ultralytics/yolo11n.pt", "ultralytics/yolo26n.pt"])
def test_narrow_calibration_keeps_nine_boxes_in_ten(model, name, shared, tmp_path):
    network = yolith.compile(shared / "models" / model, view(name, shared, tmp_path), imgsz=256)
    assert share_found(network, find_images(shared / "data/coco/images/val")) >= 0.9
