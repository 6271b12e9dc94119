import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock

import yolith

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of outside models and data: ../shared, or what YOLITH_SHARED names."""
    folder = Path(os.environ.get("YOLITH_SHARED", ROOT.parent / "shared"))
    if not (folder / "models").is_dir():
        reason = f"needs the outside models and data, which are not in {folder} (set YOLITH_SHARED)"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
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
