"""The frames that the compiler is tuned on, and the others on which it is then judged.

A schedule depends only on a network's shapes, so nothing here is calibrated.
"""

import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import torch
import torchvision

import yolith
from yolith.compiler import Prepared, prepare
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.qgraph import QGraph
from yolith.pipeline import load_model
from yolith.quant.outline import outline

Z7100 = TARGETS["z7100"]
SLOW_MEMORY = replace(Z7100, name="z7100 at 12 bytes a cycle", memory=replace(Z7100.memory, bytes_per_cycle=12))
EMBEDDED = "gpr"


@dataclass(frozen=True)
class Frame:
    model: str  # a file among the outside models, the name of one of torchvision's, or `EMBEDDED`
    size: int
    target: Target = Z7100
    bits: int = 8

    def __str__(self) -> str:
        return f"{Path(self.model).stem} at {self.size} on {self.target.name}"

    def prepared(self, shared: Path) -> Prepared:
        return prepare(_graph(shared, self.model, self.size, self.bits), self.target)


_V5, _V8, _V11 = "yolov5n.pt", "ultralytics/yolov8n.pt", "ultralytics/yolo11n.pt"
_FASTEST = "darknet/yolo-fastest-1.1.weights"

SIMULATED = (Frame(_V5, 640), Frame(_V11, 320), Frame(_V8, 224), Frame(_FASTEST, 320))
"""These run on the RTL, and the timing model is fitted to them."""

TRAINING = (
    *(Frame(_V5, 640, target) for target in (Z7100, SLOW_MEMORY, TARGETS["z7100x"], TARGETS["kv260"])),
    *(Frame(model, 640) for model in (_V8, _V11, "ultralytics/yolov8n-seg.pt")),
    *(Frame(_FASTEST, 320, target) for target in (Z7100, TARGETS["z7020"])),
    Frame("resnet18", 224),
)
"""The scheduler is fitted to these. A new target whose proportions differ from the others' should join them."""

HELD_OUT = (
    Frame("ultralytics/yolo26n.pt", 640),
    Frame("ultralytics/yolo26n.pt", 640, TARGETS["z7100x"]),
    Frame("ultralytics/yolo11n-pose.pt", 640),
    Frame("mobilenet_v3_small", 224),
    Frame(EMBEDDED, 224),
    Frame(EMBEDDED, 224, TARGETS["z7020"]),
    Frame("mobilenet/mobilenet_v1_0.25_128_quant.tflite", 128, TARGETS["k325t"], bits=16),
)
"""Nothing is fitted to these networks."""


@cache
def _graph(shared: Path, model: str, size: int, bits: int) -> QGraph:
    if model == EMBEDDED:
        return yolith.load(model).qgraph
    with tempfile.TemporaryDirectory() as folder:
        path = shared / "models" / model
        if not path.suffix:
            torch.save(torchvision.models.get_model(model).eval(), path := Path(folder, "model.pt"))
        return outline(*load_model(path, size), bits)
