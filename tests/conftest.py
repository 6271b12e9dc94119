import os
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock

import yolith
from yolith.cli import main
from yolith.vision.images import encode_image

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of outside models and data: ../shared, or what YOLITH_SHARED names."""
    folder = Path(os.environ.get("YOLITH_SHARED", ROOT.parent / "shared"))
    if not (folder / "models").is_dir():
        pytest.skip(f"needs the outside models and data, which are not in {folder} (set YOLITH_SHARED)")
    return folder


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A temporary folder that all the xdist workers of one run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def yolov5n(shared, run_folder):
    """The path of stock YOLOv5n, compiled once a run for z7100 at 640x640."""
    path = run_folder / "yolov5n.ylt"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            yolith.compile(shared / "models/yolov5n.pt", shared / "data/coco/images/train").save(path)
    return path


@pytest.fixture(scope="session")
def assets():
    """The folder of the `ultralytics` package that holds bus.jpg and zidane.jpg."""
    return Path(find_spec("ultralytics").origin).parent / "assets"


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """The path of a small classic YOLOv5 checkpoint with random weights and two classes, trained at 64x64."""
    import torch

    from tests.frontend.classic_yolov5 import Model

    path = tmp_path_factory.mktemp("model") / "small.pt"
    torch.save({"model": Model(), "opt": {"imgsz": 64}}, path)
    return path


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    """A folder of sixteen small pictures of coloured blocks, 00.png to 15.png."""
    folder = tmp_path_factory.mktemp("pictures")
    for index, blocks in enumerate(np.random.default_rng(0).integers(0, 256, (16, 6, 8, 3), np.uint8)):
        (folder / f"{index:02}.png").write_bytes(encode_image(blocks.repeat(10, axis=0).repeat(10, axis=1), ".png"))
    return folder


@pytest.fixture(scope="session")
def small_network(small_model, pictures):
    """The path of `small_model`, compiled for z7100. It needs no outside data."""
    path = small_model.with_suffix(".ylt")
    yolith.compile(small_model, pictures).save(path)
    return path


@pytest.fixture
def command(capfd):
    """Runs `yolith` in this process, and gives its exit status and all that it printed."""

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
