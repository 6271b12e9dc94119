"""`make gates`: layers on the netlist that Yosys makes of `tiny`, with its models of the 7-series cells, in Icarus.

Its model of a block RAM has no behaviour, so every RAM becomes LUT RAM. To keep that small, the instruction RAM is cut.
"""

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
RECIPE = "synth_xilinx -family xc7 -flatten -abc9 -noiopad -noclkbuf -nobram -top yolith_core"


@cocotb.test()
async def layers(dut):
    pins = Pins(dut, dut.irq)
    await pins.start(dut.rst, 1)
    await run_job(pins)


def synthesise() -> Path:
    """A folder that the runner can take for rtl/. It is kept until the Verilog or this recipe changes."""
    script = [
        "read_verilog -sv -defer -DYOLITH_DSP48E1 " + " ".join(f'"{path}"' for path in core_sources()),
        *(f"chparam -set {name} {value} $abstract\\yolith_core" for name, value in TARGET.parameters.items()),
        "hierarchy -top yolith_core",
        "rename -top yolith_core",
        "setattr -unset ram_style m:*",
        RECIPE,
        "setundef -zero -params",  # as configuration leaves flip-flops and LUT RAMs
        "splitnets",
        "opt_clean -purge",
        "rename -hide w:* c:*",
        "write_verilog -noattr netlist.v",
        f"# {runner.core_hash()}",
    ]
    text, done = "\n".join(script), FOLDER / "done.ys"
    if not done.exists() or done.read_text() != text:
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir(parents=True)
        (FOLDER / "netlist.ys").write_text(text)
        subprocess.run(["yosys", "-q", "-q", "-l", "yosys.log", "netlist.ys"], cwd=FOLDER, check=True)
        shutil.copy(Path(shutil.which("yosys")).parents[1] / "share/yosys/xilinx/cells_sim.v", FOLDER)
        (FOLDER / "core.f").write_text("cells_sim.v\nnetlist.v\n")
        (FOLDER / "netlist.ys").replace(done)
    return FOLDER


def test_the_netlist_equals_the_reference(tmp_path):
    from tb.golden.graphs import GraphBuilder, expected_maps
    from yolith.compiler import lower

    builder = GraphBuilder(5, 4, 3)
    first = builder.conv("image", 8, 3)
    builder.pool(builder.conv(first, 8, 3, residual=first), 3)
    graph, pixels = builder.graph(), builder.pixels()

    netlist = synthesise()
    cells = Counter(re.findall(r"(?m)^  ([A-Z]\w+) ", (netlist / "netlist.v").read_text()))
    print(f"\n{cells.total():,} cells, of which {cells['DSP48E1']} DSP48E1")
    assert cells["DSP48E1"] >= TARGET.multipliers // 2 and not any(name.startswith("RAMB") for name in cells)
    for engine in range(len(TARGET.engines)):
        environment = job_environment(tmp_path, lower(graph, TARGET, (engine,)), pixels, expected_maps(graph, pixels))
        folder = netlist / f"engine{engine}"
        settings = runner.Settings("icarus", rtl=netlist)
        runner.run(runner.Design("yolith_core"), "tb.board.gates", folder, settings, environment=environment)
        print(f"engine {engine}:", re.search(r"\d+ layers equal.*", (folder / "sim.log").read_text())[0])
