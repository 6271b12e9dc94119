"""The stock networks on a target that has no published design to stand beside: a file's, for one."""

from collections.abc import Iterator
from pathlib import Path

import yolith
from scripts.bench import tables
from scripts.bench.frames import run_frame
from yolith.hardware.target_file import target as find_target

MODELS = {
    "YOLOv5n, 640x640": "models/yolov5n.pt",
    "MobileNetV1 0.25, 128x128": "models/mobilenet/mobilenet_v1_0.25_128_quant.tflite",
}


def section(shared: Path, name: str) -> Iterator[str]:
    """`name` is a built-in target's, or a file's path."""
    target = find_target(name)
    rows, refusals = [], []
    for label, model in MODELS.items():
        try:
            graph = yolith.compile(shared / model, shared / "data/coco/images/train", target=name).qgraph
        except yolith.UnsupportedModel as error:
            refusals.append(f"{label}, does not fit: {error}")
        else:
            rows.append((f"{label}, {graph.activation_bits}-bit", run_frame(graph, target), ""))
    memory = target.memory
    yield f"## {target.name}"
    yield (
        f"The simulated memory moves {memory.bytes_per_cycle} bytes a cycle, charges bursts in units of "
        f"{memory.charge_bytes} bytes, and has a latency of {memory.latency} cycles."
    )
    yield tables.frames(target, rows)
    yield from refusals
    yield from tables.resources(target, {})
