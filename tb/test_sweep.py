"""The tests that need more cycles than cocotb can give."""

from dataclasses import replace

import numpy as np
import pytest

from tb import programs
from tb.cores import SMALL_CORES
from tb.golden import cases, recipes, sweep
from yolith.errors import HardwareFault
from yolith.hardware.targets import TARGETS
from yolith.runtime.driver import Driver
from yolith.runtime.rtl import RtlDevice

pytestmark = pytest.mark.simulators("verilator")


@pytest.mark.small_cores
def test_sweep(target, seed, bench_settings):
    for number, case in enumerate(sweep.sweep_cases(target, seed)):
        sweep.check(case, target, bench_settings.rtl, seed + number)


@pytest.mark.small_cores
@pytest.mark.one_seed
@pytest.mark.quick("verilator-tiny", "verilator-z7100")
def test_stored_programs_take_their_cycles(target, seed, bench_settings):
    if target not in (*SMALL_CORES, TARGETS["z7100"]):
        pytest.skip("no programs are stored for this target")
    assert programs.first_change(target, bench_settings.rtl) is None, "if that is meant, run `make programs`"


@pytest.mark.one_seed
@pytest.mark.targets("tiny")
def test_a_cycle_more_or_less_is_noticed(target, seed, bench_settings, monkeypatch):
    first = programs.read(target)[0]
    monkeypatch.setattr(programs, "read", lambda _: [first._replace(cycles=first.cycles - 1)])
    assert f"takes {first.cycles:,} cycles" in programs.first_change(target, bench_settings.rtl)


@pytest.mark.one_seed
@pytest.mark.targets("tiny")
def test_a_program_with_no_end_fails_at_the_end_of_the_ram(target, seed, bench_settings):
    case = cases.directed(recipes.one_pixel, target, seed, engines=(0,))
    endless = np.tile(case.program.instructions[0], (target.instructions, 1))
    driver = Driver(RtlDevice(target, bench_settings.rtl, seed))
    driver.load(replace(case.program, instructions=endless, estimated_cycles=len(endless) * 200))
    with pytest.raises(HardwareFault, match=f"ILLEGAL_INSTRUCTION while at instruction {target.instructions},"):
        driver.run(case.pictures[0])
    driver.close()
