"""The benchmark compares two ways to pack products; both must really compute them."""

from pathlib import Path

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

SOURCE = Path(__file__).parents[1] / "scripts/bench/bench_dot_products.sv"


@cocotb.test()
async def sums_are_the_dot_products(dut):
    Clock(dut.clk, 2, "step").start()
    random = np.random.default_rng(cocotb.RANDOM_SEED)
    dut.load.value = 1
    for _ in range(30):
        weights = random.choice([-127, -1, 0, 1, 127, *random.integers(-127, 128, 5)], (2, 16)).astype(np.int8)
        activations = random.choice([-128, -1, 127, *random.integers(-128, 128, 3)], 16).astype(np.int8)
        dut.weights.value = int.from_bytes(weights.tobytes(), "little")
        dut.activations.value = int.from_bytes(activations.tobytes(), "little")
        await ClockCycles(dut.clk, 16)
        sums = np.frombuffer(int(dut.sums.value).to_bytes(8, "little"), "<i4")
        assert sums.tolist() == (weights.astype(int) @ activations).tolist()


@pytest.mark.simulators("icarus")
@pytest.mark.parametrize("usual", [0, 1])
def test_both_schemes_of_the_packing_benchmark(simulate, usual):
    simulate(SOURCE.stem, {"USUAL": usual}, sources=[SOURCE])
