"""MobileNetV1 on k325t, beside the published design."""

from collections.abc import Iterator
from pathlib import Path

from scripts.bench import tables
from scripts.bench.frames import compiled, run_frame
from yolith.hardware.targets import TARGETS

TARGET = TARGETS["k325t"]


def section(shared: Path) -> Iterator[str]:
    run = run_frame(compiled(shared, "mobilenet/mobilenet_v1_0.25_128_quant.tflite", target=TARGET.name), TARGET)
    yield "## k325t"
    yield tables.frames(TARGET, [("MobileNetV1 0.25, 128x128, 16-bit", run, "56.7 frames/s, at an unstated clock")])
    yield f"That is {TARGET.clock_mhz * 1e6 / run.cycles:.0f} frames a second at {TARGET.clock_mhz} MHz."
    yield from tables.waits(run)
    yield from tables.resources(TARGET, {"published design": ["48", "", "", ""]})
    yield (
        "This is the whole stand-alone system. Its own blocks have no rows: each counts towards the block of the core "
        "that it feeds, so the memory's 336 BRAM36 are under DMA, and the frame buffers under other."
    )
