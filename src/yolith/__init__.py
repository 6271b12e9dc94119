"""Yolith: an open FPGA accelerator for object detection. The names here are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

from yolith.errors import HardwareFault, UnsupportedModel, YolithError

if TYPE_CHECKING:
    from yolith.detector import Detection, Detector, Prediction, Result
    from yolith.network import Network, load
    from yolith.pipeline import compile
    from yolith.vision.video import Video

__all__ = [
    "Detection",
    "Detector",
    "HardwareFault",
    "Network",
    "Prediction",
    "Result",
    "UnsupportedModel",
    "Video",
    "YolithError",
    "compile",
    "load",
]

# Imported on first use, so that `yolith --help` is quick and a host without PyTorch can run programs.
_MODULES = {
    "Detection": "detector",
    "Detector": "detector",
    "Prediction": "detector",
    "Result": "detector",
    "Network": "network",
    "load": "network",
    "compile": "pipeline",
    "Video": "vision.video",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'yolith' has no attribute {name!r}")
    return getattr(import_module(f"yolith.{_MODULES[name]}"), name)
