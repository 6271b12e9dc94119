"""Writes build/bench/benchmarks.md. A target that is not measured now keeps the section that it had.

A target that has no section there, such as a file's, gets a page of its own: build/bench/targets/NAME.md.
"""

import argparse
import os
import sys
from pathlib import Path

from scripts.bench import any_target, k325t, z7020, z7100, z7100x
from yolith.errors import HardwareFault, YolithError
from yolith.files import write_file
from yolith.hardware.target_file import target

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build/bench"
SECTIONS = {"z7100": z7100.section, "z7100x": z7100x.section, "z7020": z7020.section, "k325t": k325t.section}
INTRODUCTION = """\
<!-- Written by `make bench` to build/bench/. Copy it to docs/ when a figure changes. -->

# Benchmarks

Cycles are simulated: the core's own counter, from the start command to the done interrupt, for one frame alone with
cold weight buffers. Each frame was checked against the integer reference. Milliseconds are those cycles at the stated
clock, which no routed design has confirmed. Resources and logic delay are Yosys estimates; the delay is of Artix-7
cells with no routing, and Yosys has no timing for the read port of a LUT RAM. Published figures are their authors'
own, from Vivado and a board. [architecture.md](architecture.md) describes the simulated memory.

The compiler's estimate is a model with fitted factors, such as the time that a burst queues, and they were fitted on
YOLOv5n. Its error on other networks is the better guide. The compiler's styles were tuned on YOLOv5n,
YOLOv8n, YOLO11n and YOLO26n at 640x640, so expect other networks to keep the multipliers a few per cent less busy.

`make bench` takes about 45 minutes of one core, and `TARGET=` keeps it to one target. It needs
[the outside files](outside-files.md). The simulator's speed is for one core of an AMD EPYC.
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", metavar="NAME|FILE.toml", help="measure this one alone")
    chosen = parser.parse_args().target
    shared = Path(os.environ.get("YOLITH_SHARED", ROOT.parent / "shared"))
    try:
        page = _own_page(shared, chosen) if chosen and chosen not in SECTIONS else _main_page(shared, chosen)
    except (YolithError, HardwareFault, OSError) as error:
        print(f"make bench: {error}", file=sys.stderr)
        return 1 if isinstance(error, HardwareFault) else 2
    print(f"wrote {page}")
    return 0


def _main_page(shared: Path, chosen: str | None) -> Path:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in [chosen] if chosen else SECTIONS:
        (FOLDER / f"{name}.part").write_text("\n\n".join(SECTIONS[name](shared)) + "\n", encoding="utf-8")
    parts = [path.read_text(encoding="utf-8") for name in SECTIONS if (path := FOLDER / f"{name}.part").exists()]
    (FOLDER / "benchmarks.md").write_text("\n".join([INTRODUCTION, *parts]), encoding="utf-8")
    return FOLDER / "benchmarks.md"


def _own_page(shared: Path, name: str) -> Path:
    page = FOLDER / f"targets/{target(name).name}.md"
    write_file(page, ("\n\n".join(any_target.section(shared, name)) + "\n").encode())
    return page


if __name__ == "__main__":
    sys.exit(main())
