"""A model file that cannot be read is refused with the true cause, and with what to do."""

import re

import numpy as np
import pytest
import torch

import yolith
from tests.frontend.classic_yolov5 import Model
from tests.frontend.onnx_models import Builder
from tests.frontend.test_classifiers import tflite_mobilenet
from tests.frontend.test_darknet import LOGITS, NET, PLAIN, REGION, conv, saved
from tests.frontend.test_onnx_heads import decoded
from yolith import frontend
from yolith.errors import UnsupportedModel, YolithError
from yolith.pipeline import load_model

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 4062133\n"


@pytest.mark.parametrize("name", ["m.pt", "m.onnx", "m.tflite", "net.weights", "net.cfg"])
def test_git_lfs_pointer(tmp_path, name):
    weights = saved(tmp_path, PLAIN)
    (tmp_path / name).write_text(POINTER)
    with pytest.raises(YolithError, match=f"{name}: a Git LFS pointer.*git lfs pull"):
        frontend.load(weights, cfg=tmp_path / name) if name == "net.cfg" else frontend.load(tmp_path / name)


class Depth(torch.nn.Module):
    f = -1


def replacing(index, module):
    model = Model()
    module.f = -1
    model.model[index] = module
    return {"model": model}


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (
            lambda path: torch.save(replacing(-1, Depth()), path),
            "the head is .*Depth.*--head none.*export the model to ONNX",
        ),
        (lambda path: torch.save(replacing(1, torch.nn.GELU()), path), "GELU .*export the model to ONNX"),
        (lambda path: torch.save(torch.nn.Conv2d(3, 4, 1), path), "holds a Conv2d.*export the model to ONNX"),
        (lambda path: torch.save(Model().state_dict(), path), "state_dict.*export the model to ONNX"),
        (lambda path: torch.jit.trace(torch.nn.ReLU(), torch.zeros(1)).save(path), "TorchScript.*ONNX"),
        (lambda path: torch.save(Model(), path, _use_new_zipfile_serialization=False), "before 1.6; save it again"),
    ],
)
def test_sound_pt_file_is_not_called_damaged(tmp_path, save, cause):
    save(tmp_path / "m.pt")
    with pytest.raises(YolithError, match=cause):
        frontend.load(tmp_path / "m.pt")


def assert_lists(error, *causes):
    message = str(error.value)
    assert f"{len(causes)} things keep it from running" in message
    assert all(any(re.search(cause, line) for line in message.splitlines()) for cause in causes), message


def test_onnx_file_gets_one_message_with_all_that_is_in_the_way(tmp_path):
    op = Builder()
    x = op.conv(op("Erf", op.conv(op("Erf", op.conv("x", 3, 8), name="first"), 8, 8)), 8, 8, 3, strides=[3, 3])
    x = op.conv(op("Clip", op("Resize", x, "", [1.0, 1, 3, 3]), 0.0, 20.0), 8, 8)
    with pytest.raises(UnsupportedModel, match=r"--head none$") as error:
        frontend.load(op.save(tmp_path / "m.onnx", [op.conv(x, 8, 3), op.conv(x, 8, 3), op.conv(x, 8, 3)]))
    assert_lists(error, r"first \(Erf\) and 1 more", "stride 3", "resizing by 3x3", "none of SiLU", "last convolutions")


def test_operators_after_one_of_unknown_shape_are_listed_too(tmp_path):
    op = Builder()
    x = op("Mystery", op.conv("x", 3, 8), domain="vendor")
    with pytest.raises(UnsupportedModel) as error:
        frontend.load(op.save(tmp_path / "m.onnx", [op.conv(op("Elu", op.conv(x, 8, 8)), 8, 8)]))
    assert_lists(error, "Mystery is not supported", "Elu is not supported")


def test_checkpoint_gets_one_message_with_all_that_is_in_the_way(tmp_path):
    contents = replacing(-1, Depth())
    contents["model"].model[1].act = contents["model"].model[3].act = torch.nn.GELU()
    contents["model"].model[2].cv1.act = torch.nn.ELU()
    torch.save(contents, tmp_path / "m.pt")
    with pytest.raises(UnsupportedModel, match="export the model to ONNX") as error:
        frontend.load(tmp_path / "m.pt")
    assert_lists(error, "model.1.act and 1 more: GELU", "model.2.cv1.act: ELU", "the head is .*Depth")


def test_darknet_cfg_gets_one_message_with_all_that_is_in_the_way(tmp_path):
    weights = saved(tmp_path, PLAIN)
    (tmp_path / "net.cfg").write_text(NET + conv(stride=4) + conv(12, "selu") + "[crop]\n" + LOGITS + REGION)
    with pytest.raises(UnsupportedModel) as error:
        frontend.load(weights)
    assert_lists(error, "activation=selu", r"\[crop\] is not supported", "conv0: stride 4")


def test_layers_beyond_the_engines_are_listed_together_before_calibration(tmp_path):
    with pytest.raises(UnsupportedModel) as error:
        yolith.compile(saved(tmp_path, NET + conv(stride=4) + conv(size=31) + LOGITS + REGION), tmp_path / "none")
    assert_lists(error, "conv0: stride 4", "conv1: kernel 31x31")


def small_file(kind, folder):
    if kind == "tflite":
        return tflite_mobilenet(folder / "m.tflite", "int8", keras=True)
    if kind == "weights":
        return saved(folder, PLAIN)
    op = Builder()
    return op.save(folder / "m.onnx", [decoded(op, 2)])


@pytest.mark.parametrize("kind", ["onnx", "tflite", "weights"])
def test_damaged_file_is_refused_in_words_or_still_read(kind, tmp_path):
    """A flipped bit in a weight cannot be noticed, but nothing may end in a traceback."""
    path, random, refused = small_file(kind, tmp_path), np.random.default_rng(0), 0
    whole = path.read_bytes()
    for length in random.integers(len(whole) - 1, size=10):
        path.write_bytes(whole[:length])
        with pytest.raises(YolithError, match=rf"{path.name}: .*(truncated|damaged)"):
            load_model(path, None)
    for place in random.integers(8 * len(whole), size=60):
        flipped = bytearray(whole)
        flipped[place // 8] ^= 1 << place % 8
        path.write_bytes(flipped)
        try:
            load_model(path, None)
        except YolithError:
            refused += 1
    assert refused or kind == "weights"
