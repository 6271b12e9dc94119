"""Sifting scores as integers changes no box, and a head's points follow its boxes to the end."""

import copy
import dataclasses
import hashlib
import pickle

import numpy as np
import pytest

import yolith
from tests.c.networks import described, headed
from tests.frontend.onnx_models import Builder
from yolith.heads.logits import Logits
from yolith.inference import deferred
from yolith.inference.tiling import detect_tiled
from yolith.ir.qgraph import Map
from yolith.vision.images import read_image

SPOTS = """
maps = [["classes", "box", "points"]]
box.distances = { span = [0, 2.55] }
points = { offset = { span = [0, 2.55] }, count = 1 }
"""


def test_points_go_through_the_letterbox_and_the_tiles(pictures, tmp_path):
    op = Builder(shape=(1, 3, 16, 16))
    weight = np.zeros((7, 3, 2, 2))
    weight[0, 0], weight[5, 1] = 3, 2.55 / 4  # it scores the red, and the green moves its point to the right
    path = op.save(tmp_path / "m.onnx", [op("Conv", "x", weight, [-9.0, *[0.25] * 4, 0, 0], strides=[2, 2])])
    (tmp_path / "spots.toml").write_text(SPOTS)
    network = yolith.compile(path, pictures, head=tmp_path / "spots.toml", mean=0, std=255)

    def spots(result):
        found = sorted(result.detections, key=lambda each: each.box)
        return np.array([(*each.box, *each.keypoints[0]) for each in found])

    small, long = np.zeros((16, 32, 3), np.uint8), np.zeros((16, 80, 3), np.uint8)
    small[4:8, 8:12], small[8:12, 20:24], long[6:8, 70:72] = (230, 100, 0), (255, 200, 0), (255, 50, 0)
    with yolith.Detector(network, "ref") as detector:
        letterboxed, tiled = detector.detect(small), detect_tiled(detector, long, network.size)
    np.testing.assert_allclose(spots(letterboxed), [[9, 5, 11, 7, 14, 6, 1], [21, 9, 23, 11, 30, 10, 1]], atol=0.02)
    np.testing.assert_allclose(spots(tiled), [[70.5, 6.5, 71.5, 7.5, 72, 7, 1]], atol=0.02)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("kind", ["yolov5", "region", "dfl", *range(12)])
def test_sifting_as_integers_gives_the_boxes_of_decoding_everything(kind, dtype):
    network = headed(kind) if isinstance(kind, str) else described(kind)
    head = dataclasses.replace(network.graph.head, coding=dataclasses.replace(network.graph.head.coding, nms=True))
    random, top, outputs = np.random.default_rng(0), np.iinfo(dtype).max, {}
    for name in head.outputs:
        count = network.qgraph.maps[name].channels
        scaling = Map(count, 3, 4, random.uniform(4, 20, count) / top, random.uniform(-0.3, 0.3, count) * top)
        outputs[name] = Logits(random.integers(-top - 1, top, (count, 3, 4), dtype, endpoint=True), scaling)
    everything = head.decode({name: each.whole() for name, each in outputs.items()}, -1, every_class=True)
    edges = np.sort(everything.scores)[:: -len(everything.scores) // 20]
    for conf in (0, 1e-40, 0.25, 1, *edges.tolist(), *np.nextafter(edges, 0).tolist()):
        found, expected = head.decode(outputs, conf, every_class=True), everything.take(everything.scores > conf)
        for ours, theirs in zip(found[:3], expected[:3], strict=True):
            np.testing.assert_array_equal(ours, theirs)
    assert 0.2 < outputs[head.outputs[0]].may_score(0.5).mean() < 0.8


def test_outputs_are_hashed_only_when_read_or_kept_for_long(small_network, pictures, monkeypatch):
    hashed, picture = [], read_image(pictures / "00.png")
    monkeypatch.setattr(hashlib, "sha256", lambda *data, real=hashlib.sha256: hashed.append(1) or real(*data))
    with yolith.Detector(yolith.load(small_network), "ref") as detector:
        hashed.clear()
        for result in detector.detect_all([picture] * (deferred.MAX_WAITING + 2)):
            assert result.cycles is None
        assert not hashed
        assert result.output_sha256 == result.output_sha256 and len(hashed) == 1
        kept = list(detector.detect_all([picture] * (deferred.MAX_WAITING + 2)))
        assert len(hashed) == 3

    plain = yolith.Result(detections=result.detections, cycles=None, output_sha256=result.output_sha256)
    assert isinstance(plain.output_sha256, str) and f"output_sha256='{plain.output_sha256}'" in repr(kept[2])
    assert plain == kept[3] == pickle.loads(pickle.dumps(kept[4])) == copy.copy(kept[5])
    assert (hash(plain), dataclasses.asdict(plain)) == (hash(kept[6]), dataclasses.asdict(kept[7]))
    assert plain != dataclasses.replace(kept[8], output_sha256=None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        plain.output_sha256 = None
    with pytest.raises(TypeError):
        yolith.Result((), None)
