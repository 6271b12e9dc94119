"""YOLOv2 on z7020, beside the published designs for that chip."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.bench import tables
from scripts.bench.frames import compiled, run_frame
from scripts.generate import table
from tb.golden.measures import moved_bytes
from tb.golden.seeded_darknet import write_weights
from yolith.compiler import lower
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
    graphs["YOLOv5n, 640x640, 8-bit"] = compiled(shared, "yolov5n.pt", target=TARGET.name, act_bits=8)
    runs = {label: run_frame(graph, TARGET) for label, graph in graphs.items()}
    published = {"YOLOv2, 416x416, 16-bit": "37.5 M cycles claimed; another open design 147 M"}

    yield "## z7020"
    yield (
        "YOLOv2 is yolov2-voc.cfg with seeded weights. The count stops while the host does its reorg. The "
        "array makes 288 products a cycle with 8-bit activations, and 144 with 16-bit ones."
    )
    yield tables.frames(TARGET, [(label, run, published.get(label, "")) for label, run in runs.items()])
    yield (
        "The design that this target follows claims 4 frames a second, or 37.5 M cycles, which would need 392 products "
        "in every cycle from its 180 DSPs. The 147 M cycles are those of another open design on the same chip."
    )
    yield "### What the local RAM saves"
    yield "These are the megabytes that pass through the memory port, as counted from each program's instructions."
    rows: list[list[object]] = []
    for label, run in runs.items():
        programs = run.program, lower(graphs[label], TARGET, use_local_ram=False)
        with_it, without = (moved_bytes(each, TARGET)[0] for each in programs)
        rows.append([label, *(f"{each / 1e6:.1f}" for each in (without, with_it, without - with_it))])
    yield table(["frame", "without it", "with it", "saved"], rows)
    yield from tables.resources(TARGET, PUBLISHED)
