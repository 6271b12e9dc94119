"""Maps Verilog to 7-series cells with Yosys, and counts them. Delays are cell delays with no routing."""

import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from yolith.runtime.verilate import tool_environment

RESOURCES = "dsp", "lut", "ff", "bram36", "latch"
OTHER = "other"
_RECIPE = "synth_xilinx -family xc7 -flatten -abc9 -noiopad"

# What each cell takes. An inverter counts as a LUT, and so do LUT RAMs and shift registers.
_CELLS: dict[str, tuple[str, float]] = {
    **dict.fromkeys(("INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "SRL16E", "SRLC32E"), ("lut", 1)),
    **dict.fromkeys(("RAM32X1S", "RAM64X1S"), ("lut", 1)),
    **dict.fromkeys(("RAM32X1D", "RAM64X1D", "RAM128X1S"), ("lut", 2)),
    **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), ("lut", 4)),
    **dict.fromkeys(("FDRE", "FDSE", "FDCE", "FDPE", "FDRE_1", "FDSE_1"), ("ff", 1)),
    **dict.fromkeys(("LDCE", "LDPE"), ("latch", 1)),
    **dict.fromkeys(("CARRY4", "MUXF7", "MUXF8", "BUFG", "$scopeinfo"), ("lut", 0)),
    "DSP48E1": ("dsp", 1),
    "RAMB36E1": ("bram36", 1),
    "RAMB18E1": ("bram36", 0.5),
}


@dataclass(frozen=True)
class Estimate:
    blocks: dict[str, dict[str, float]]  # by block, then by resource
    logic_delay_ns: float

    def total(self, resource: str) -> float:
        return sum(block[resource] for block in self.blocks.values())


def synthesise(
    sources: Sequence[Path], top: str, parameters: Mapping[str, int], blocks: Sequence[tuple[str, str]], log: Path
) -> Estimate:
    """`blocks` pairs a name with a glob over instance paths; the first that matches counts."""
    log.parent.mkdir(parents=True, exist_ok=True)
    netlist = log.with_suffix(".netlist.json")
    script = [
        "read_verilog -sv -defer -DYOLITH_DSP48E1 " + " ".join(f'"{path}"' for path in sources),
        *(f"chparam -set {name} {value} $abstract\\{top}" for name, value in parameters.items()),
        f"{_RECIPE} -top {top} -run :prepare",
        "proc; flatten",
        # `src` is the one attribute that survives mapping, so it carries each register's block through.
        *(f'setattr -set src "<{index}>" c:{glob}' for index, (_, glob) in reversed(list(enumerate(blocks)))),
        f"{_RECIPE} -top {top} -run prepare:",
        f"json -o {netlist.name} {top}",
        "read_verilog -lib -specify -overwrite +/xilinx/cells_sim.v",
        "sta",
    ]
    log.with_suffix(".ys").write_text("\n".join(script) + "\n", encoding="utf-8")
    command = ["yosys", "-q", "-q", "-l", log.name, log.with_suffix(".ys").name]
    subprocess.run(command, cwd=log.parent, env=tool_environment(), check=True)
    cells = json.loads(netlist.read_bytes())["modules"][top]["cells"]
    netlist.unlink()
    (picoseconds,) = re.findall(r"Latest arrival time in '.*' is (\d+)", log.read_text(encoding="utf-8"))
    return Estimate(_count(cells, blocks), int(picoseconds) / 1000)


def _count(cells: dict[str, Any], blocks: Sequence[tuple[str, str]]) -> dict[str, dict[str, float]]:
    if unmapped := {cell["type"] for cell in cells.values()} - _CELLS.keys():
        raise RuntimeError(f"cells that are not 7-series primitives: {', '.join(sorted(unmapped))}")
    owners = _owners(cells, blocks)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, cell in cells.items():
        resource, amount = _CELLS[cell["type"]]
        counts[owners.get(name, OTHER)][resource] += amount  # type: ignore[assignment]
    order = [name for name in dict.fromkeys([*(name for name, _ in blocks), OTHER]) if name in counts]
    return {name: {resource: counts[name][resource] for resource in RESOURCES} for name in order}


def _owners(cells: dict[str, Any], blocks: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Logic loses its names in mapping, so a LUT belongs to the block of the nearest register or RAM that it feeds."""
    owners: dict[str, str] = {}
    drivers: dict[object, str] = {}
    for name, cell in cells.items():
        if label := re.search(r"<(\d+)>", cell["attributes"].get("src", "")):
            owners[name] = blocks[int(label[1])][0]
        elif owner := next((block for block, glob in blocks if fnmatchcase(name, glob)), None):
            owners[name] = owner
        for port, direction in cell.get("port_directions", {}).items():
            if direction == "output":
                drivers.update(dict.fromkeys(cell["connections"][port], name))
    queue = list(owners)
    for name in queue:
        for bits in cells[name]["connections"].values():
            for driver in (drivers[bit] for bit in bits if bit in drivers):
                if driver not in owners:
                    owners[driver] = owners[name]
                    queue.append(driver)
    return owners
