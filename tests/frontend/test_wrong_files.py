"""A model file that cannot be read is refused with the true cause, and with what to do."""

import pytest
import torch

from tests.frontend.classic_yolov5 import Model
from tests.frontend.test_darknet import PLAIN, saved
from yolith import frontend
from yolith.errors import YolithError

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
