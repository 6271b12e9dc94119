"""YOLOv2 and small detectors on z7020, beside the published designs for that chip."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.bench import tables
from scripts.bench.frames import compiled, run_frame
from tb.golden.seeded_darknet import write_weights
from yolith.hardware.targets import TARGETS
from yolith.ir.qgraph import QGraph

TARGET = TARGETS["z7020"]
PUBLISHED = {"published design": ["180", "36,200 (68%)", "", "110"]}


def section(shared: Path) -> Iterator[str]:
    cfg, graphs = shared / "models/darknet/yolov2-voc.cfg", dict[str, QGraph]()
    with tempfile.TemporaryDirectory() as folder:
        weights = write_weights(cfg, Path(folder, "seeded.weights"))
        for bits in 16, 8:
            graph = compiled(shared, weights, target=TARGET.name, cfg=cfg, imgsz=416, act_bits=bits)
            graphs[f"YOLOv2, 416x416, {bits}-bit"] = graph
    for label, model, side in (
        ("YOLOv5n", "yolov5n.pt", 640),
        ("YOLO11n", "ultralytics/yolo11n.pt", 320),
        ("Yolo-Fastest 1.1", "darknet/yolo-fastest-1.1.weights", 320),
    ):
        graphs[f"{label}, {side}x{side}, 8-bit"] = compiled(shared, model, target=TARGET.name, imgsz=side, act_bits=8)
    runs = {label: run_frame(graph, TARGET) for label, graph in graphs.items()}
    published = {"YOLOv2, 416x416, 16-bit": "37.5 M cycles claimed; another open design 147 M"}

    yield "## z7020"
    yield (
        "YOLOv2 is yolov2-voc.cfg with seeded weights. The count stops while the host does its reorg. The "
        f"array makes {TARGET.multipliers} products a cycle with 8-bit activations, and half as many with 16-bit ones."
    )
    yield tables.frames(TARGET, [(label, run, published.get(label, "")) for label, run in runs.items()])
    yield (
        "The design that this target follows claims 4 frames a second, or 37.5 M cycles, which would need 392 products "
        "in every cycle from its 180 DSPs. The 147 M cycles are those of another open design on the same chip."
    )
    yield from tables.resources(TARGET, PUBLISHED)
