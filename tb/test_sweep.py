"""The tests that need more cycles than cocotb can give."""

from dataclasses import replace

import numpy as np
import pytest

from tb.cores import SMALL_CORES, SWEEP_CYCLES
from tb.golden import cases, recipes, sweep
from yolith.errors import HardwareFault
from yolith.runtime.driver import Driver
from yolith.runtime.rtl import RtlDevice

pytestmark = pytest.mark.simulators("verilator")


@pytest.mark.small_cores
def test_sweep(target, seed, bench_settings):
    made = enumerate(sweep.sweep_cases(target, seed))
    cycles = sum(sweep.check(case, target, bench_settings.rtl, seed + number) for number, case in made)
    if seed == 1 and target in SMALL_CORES:
        assert cycles == SWEEP_CYCLES[target.name]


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
