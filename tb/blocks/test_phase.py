"""The block that tells the two halves of a cycle apart."""

import random

import cocotb
from cocotb.triggers import FallingEdge, RisingEdge

from tb.clocks import start_clocks


@cocotb.test()
async def finds_the_phase_after_any_reset(dut):
    """Resets of every short length start and end in either half of a cycle."""
    dut.rst.value = 1
    start_clocks(dut, 4, dsp_rate=2)
    for halves in [*range(2, 8)] * 4:
        dut.rst.value = 1
        for _ in range(halves):
            await FallingEdge(dut.clk2x)
        dut.rst.value = 0
        await RisingEdge(dut.clk)
        await RisingEdge(dut.clk)
        for _ in range(random.randint(4, 7)):
            await FallingEdge(dut.clk2x)
            assert dut.second_half.value == (not dut.clk.value)


def test_phase(block):
    block("yolith_phase")
