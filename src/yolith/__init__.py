"""Yolith: an open FPGA accelerator for object detection. The names here are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

from yolith.errors import HardwareFault, UnsupportedModel, YolithError

if TYPE_CHECKING:
    from yolith.inference.detector import Detection, Detector, Prediction, Result
    from yolith.network import Network, load
    from yolith.pipeline import compile
    from yolith.radar.survey import RadarLine, RadarTarget, find_targets
    from yolith.vision.video import Video

__all__ = [
    "Detection",
    "Detector",
    "HardwareFault",
    "Network",
    "Prediction",
    "RadarLine",
    "RadarTarget",
    "Result",
    "UnsupportedModel",
    "Video",
    "YolithError",
    "compile",
    "find_targets",
    "load",
]

# Imported on first use, so that `yolith --help` is quick and a host without PyTorch can run programs.
_MODULES = {
    "Detection": "inference.detector",
    "Detector": "inference.detector",
    "Prediction": "inference.detector",
    "Result": "inference.detector",
    "Network": "network",
    "load": "network",
    "compile": "pipeline",
    "Video": "vision.video",
    "RadarLine": "radar.survey",
    "RadarTarget": "radar.survey",
    "find_targets": "radar.survey",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'yolith' has no attribute {name!r}")
    return getattr(import_module(f"yolith.{_MODULES[name]}"), name)
