"""The input's range, channel order and fit are known, checked or refused, and always stated."""

import json
import logging
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest

import yolith
from tests.frontend.onnx_models import Builder, run_onnxruntime
from tests.frontend.test_classifiers import tflite_mobilenet, torch_mobilenet
from yolith import frontend
from yolith.frontend.normalisation import from_statistics
from yolith.ir.feed import Feed
from yolith.pipeline.input_range import check_range
from yolith.reference import floating
from yolith.vision.images import read_image, write_image
from yolith.vision.letterbox import float_input, network_input

RED, BLUE, GREY = (230, 20, 20), (20, 20, 230), (90, 90, 90)


def square(colour, light=1.0):
    picture = np.full((32, 32, 3), GREY, np.uint8)
    picture[8:16, 16:24] = colour
    return np.uint8(picture * light)


def folder_of(path, picture):
    (path / "calibration").mkdir()
    write_image(path / "calibration/a.png", picture)
    return path / "calibration"


def red_finder(path, full=1.0, black=0.0, red=0, late=1.0, before=lambda op: "x"):
    """A detector of red cells, whose input runs from `black` to `full`. `late` divides it after the first layer."""
    op = Builder(shape=(1, 3, 32, 32))
    mean = np.eye(3)[..., None, None] * np.full((2, 2), 1 / 4)
    value = op("Conv", before(op), mean / (full - black), np.full(3, -black / (full - black)), strides=[2, 2])
    for gain in (1 / late, 1):
        value = op("Conv", op("Relu", value), mean * gain, strides=[2, 2])
    weight = np.zeros((6, 3, 1, 1))
    weight[4, red], weight[4, 1] = 10, -10
    logits = op("Conv", value, weight, [0.0, 0, 0, 0, -5, 5])
    return op.save(path / "m.onnx", [op("Sigmoid", logits)], anchors=[8, 8])


def found(network, picture):
    with yolith.Detector(network, "ref") as detector:
        return len(detector.detect(picture).detections)


@pytest.mark.parametrize("view", [square(RED), square(RED, 0.5), square(GREY), square(GREY, 0)])
def test_sound_detector_keeps_its_default_whatever_its_pictures_show(view, tmp_path):
    assert yolith.compile(red_finder(tmp_path), folder_of(tmp_path, view)).graph.feed == Feed()


@pytest.mark.parametrize(
    ("model", "view", "flags"),
    [
        ({"full": 255}, RED, {"mean": 0, "std": 1}),
        ({"full": 255}, GREY, None),
        ({"late": 255}, RED, {"mean": 0, "std": 1}),
        ({"black": -1}, (200, 40, 40), {"mean": 127.5, "std": 127.5}),
    ],
)
def test_detector_that_contradicts_the_default_is_refused_with_its_flags(model, view, flags, tmp_path):
    path, calibration = red_finder(tmp_path, **model), folder_of(tmp_path, square(view))
    with pytest.raises(yolith.UnsupportedModel, match=r"does not seem to be 0\.\.1.*--mean 0 --std 1 "):
        yolith.compile(path, calibration)
    if flags:
        assert found(yolith.compile(path, calibration, **flags), square(RED)) == 1


def test_detector_that_divides_its_bytes_itself_needs_no_flag(tmp_path):
    path = red_finder(tmp_path, before=lambda op: op("Div", "x", 255.0))
    assert found(yolith.compile(path, folder_of(tmp_path, square(RED))), square(RED)) == 1


def test_input_of_bytes_is_known_by_its_type(tmp_path):
    model = onnx.load(path := red_finder(tmp_path, 255, before=lambda op: op("Cast", "x", to=onnx.TensorProto.FLOAT)))
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    onnx.save(model, path)
    assert found(yolith.compile(path, folder_of(tmp_path, square(RED))), square(RED)) == 1


@pytest.mark.parametrize("name", ["yolov5n.pt", "ultralytics/yolo26n.pt"])
def test_trained_detector_passes_on_a_dark_view_and_fails_once_it_takes_bytes(name, shared):
    graph, dark = frontend.load(shared / "models" / name), [np.full((128, 128, 3), 9, np.uint8)]
    check_range(replace(graph, feed=Feed()), dark)
    first, *others = graph.nodes
    with pytest.raises(yolith.UnsupportedModel, match=r"normally to 0\.\.255"):
        check_range(replace(graph, nodes=(replace(first, weight=first.weight / 255), *others)), dark)


@pytest.mark.parametrize("name", ["yolox_nano", "yunet_n_320"])
def test_models_trained_on_bytes_contradict_the_default(name, shared):
    graph = frontend.load(shared / f"models/others/{name}.onnx", head="none")
    with pytest.raises(yolith.UnsupportedModel, match=r"normally to 0\.\.255"):
        check_range(replace(graph, feed=Feed()), [np.zeros((128, 128, 3), np.uint8)])


def test_family_with_a_range_of_its_own_is_not_assumed_to_take_fractions_without_its_head(shared):
    assert frontend.load(shared / "models/others/scrfd_500m_kps.onnx", head="none").feed.range_basis == "unknown"


def small_gain(path):
    op = Builder()
    return op.save(path / "m.onnx", [op.conv(op("Mul", "x", 0.05), 3, 4)])


@pytest.mark.parametrize(
    ("make", "head"),
    [
        (small_gain, "none"),
        (lambda path: torch_mobilenet(path / "m.onnx"), None),
        (lambda path: tflite_mobilenet(path / "m.tflite"), None),
    ],
)
def test_range_that_nothing_shows_is_refused_with_its_flags(make, head, pictures, tmp_path):
    with pytest.raises(yolith.UnsupportedModel, match=r"does not show how its input is scaled.*--mean 0 --std 255"):
        yolith.compile(make(tmp_path), pictures, head=head)


def test_blue_first_has_a_flag_that_costs_no_cycle(command, tmp_path):
    calibration = folder_of(tmp_path, np.vstack([square(RED)[:16], square(BLUE)[:16]]))
    usual = yolith.compile(red_finder(tmp_path), calibration)
    flags = "--bgr", "--mean", 0, "--std", 1, "--calib", calibration, "-o", tmp_path / "m.ylt"
    assert command("compile", red_finder(tmp_path, 255, red=2), *flags).status == 0
    network = yolith.load(tmp_path / "m.ylt")
    assert (found(network, square(RED)), found(network, square(BLUE))) == (1, 0)
    assert network.program.estimated_cycles == usual.program.estimated_cycles


@pytest.mark.parametrize("first", [{"pads": [1] * 4}, {}, {"group": 3}])
def test_mean_and_std_stay_red_first_for_a_model_that_takes_blue_first(first, pictures, tmp_path):
    op, picture, mean, std = Builder(), read_image(pictures / "00.png")[:16, :24], (123, 117, 104), (50, 60, 70)
    path = op.save(tmp_path / "m.onnx", [op.conv("x", 3 // first.get("group", 1), 6, 3, **first)])
    graph = frontend.load(path, head="none", fed=from_statistics(mean, std), bgr=True)
    ((expected,),) = run_onnxruntime(path, np.float32((picture - np.array(mean)) / std).transpose(2, 0, 1)[::-1].copy())
    np.testing.assert_allclose(floating.run(graph, float_input(picture))[graph.head.outputs[0]], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ((), ("RGB, assumed", "0..1 (--mean 0 --std 255), assumed", "letterbox: ")),
        (("--rgb", "--fit", "corner"), ("RGB, as given", "0..1", "corner: ")),
        (("--bgr", "--mean", 127.5, "--std", 127.5, "--fit", "crop"), ("BGR, as given", "-1..1", "cover 32x32")),
    ],
)
def test_compile_and_info_state_range_order_and_fit(flags, lines, command, tmp_path):
    calibration = folder_of(tmp_path, square(RED))
    compiled = command("compile", red_finder(tmp_path), *flags, "--calib", calibration, "-o", tmp_path / "m.ylt")
    for printed in (compiled.out, command("info", tmp_path / "m.ylt").out):
        assert all(line in printed for line in lines)


def test_range_of_an_older_file_is_said_to_be_unrecorded(command, small_network, tmp_path):
    network = yolith.load(small_network)
    replace(network, graph=replace(network.graph, feed=None)).save(tmp_path / "old.ylt")
    assert "range        not recorded" in command("info", tmp_path / "old.ylt").out


def test_fit_has_a_flag(tmp_path):
    graph = frontend.load(red_finder(tmp_path), fit="stretch")
    assert network_input(graph, square(RED)[:8], graph.size)[1].resized == (32, 32)
    with pytest.raises(yolith.YolithError, match="no fit is called 'pad'"):
        frontend.load(red_finder(tmp_path), fit="pad")


def test_every_warning_is_stored_even_where_logging_is_silenced(command, pictures, tmp_path, caplog):
    op = Builder()
    path = op.save(tmp_path / "m.onnx", [op("Exp", op.conv("x", 3, 4))])
    (tmp_path / "few").mkdir()
    shutil.copy(pictures / "00.png", tmp_path / "few")
    with caplog.at_level(logging.ERROR, "yolith"):
        yolith.compile(path, tmp_path / "few", head="none", mean=0, std=255).save(tmp_path / "m.ylt")
    printed = command("info", tmp_path / "m.ylt").out
    assert "left to you" in printed and "too few" in printed


def test_size_takes_the_flags_that_a_model_asks_for(command, tmp_path):
    op, flags = Builder(), ("--target", "z7100", "--json", tmp_path / "size.json")
    path = op.save(tmp_path / "m.onnx", [op.conv("x", 3, 6)])
    assert "--anchors" in command("size", path, *flags).err
    asked = "--head", "yolov5", "--anchors", "8,8", "--mean", 0, "--std", 1, "--bgr", "--fit", "stretch"
    assert command("size", path, *flags, *asked).status == 0
    assert json.loads((tmp_path / "size.json").read_text())["cycles"] > 0
