"""Maps Verilog to a family's cells with Yosys, and counts them. Delays are cell delays with no routing."""

import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scripts.netlist import Netlist
from yolith.hardware.sources import defines
from yolith.runtime.verilate import tool_environment

RESOURCES = "dsp", "lut", "ff", "bram36", "uram", "latch"
OTHER = "other"
FANOUTS_SHOWN = 12
_READ_DELAYS = "read_verilog -lib -specify -overwrite"


@dataclass(frozen=True)
class Flow:
    recipe: str
    first_step: str  # the recipe's first step after it has read its libraries
    ram_step: str  # the step that maps RAMs
    timing: str  # the commands that read the cells' delays
    cells: Mapping[str, tuple[str, float]]  # the resource that each kind of cell takes, and how much


# An inverter counts as a LUT, and so do LUT RAMs and shift registers.
_XILINX_CELLS: dict[str, tuple[str, float]] = {
    **dict.fromkeys(("INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "SRL16E", "SRLC32E"), ("lut", 1)),
    **dict.fromkeys(("RAM32X1S", "RAM64X1S"), ("lut", 1)),
    **dict.fromkeys(("RAM32X1D", "RAM64X1D", "RAM128X1S"), ("lut", 2)),
    **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), ("lut", 4)),
    **dict.fromkeys(("RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S", "RAM32X16DR8", "RAM64X8SW"), ("lut", 8)),
    **dict.fromkeys(("FDRE", "FDSE", "FDCE", "FDPE", "FDRE_1", "FDSE_1"), ("ff", 1)),
    **dict.fromkeys(("LDCE", "LDPE"), ("latch", 1)),
    **dict.fromkeys(("CARRY4", "CARRY8", "MUXF7", "MUXF8", "MUXF9", "BUFG", "$scopeinfo"), ("lut", 0)),
    **dict.fromkeys(("DSP48E1", "DSP48E2"), ("dsp", 1)),
    **dict.fromkeys(("RAMB36E1", "RAMB36E2"), ("bram36", 1)),
    **dict.fromkeys(("RAMB18E1", "RAMB18E2"), ("bram36", 0.5)),
    "URAM288": ("uram", 1),
}
# LUTs of four inputs. A LUT RAM takes two slices for its bits, and one for its write port. Latches stop the recipe.
_ECP5_CELLS: dict[str, tuple[str, float]] = {
    **dict.fromkeys(("PFUMX", "L6MUX21", "$scopeinfo"), ("lut", 0)),
    "LUT4": ("lut", 1),
    "CCU2C": ("lut", 2),
    "TRELLIS_DPR16X4": ("lut", 6),
    "TRELLIS_FF": ("ff", 1),
    "MULT18X18D": ("dsp", 1),
    "DP16KD": ("bram36", 0.5),
}


def _xilinx(family: str) -> Flow:
    recipe = f"synth_xilinx -family {family} -flatten -abc9 -noiopad"
    return Flow(recipe, "prepare", "map_memory", f"{_READ_DELAYS} +/xilinx/cells_sim.v", _XILINX_CELLS)


FLOWS = {
    "xc7": _xilinx("xc7"),
    "xcup": _xilinx("xcup"),
    # Its recipe leaves a copy of the carry cell that has no delays.
    "ecp5": Flow(
        "synth_ecp5", "coarse", "map_ram", f"delete =$paramod*; {_READ_DELAYS} +/lattice/cells_sim_ecp5.v", _ECP5_CELLS
    ),
    "generic": _xilinx("xc7"),  # the portable Verilog must be counted in some family's cells
}


@dataclass(frozen=True)
class Estimate:
    blocks: dict[str, dict[str, float]]  # by block, then by resource
    logic_delay_ns: float
    worst_path: dict[str, str]  # its start and its end
    untimed: list[str]  # the kinds of cell that Yosys has no delays for, and that paths therefore leave out
    fanouts: dict[str, int]  # the largest, by net
    fast_lut_levels: int  # the most LUTs on any path that starts or ends on `clk2x`

    def total(self, resource: str) -> float:
        return sum(block[resource] for block in self.blocks.values())


def synthesise(
    sources: Sequence[Path],
    top: str,
    parameters: Mapping[str, int],
    blocks: Sequence[tuple[str, str]],
    log: Path,
    family: str = "xc7",
) -> Estimate:
    """`blocks` pairs a name with a glob over instance paths; the first that matches counts."""
    flow = FLOWS[family]
    macros = [f"-D{name}" for name in defines(family)]
    script = [
        " ".join(["read_verilog -sv -defer", *macros, *(f'"{path}"' for path in sources)]),
        *(f"chparam -set {name} {value} $abstract\\{top}" for name, value in parameters.items()),
        f"{flow.recipe} -top {top} -run :{flow.first_step}",
        "proc; flatten",
        # `src` is the one attribute that survives mapping, so it carries each register's block through.
        *(f'setattr -set src "<{index}>" c:{glob}' for index, (_, glob) in reversed(list(enumerate(blocks)))),
        f"{flow.recipe} -top {top} -run {flow.first_step}:{flow.ram_step}",
        # Yosys indexes a whole module again for each RAM that it maps, so for that step they lie in one of their own.
        # It sees that a RAM's reads and writes share a port only if they have one net as their address.
        "opt_expr -mux_undef; opt_clean",
        "submod -hidden -name rams t:$mem_v2",
        f"{flow.recipe} -top {top} -run {flow.ram_step}:map_ffram",
        "flatten",
        f"{flow.recipe} -top {top} -run map_ffram:check",
        "hierarchy -check; stat; blackbox =A:whitebox",  # the recipe's last step, but for renaming nets after cells
        f"json -o netlist.json {top}",
        flow.timing,
        "sta",
    ]
    log = log.absolute()
    log.parent.mkdir(parents=True, exist_ok=True)
    log.with_suffix(".ys").write_text("\n".join(script) + "\n", encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        command = ["yosys", "-q", "-q", "-l", str(log), "-s", str(log.with_suffix(".ys"))]
        done = subprocess.run(command, cwd=folder, env=tool_environment(), capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"Yosys failed; see {log}\n{done.stderr[-2000:]}")
        netlist = Netlist(json.loads(Path(folder, "netlist.json").read_bytes())["modules"][top])
    timing = log.read_text(encoding="utf-8").rpartition("Executing STA pass")[2]
    steps = re.findall(r"(?m)^ +\d+ (\S+) \((?!BUFG)\w+\.[\w>-]+\)$", timing)  # from the path's end backwards
    (picoseconds,) = re.findall(r"Latest arrival time in '.*' is (\d+)", timing)
    start, end = (netlist.cell_name(cell) for cell in (steps[-1], steps[0]))
    return Estimate(
        blocks=_count(netlist, blocks, flow),
        logic_delay_ns=int(picoseconds) / 1000,
        worst_path={"start": start, "end": f"what {end} drives" if "(<unknown>)" in timing else end},
        untimed=sorted(re.findall(r"Module '(\w+)' has no timing arcs", timing)),
        fanouts=netlist.largest_fanouts(FANOUTS_SHOWN),
        fast_lut_levels=netlist.lut_levels("clk2x"),
    )


def _count(netlist: Netlist, blocks: Sequence[tuple[str, str]], flow: Flow) -> dict[str, dict[str, float]]:
    if unmapped := {cell["type"] for cell in netlist.cells.values()} - flow.cells.keys():
        raise RuntimeError(f"cells that are not this family's primitives: {', '.join(sorted(unmapped))}")
    owners = netlist.owners(blocks)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, cell in netlist.cells.items():
        resource, amount = flow.cells[cell["type"]]
        counts[owners.get(name, OTHER)][resource] += amount  # type: ignore[assignment]
    order = [name for name in dict.fromkeys([*(name for name, _ in blocks), OTHER]) if name in counts]
    return {name: {resource: counts[name][resource] for resource in RESOURCES} for name in order}
