"""Detectors and classifiers on kv260, beside AMD's DPU on the same board; and the core that fills that board."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
import torchvision

from scripts.bench import tables
from scripts.bench.frames import compiled, run_frame
from yolith.hardware.targets import TARGETS
from yolith.ir.qgraph import QGraph
from yolith.sizing.search import Budget, search

TARGET = TARGETS["kv260"]
WHOLE_PART = Budget(dsp=1248, bram36=144, lut=117_120, uram=64)


def section(shared: Path) -> Iterator[str]:
    frames = [
        (
            "YOLOv5n, 640x640",
            compiled(shared, "yolov5n.pt"),
            "2.18 M cycles with several frames in flight, 3.84 M for one",
        ),
        ("YOLOv8n, 640x640", compiled(shared, "ultralytics/yolov8n.pt"), ""),
        ("YOLO11n, 640x640", compiled(shared, "ultralytics/yolo11n.pt"), ""),
        ("MobileNetV2, 224x224, seeded weights", _seeded(shared, "mobilenet_v2"), "1.03 M cycles"),
        ("ResNet-50, 224x224, seeded weights", _seeded(shared, "resnet50"), "3.18 M cycles"),
        ("YOLOv5n, 320x320", compiled(shared, "yolov5n.pt", imgsz=320), ""),
        ("YOLO11n, 384x640", compiled(shared, "ultralytics/yolo11n.pt", imgsz=(384, 640)), ""),
    ]
    rows = [(label, run_frame(graph, TARGET), published) for label, graph, published in frames]
    yield "## kv260"
    yield (
        "The published figures are those of AMD's DPU B4096 on the same board, in cycles of its 300 MHz clock. It has "
        "about 710 DSPs, which also run at twice that clock. Its figures for the classifiers are as others quote them."
    )
    yield tables.frames(TARGET, rows)
    yield from tables.waits(rows[0][1])
    yield from tables.resources(TARGET, {})

    label, graph, _ = frames[0]
    whole = search(graph, replace(TARGET, name="whole-kv260"), WHOLE_PART)[0].target
    engines = " + ".join(f"{each.taps}x{each.inputs}x{each.outputs}" for each in whole.engines)
    yield "## The whole KV260"
    yield (
        f"`yolith size yolov5n.pt --dsp {WHOLE_PART.dsp} --bram {WHOLE_PART.bram36} --uram {WHOLE_PART.uram} "
        f"--lut {WHOLE_PART.lut} --dsp-rate 2 -o whole-kv260.toml` gives a core of {engines}."
    )
    run = run_frame(graph, whole)
    yield tables.frames(whole, [(label, run, "")])
    yield from tables.waits(run)
    yield from tables.resources(whole, {})


def _seeded(shared: Path, name: str) -> QGraph:
    """One of torchvision's models. Its batch norm is fitted first, or its random values would fade to nothing."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name)
    for module in model.modules():
        module.momentum = 1.0
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        model(torch.randn(4, 3, 224, 224))
        torch.save(model.eval(), path := Path(folder, "model.pt"))
        return compiled(shared, path, imgsz=224)
