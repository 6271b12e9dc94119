"""The head that the manual shows as a TOML file runs in Python and in C, with no other change."""

import re

import numpy as np
import onnxruntime

import yolith
from tests.c.machines import HERE
from tests.c.networks import assert_same_result, noise
from tests.c.test_decode import in_python, prepare
from tests.frontend.onnx_models import Builder

PICTURE = noise(0, 8, 12).repeat(4, 0).repeat(4, 1)  # of the input's size


def fcos(path):
    op, outputs = Builder(shape=(1, 3, 32, 48)), []
    features = op("Relu", op("Conv", "x", op.random.normal(0, 0.003, (8, 3, 2, 2)), strides=[2, 2]))
    features = op("Relu", op.conv(features, 8, 8, 2, strides=[2, 2]))
    for bias in (1.5, 2.5):
        features = op("Relu", op.conv(features, 8, 8, 2, strides=[2, 2]))
        distances = op("Conv", features, op.random.normal(0, 0.1, (4, 8, 1, 1)), [bias] * 4)
        outputs += [op.conv(features, 8, 3), distances, op.conv(features, 8, 1)]
    return op.save(path, outputs)


def fcos_boxes(path):
    """Every location's class, score and corners, as FCOS defines them, from ONNX Runtime's outputs."""
    pixels = (PICTURE[:, :, ::-1] - np.float32([102.9801, 115.9465, 122.7717])).transpose(2, 0, 1)
    maps = [each[0] for each in onnxruntime.InferenceSession(path).run(None, {"x": pixels[None]})]
    for stride, (classes, distances, centreness) in zip((8, 16), (maps[:3], maps[3:]), strict=True):
        for row, column in np.ndindex(classes.shape[1:]):
            scores = 1 / np.sqrt((1 + np.exp(-classes[:, row, column])) * (1 + np.exp(-centreness[0, row, column])))
            x, y = column * stride + stride // 2, row * stride + stride // 2
            corners = np.array([x, y, x, y]) + np.exp(distances[:, row, column]) * [-1, -1, 1, 1]
            yield scores.argmax(), scores.max(), *corners.clip(0, [48, 32] * 2)


def test_the_manual_s_own_head_runs_in_python_and_in_c(probe, command, pictures, tmp_path):
    (text,) = re.findall(r"## A head\n.*?```toml\n(.*?)```", (HERE.parents[1] / "docs/extending.md").read_text(), re.S)
    (tmp_path / "fcos.toml").write_text(text)
    model, compiled = fcos(tmp_path / "fcos.onnx"), tmp_path / "fcos.ylt"
    options = "--head", tmp_path / "fcos.toml", "--calib", pictures, "--target", "tiny", "-o", compiled
    assert command("compile", model, *options).status == 0
    (tmp_path / "fcos.toml").unlink()

    network = yolith.load(compiled)
    with yolith.Detector(network, "float", conf=0.25, iou=1) as detector:
        found = [(each.class_id, each.score, *each.box) for each in detector.detect(PICTURE).detections]
    expected = sorted((each for each in fcos_boxes(model) if each[1] > 0.25), key=lambda each: -each[1])
    assert len(expected) > 5
    np.testing.assert_allclose(found, expected, atol=0.02)

    prepare(probe, network, PICTURE)
    assert_same_result(probe, result := in_python(network, picture=PICTURE))
    assert len(result.detections) > 5
