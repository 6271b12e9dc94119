"""`make gates`: layers on the netlist that Yosys makes of `tiny`, with its models of the 7-series cells, in Icarus.

Its model of a block RAM has no behaviour, so every RAM becomes LUT RAM. To keep that small, the instruction RAM is cut.
"""

import json
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cocotb

from tb import runner
from tb.board.frames import Pins, job_environment, run_job
from yolith.hardware.sources import core_sources
from yolith.hardware.targets import TARGETS

TARGET = replace(TARGETS["tiny"], instructions=32)
FOLDER = runner.ROOT / "build/gates"
# Not flattened, so that each module is mapped once and not once an instance.
RECIPE = "synth_xilinx -family xc7 -abc9 -noiopad -noclkbuf -nobram -top yolith_core"


@cocotb.test()
async def layers(dut):
    pins = Pins(dut, dut.irq)
    await pins.start(dut.rst, 1)
    await run_job(pins)


def cell_models() -> str:
    """Yosys's cell models, with a buffer on each flip-flop's clock.

    Without it, Icarus takes quadratic time over blocks that share a clock edge.
    """
    text = (Path(shutil.which("yosys")).parents[1] / "share/yosys/xilinx/cells_sim.v").read_text()
    either_edge = r"generate\s+case \(\|IS_C_INVERTED\)\s+1'b0: always @\(posedge C(.*)\n.*\s+endcase\s+endgenerate"
    return re.sub(either_edge, r"wire clock; xor (clock, C, IS_C_INVERTED); always @(posedge clock\1", text)


def synthesise() -> Path:
    """A folder that the runner can take for rtl/. It is kept until the Verilog or this recipe changes."""
    script = [
        "read_verilog -sv -defer -DYOLITH_DSP48E1 " + " ".join(f'"{path}"' for path in core_sources()),
        *(f"chparam -set {name} {value} $abstract\\yolith_core" for name, value in TARGET.parameters.items()),
        "hierarchy -top yolith_core",
        "rename -top yolith_core",
        "setattr -unset ram_style m:*",
        RECIPE,
        "setundef -zero -undriven -params",  # as configuration leaves flip-flops and LUT RAMs
        "splitnets",
        "opt_clean -purge",
        "rename -hide w:* c:*",
        "write_verilog -noattr netlist.v",
        "flatten -noscopeinfo",
        "tee -o cells.json stat -json -top yolith_core",
        f"# {runner.core_hash()}",
    ]
    text, done = "\n".join(script), FOLDER / "done.ys"
    if not done.exists() or done.read_text() != text:
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir(parents=True)
        (FOLDER / "netlist.ys").write_text(text)
        subprocess.run(["yosys", "-q", "-q", "-l", "yosys.log", "netlist.ys"], cwd=FOLDER, check=True)
        (FOLDER / "netlist.ys").replace(done)
    (FOLDER / "cells_sim.v").write_text(cell_models())
    (FOLDER / "core.f").write_text("cells_sim.v\nnetlist.v\n")
    return FOLDER


def test_the_netlist_equals_the_reference(tmp_path):
    from tb.golden.graphs import GraphBuilder, expected_maps
    from yolith.compiler import lower

    builder = GraphBuilder(5, 8, 4)
    first = builder.conv("image", 4, 3)
    builder.conv(first, 4, 3, residual=first)
    graph, pixels = builder.graph(), builder.pixels()
    program = lower(graph, TARGET, use_local_ram=False)  # so that every layer can be read back
    assert {step.engine for step in program.steps} == {0, 1}

    netlist = synthesise()
    cells = Counter(json.loads((netlist / "cells.json").read_bytes())["design"]["num_cells_by_type"])
    print(f"\n{cells.total():,} cells, of which {cells['DSP48E1']} DSP48E1")
    assert cells["DSP48E1"] >= TARGET.multipliers // 2 and not any(name.startswith("RAMB") for name in cells)
    environment = job_environment(tmp_path, program, pixels, expected_maps(graph, pixels))
    settings = runner.Settings("icarus", rtl=netlist)
    runner.run(runner.Design("yolith_core"), "tb.board.gates", netlist / "run", settings, environment=environment)
    print(re.search(r"\d+ layers equal.*", (netlist / "run/sim.log").read_text())[0])
