"""C gives Python's boxes and landmarks for each family of deployed detectors."""

import shutil

import pytest

import yolith
from tests.c.networks import assert_same_result, host_only, noise
from tests.c.test_decode import in_python, prepare
from tests.heads import seeded
from tests.heads.test_deployed import FAMILIES, TRAINED
from yolith.vision.images import read_image


def assert_c_agrees(probe, network, picture):
    prepare(probe, network, picture)
    for conf, iou in (0.05, 0.9), (0.25, 0.45):
        assert_same_result(probe, result := in_python(network, conf, iou, picture), conf, iou)
    assert result.detections


@host_only
@pytest.mark.parametrize("family", FAMILIES)
def test_a_seeded_model_gives_python_s_result(probe, family, pictures, tmp_path):
    (tmp_path / "calibration").mkdir()
    shutil.copy(pictures / "00.png", tmp_path / "calibration")
    model = getattr(seeded, family)(tmp_path / "m.onnx", "usual", (32, 96))
    assert_c_agrees(probe, yolith.compile(model, tmp_path / "calibration", head=family), noise(0, 50, 70))


@host_only
@pytest.mark.full_size
@pytest.mark.parametrize("file", TRAINED)
def test_a_trained_model_gives_python_s_result(probe, file, shared, assets):
    network = yolith.compile(shared / "models/others" / file, assets, head=TRAINED[file][0])
    assert_c_agrees(probe, network, read_image(assets / "zidane.jpg"))
