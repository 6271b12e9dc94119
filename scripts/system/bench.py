"""Runs a piece of work on a twin, with the back end's own code at the other end of its link."""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from cocotb_tools.runner import get_runner

from scripts.system.simulator import Simulator
from scripts.system.twin import Twin
from scripts.system.wires import Cable, SerialLine
from yolith.errors import HardwareFault
from yolith.files import scratch_folder
from yolith.runtime.litex.etherbone import Etherbone
from yolith.runtime.litex.packets import Channel
from yolith.runtime.litex.uartbone import UartBone
from yolith.runtime.litex.window import WindowChannel
from yolith.runtime.tools import tool_environment

JOB = "YOLITH_SYSTEM_JOB"  # the variable that tells `pcie.py` where its work is
NAME = "the simulated board"


@dataclass(frozen=True)
class Bench:
    simulator: Simulator
    wire: Any  # the `SerialLine`, the `Cable` or the `KernelDriver`
    channel: Channel


def connect(twin: Twin) -> Bench:
    """For a serial line or Ethernet. The caller closes the simulator."""
    simulator = Simulator(twin)
    if twin.link.kind == "uart":
        line = SerialLine(simulator)
        return Bench(simulator, line, WindowChannel(UartBone(line, NAME)))
    cable = Cable(simulator)
    return Bench(simulator, cable, WindowChannel(Etherbone(cable, NAME)))


def simulate[Result](twin: Twin, work: Callable[[Bench], Result]) -> Result:
    """Over PCIe the work runs in another process, so it and its result must be picklable."""
    if twin.link.kind != "pcie":
        bench = connect(twin)
        with closing(bench.simulator):
            return work(bench)
    with scratch_folder() as folder, mock.patch.dict(os.environ, tool_environment()):
        job, design, log = folder / "job.pickle", folder / "clock.v", folder / "cocotb.log"
        job.write_bytes(pickle.dumps((twin, work)))
        design.write_text("module clock; endmodule\n", encoding="utf-8")
        runner = get_runner("icarus")
        runner.build(sources=[design], hdl_toplevel="clock", build_dir=folder, timescale=("1ns", "1ps"))
        variables = {JOB: str(job), "COCOTB_LOG_LEVEL": "WARNING"}
        with suppress(SystemExit), mock.patch.object(sys, "path", [str(Path(__file__).parents[2]), *sys.path]):
            runner.test("scripts.system.pcie", "clock", build_dir=folder, extra_env=variables, log_file=log)
        if not job.with_suffix(".result").exists():
            raise HardwareFault(f"the PCIe simulation failed:\n{_ending(log)}")
        result: Result = pickle.loads(job.with_suffix(".result").read_bytes())
    return result


def _ending(log: Path) -> str:
    """Enumeration warns of every empty slot, which says nothing."""
    lines = log.read_text("utf-8", "replace").splitlines()
    return "\n".join([line for line in lines if "config type 0" not in line][-40:])
