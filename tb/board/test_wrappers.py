"""A frame through the pins of each wrapper that Vivado packages, round a small core."""

from dataclasses import replace

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge

from tb.board.frames import Pins, job_environment, run_job
from yolith.hardware.sources import board_sources
from yolith.hardware.targets import TARGETS

XDMA_PROBES = (0x2000, 0x3000)  # where its driver looks for its own registers in each BAR


async def acknowledge(dut):
    while True:
        await dut.usr_irq_req.rising_edge
        for level in (0, 1, 0):
            await FallingEdge(dut.host_clk)
            dut.usr_irq_ack.value = level


@cocotb.test()
async def z7100(dut):
    dut.msi_enable.value, dut.usr_irq_ack.value = 1, 0
    Clock(dut.host_clk, 12_346, "ps").start()
    pins = Pins(dut, dut.usr_irq_req)
    await pins.start(dut.resetn, 0)
    cocotb.start_soon(acknowledge(dut))
    assert [await pins.read(offset) for offset in XDMA_PROBES] == [0, 0]
    await run_job(pins)
    await ClockCycles(dut.host_clk, 16)
    assert dut.usr_irq_req.value == 0


@cocotb.test()
async def z7020(dut):
    pins = Pins(dut, dut.irq)
    await pins.start(dut.resetn, 0)
    await run_job(pins)
    assert dut.m_axi_wid.value == dut.m_axi_awid.value


@pytest.mark.one_seed
@pytest.mark.simulators("icarus")
@pytest.mark.parametrize("board", ["z7100", "z7020"])
def test_wrapper(simulate, tmp_path, board):
    from tb.golden.graphs import GraphBuilder, expected_maps
    from yolith.compiler import lower

    small = replace(TARGETS["tiny"], axi_bits=TARGETS[board].axi_bits)
    builder = GraphBuilder(3, 2, 9)
    builder.conv("image", 3)
    graph, pixels = builder.graph(), builder.pixels()
    simulate(
        f"yolith_{board}",
        small.parameters,
        sources=board_sources(f"yolith_{board}"),
        tests=board,
        environment=job_environment(tmp_path, lower(graph, small), pixels, expected_maps(graph, pixels)),
    )
