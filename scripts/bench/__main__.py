"""Writes build/bench/benchmarks.md. A target that is not measured now keeps the section that it had.

A target that has no section there, such as a file's, gets a page of its own: build/bench/targets/NAME.md.
"""

import argparse
import os
import sys
from pathlib import Path

from scripts.bench import any_target, k325t, kv260, z7020, z7100, z7100x
from yolith.errors import HardwareFault, YolithError
from yolith.files import write_file
from yolith.hardware.target_file import target

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "build/bench"
SECTIONS = {each.TARGET.name: each.section for each in (kv260, z7020, k325t, z7100, z7100x)}
INTRODUCTION = """\
<!-- Written by `make bench` to build/bench/. Copy it to docs/ when a figure changes. -->

# Benchmarks

Cycles are simulated. They are the core's own count from the start command to the done interrupt, for one frame that
overlaps no other and that starts with empty weight caches. Each frame's outputs were checked against the integer
reference. [architecture.md](architecture.md#the-simulated-memory) describes the simulated memory. Milliseconds are
those cycles at the stated clock, which no routed design has confirmed. "Multipliers busy" is the model's own products,
as a share of all that the multipliers could make in those cycles.

`kv260`, `z7020` and `k325t` need [a second clock](architecture.md#the-second-clock), on which their DSP slices run at
twice the frequency. Their cycles are those of the first clock. **Neither clock has been routed.** `z7100` and `z7100x`
have one clock. `kv260` and `z7020` reach memory through two ports. Their cycles are those of the core's own port, and
leave out the block that [spreads it over the two](integration.md#two-memory-ports), which adds a little latency.

Resources and logic delay are Yosys estimates. The delay is that of Artix-7 cells with no routing, and Yosys has no
timing for the read port of a LUT RAM. Published figures are their authors' own, from Vivado and a board.

The column "estimate's error" compares the compiler's timing model with the simulation. The compiler was tuned on some
of these networks; [compiler.md](compiler.md#tuning) lists them, and gives figures for others.

`make bench` writes this page in about 80 minutes of one processor core, and `TARGET=` keeps it to one target. It needs
[the outside files](outside-files.md). Times on the host and the simulator's speed are for one core of an AMD EPYC.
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
