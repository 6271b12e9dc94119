"""YOLOv5n on z7100, beside the published design and AMD's DPU."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yolith
from scripts import synth
from scripts.bench import host, tables
from scripts.bench.frames import Run, compiled, run_frame
from scripts.generate import table
from scripts.yosys import synthesise
from tb.golden.yolov5 import doubled, three_by_three_alone
from yolith.debug.profile import LayerProfile
from yolith.hardware.sources import core_sources
from yolith.hardware.targets import TARGETS
from yolith.ir.qgraph import QGraph

TARGET = TARGETS["z7100"]
PACKING = Path(__file__).with_name("bench_dot_products.sv")
PUBLISHED = {
    "published design": ["752", "125,956", "177,723", "371"],
    "published design, operators alone": ["", "88,427", "", "211"],
}


def section(shared: Path) -> Iterator[str]:
    network = yolith.compile(shared / "models/yolov5n.pt", shared / "data/coco/images/train")
    graph = network.qgraph
    frame = run_frame(graph, TARGET)
    narrow_memory = replace(TARGET, memory=replace(TARGET.memory, bytes_per_cycle=12))
    rows = [
        ("YOLOv5n, 640x640", frame, "48.49 ms; AMD's DPU 7.27 ms with several frames in flight, 12.8 ms for one"),
        ("the same at 12 bytes a cycle (32-bit DDR3)", run_frame(graph, narrow_memory), ""),
        ("YOLOv5n, 384x640", run_frame(compiled(shared, "yolov5n.pt", imgsz=(384, 640)), TARGET), ""),
        ("YOLOv5s, 640x640, seeded weights", run_frame(doubled(graph), TARGET), ""),
        ("YOLOv8n, 640x640", run_frame(compiled(shared, "ultralytics/yolov8n.pt"), TARGET), ""),
        ("Yolo-Fastest 1.1, 320x320", run_frame(compiled(shared, "darknet/yolo-fastest-1.1.weights"), TARGET), ""),
    ]
    yield "## z7100"
    yield tables.frames(TARGET, rows)
    yield "[models.md](models.md) gives the cycles of other families of models."
    yield from tables.waits(frame)
    yield f"The simulator runs {round(frame.cycles_per_second, -3):,.0f} cycles a second on one core."
    yield from host.section(network, frame.cycles)
    yield from tables.resources(TARGET, PUBLISHED)
    yield from _packing()
    yield from _alone(graph)
    yield from _layers(frame)


def _packing() -> Iterator[str]:
    yield "### What the DSP packing saves"
    yield (
        "The table counts both arrays' multipliers and adder trees, synthesised alone from "
        "`scripts/bench/bench_dot_products.sv`. The baseline is our own too, and not the published design's: it packs "
        "the two weights in fabric, and corrects the sign of each upper product there."
    )
    rows: list[list[object]] = []
    for label, usual in ("pre-adder and cascade, as in the core", 0), ("packed and corrected in fabric", 1):
        estimates = [
            synthesise(
                [*core_sources(), PACKING],
                PACKING.stem,
                {"TERMS": engine.taps * engine.inputs, "OUT": engine.outputs, "USUAL": usual},
                (),
                synth.FOLDER / "packing.log",
            )
            for engine in TARGET.engines
        ]
        rows.append([label, *(f"{sum(each.total(name) for each in estimates):,g}" for name in ("dsp", "lut", "ff"))])
    yield table(["scheme", "DSP", "LUT", "FF"], rows)


def _alone(graph: QGraph) -> Iterator[str]:
    yield "### Each 3x3 layer alone on the 3x3 engine"
    yield (
        "Each layer is timed from an idle core to its last write. The array's peak is 691 GOPS, and the published "
        "design's layers reach 142 to 328. The bound is the fewest cycles that the array or the memory allows. The "
        "first layer's is set by its input, which fills only 12 of the array's 16 input channels."
    )
    rows: list[list[object]] = [
        [
            f"`{each.name}`",
            each.stride,
            f"{each.cycles:,}",
            f"{2 * each.macs / each.cycles * TARGET.clock_mhz / 1000:.0f}",
            each.limit,
            f"{each.bound / each.cycles:.1%}",
        ]
        for each in three_by_three_alone(graph, TARGET)
    ]
    yield table(["layer", "stride", "cycles", "GOPS at 300 MHz", "bound set by", "of the bound"], rows)


def _layers(frame: Run) -> Iterator[str]:
    stages: dict[str, list[LayerProfile]] = defaultdict(list)
    for layer in frame.profile.layers:
        stages[".".join(layer.names[0].split(".")[:2])].append(layer)
    rows = []
    for name, layers in stages.items():
        cycles, macs = sum(each.cycles for each in layers), sum(each.macs for each in layers)
        rows.append([f"`{name}`", *tables.timing(cycles, macs, TARGET.multipliers, TARGET)])
    yield "### YOLOv5n at 640x640, by stage"
    yield "Stages overlap in time, and share their cycles in the way that [`profile`](debugging.md#profile) does."
    yield table(["stage", *tables.timing_header(TARGET)], rows)
