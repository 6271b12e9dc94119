"""Estimates a target's resources and logic delay with Yosys, and fails if they exceed its budget."""

import argparse
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

from scripts.yosys import RESOURCES, synthesise
from yolith.hardware.sources import board_sources, core_sources
from yolith.hardware.targets import TARGETS, Target

FOLDER = Path(__file__).parents[1] / "build/synth"

BUDGETS: dict[str, dict[str, float]] = {
    "z7100": {"dsp": 752, "lut": 70_000, "ff": 150_000, "bram36": 371, "logic_delay_ns": 2.8},
    "z7020": {"dsp": 180, "lut": 36_000, "ff": 106_400, "bram36": 110, "logic_delay_ns": 4.5},
    "k325t": {"dsp": 48, "lut": 203_800, "ff": 407_600, "bram36": 445, "logic_delay_ns": 6.0},
}

BLOCKS = (
    ("3x3 array", "*g_engine?0?*datapath.*array.*"),
    ("1x1 array", "*g_engine?1?*datapath.*array.*"),
    ("max-pool", "*datapath.*pool.*"),
    ("accumulators", "*datapath.*"),
    ("input rings, Focus, upsample", "*engine.*ring*"),
    ("weight caches", "*engine.*cache.*"),
    ("requantise, activate, add", "*engine.*drain.*"),
    ("instruction queues", "*engine.*g_unit*"),
    ("DMA", "*reader.*"),
    ("DMA", "*writer.*"),
    ("DMA", "*port.*"),
    ("sequencers", "*g_present.engine.*"),
    ("trace counters", "*g_present.trace.*"),
    ("registers, instruction RAM, scheduler", "*slave.*"),
    ("registers, instruction RAM, scheduler", "*registers.*"),
    ("registers, instruction RAM, scheduler", "*decoder.*"),
    ("registers, instruction RAM, scheduler", "*scheduler.*"),
)


def estimate(target: Target) -> dict[str, Any]:
    """From build/synth/TARGET.json if that was made from the same sources, else from Yosys."""
    sources, top, parameters = core_sources(), "yolith_core", target.parameters
    if target.onchip:  # its memory and its video are part of the design, so the whole system is counted
        top, parameters = f"yolith_{target.name}", {}
        sources += board_sources(top)
    digest = hashlib.sha256(repr(parameters).encode() + b"".join(path.read_bytes() for path in sources))
    path = FOLDER / f"{target.name}.json"
    if path.exists() and (stored := json.loads(path.read_bytes()))["sources"] == digest.hexdigest():
        return dict(stored)
    result = synthesise(sources, top, parameters, BLOCKS, path.with_suffix(".log"))
    report = {
        "target": target.name,
        "top": top,
        "sources": digest.hexdigest(),
        **{resource: result.total(resource) for resource in RESOURCES},
        "logic_delay_ns": result.logic_delay_ns,
        "blocks": result.blocks,
    }
    path.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    return report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS, default="z7100")
    target = TARGETS[parser.parse_args().target]
    report = estimate(target)
    budget = {"latch": 0.0} | BUDGETS.get(target.name, {})
    print(f"{report['top']} for {target.name}, estimated by Yosys without routing:")
    for name in (*RESOURCES, "logic_delay_ns"):
        print(f"  {name:15}{report[name]:>10,g}" + (f"  of {budget[name]:,g}" if name in budget else ""))
    if over := [name for name, limit in budget.items() if report[name] > limit]:
        print(f"over budget: {', '.join(over)}; see {FOLDER / target.name}.log", file=sys.stderr)
    return 1 if over else 0


if __name__ == "__main__":
    sys.exit(main())
