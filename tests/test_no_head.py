"""`--head none`: a model whose head is not known gives its outputs as arrays."""

import json

import numpy as np
import pytest
import torch

import yolith
from tests.families.agreeing import in_float
from tests.frontend.onnx_models import Builder, assert_imports_as_it_runs, run_onnxruntime
from tests.frontend.test_classifiers import CLASSES, PIXELS, tflite_mobilenet
from tests.frontend.tflite_models import litert
from tests.frontend.ultralytics_models import save_model
from yolith import frontend
from yolith.reference import floating
from yolith.vision.images import read_image, write_image
from yolith.vision.letterbox import float_input

UNIT = "--mean", 0, "--std", 255


def test_own_outputs_come_back_by_name_from_the_core(command, pictures, tmp_path):
    op, picture = Builder(shape=(1, 3, 16, 24)), read_image(pictures / "00.png")[:16, :24]
    features = op("Relu", op.conv("x", 3, 8, 3, pads=[1] * 4))
    heat = op("Sigmoid", op.conv(features, 8, 3))
    outputs = [heat, op("MaxPool", heat, kernel_shape=[2, 2], strides=[2, 2]), op("Concat", features, heat, axis=1)]
    path = op.save(tmp_path / "m.onnx", outputs := [*outputs, op("Identity", heat)])
    write_image(tmp_path / "a.png", picture)

    outcome = command("compile", path, "--calib", pictures, "-o", tmp_path / "m.ylt")
    assert outcome.status == 2 and "--head none" in outcome.err
    outcome = command("compile", path, "--calib", pictures, "--head", "none", *UNIT, "-o", tmp_path / "m.ylt")
    assert (outcome.status, outcome.err) == (0, "")
    outcome = command("run", tmp_path / "m.ylt", tmp_path / "a.png", "--json", tmp_path / "a.json")
    assert outcome.status == 0 and f"{heat} (3x16x24)" in outcome.out
    (record,) = json.loads((tmp_path / "a.json").read_text())["images"]
    with yolith.Detector(yolith.load(tmp_path / "m.ylt"), "ref") as detector:
        result = detector.detect(picture)
    assert list(result.outputs) == outputs and result.output_sha256 == record["output_sha256"] and not result.detections
    for name, (expected,) in zip(outputs, run_onnxruntime(path, float_input(picture)), strict=True):
        np.testing.assert_allclose(result.outputs[name], expected, atol=0.1 * expected.max())
        np.testing.assert_allclose(record["outputs"][name], result.outputs[name], atol=1e-6)

    assert command("eval", tmp_path / "m.ylt", "--data", pictures, "--json", tmp_path / "e.json").status == 0
    sqnr = json.loads((tmp_path / "e.json").read_text())["sqnr"]
    assert list(sqnr) == outputs and all(25 < each < 60 for each in sqnr.values())
    outcome = command("run", tmp_path / "m.ylt", pictures / "00.png", "--backend", "ref", "--tile-height", 20)
    assert outcome.status == 2 and "no head" in outcome.err


def test_decoding_that_the_core_cannot_run_is_cut_off_with_a_warning(tmp_path, caplog):
    op = Builder()
    ends = [op.conv(op("Relu", op.conv("x", 3, 8)), 8, width) for width in (6, 12)]
    rows = [op("Reshape", op("Transpose", end, perm=[0, 2, 3, 1]), [1, -1, 6]) for end in ends]
    graph = frontend.load(op.save(tmp_path / "m.onnx", [op("Exp", op("Concat", *rows, axis=1))]), head="none")
    assert graph.head.labels == ends and f"the last convolutions, {', '.join(ends)}; " in caplog.text


def test_model_may_rescale_its_picture(tmp_path):
    op = Builder()
    output = op.conv(op("Div", op("Sub", "x", 0.45), 0.25), 3, 5, 3, pads=[1] * 4)
    assert_imports_as_it_runs(op.save(tmp_path / "m.onnx", [output]), head="none")


def test_known_head_gives_its_logits(small_model, pictures):
    network, usual = in_float(small_model, None, "none"), frontend.load(small_model)
    with yolith.Detector(network, "float") as detector:
        arrays = detector.detect(pixels := np.resize(read_image(pictures / "00.png"), (64, 64, 3))).outputs
    expected = floating.run(usual, float_input(pixels))
    assert tuple(arrays) == usual.head.outputs and all(np.array_equal(arrays[name], expected[name]) for name in arrays)


def test_unknown_head_of_a_checkpoint_gives_the_maps_that_it_reads(tmp_path, caplog):
    model = save_model(tmp_path / "m.pt", "yolov8n")
    model.model[-1].__class__ = Unheard
    torch.save({"model": model}, tmp_path / "m.pt")
    with pytest.raises(yolith.UnsupportedModel, match=r"model\.22: the head is .*Unheard.*--head none"):
        frontend.load(tmp_path / "m.pt")
    graph = frontend.load(tmp_path / "m.pt", head="none")
    assert [name.split(".")[1] for name in graph.head.outputs] == ["15", "18", "21"] and "Unheard" in caplog.text


def pooled(op, x):
    return op("Flatten", op.conv(op("GlobalAveragePool", op("Relu", x)), 8, 4))


ENDINGS = {
    "pooled sigmoid": lambda op, x: op("Sigmoid", pooled(op, x)),
    "pooled softmax": lambda op, x: op("Softmax", pooled(op, x)),
    "pooled log-softmax": lambda op, x: op("LogSoftmax", pooled(op, x)),
    "softmax of an average": lambda op, x: op("Softmax", op("Flatten", op("GlobalAveragePool", x))),
    "softmax of each pixel": lambda op, x: op("Softmax", op.conv(op("Relu", x), 8, 4), axis=1),
    "local average": lambda op, x: op.conv(op("AveragePool", op("Relu", x), kernel_shape=[2, 2], strides=[2, 2]), 8, 4),
    "gain after a ReLU": lambda op, x: op.conv(op("Mul", op("Relu", x), 2.0), 8, 4),
    "transposed after linear": lambda op, x: op(
        "ConvTranspose", op("Sub", x, 4.0), op.random.normal(size=(8, 4, 2, 2)), strides=[2, 2]
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_array_is_the_model_s_output(ending, pictures, tmp_path):
    op, picture = Builder(shape=(1, 3, 60, 80)), read_image(pictures / "00.png")
    output = ENDINGS[ending](op, op.conv("x", 3, 8, 3, pads=[1] * 4))
    path = op.save(tmp_path / "m.onnx", [output])
    yolith.compile(path, pictures, head="none", mean=0, std=255).save(tmp_path / "m.ylt")
    network, ((expected,),) = yolith.load(tmp_path / "m.ylt"), run_onnxruntime(path, float_input(picture))
    assert not network.calibration.warnings
    for backend, share in (("float", 1e-4), ("ref", 0.05)):
        with yolith.Detector(network, backend) as detector:
            ours = detector.detect(picture).outputs[output].reshape(expected.shape)
        assert np.linalg.norm(ours - expected) < share * np.linalg.norm(expected), backend


def test_softmax_over_another_axis_is_left_to_the_user_with_a_warning(tmp_path, caplog):
    op = Builder()
    graph = frontend.load(op.save(tmp_path / "m.onnx", [op("Softmax", op.conv("x", 3, 4))]), head="none")
    assert not graph.head.last_steps and "only over the channels" in caplog.text


def test_array_of_a_tflite_classifier_holds_its_scores(tmp_path):
    path = tflite_mobilenet(tmp_path / "m.tflite", rescaling=True)
    with yolith.Detector(in_float(path, None, "none"), "float") as detector:
        (ours,) = detector.detect(PIXELS).outputs.values()
    np.testing.assert_allclose(ours.reshape(CLASSES), litert(path)(PIXELS), rtol=1e-4)


class Unheard(torch.nn.Module):
    pass
