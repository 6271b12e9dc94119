"""The interrupt's way from the core's clock to XDMA's, against PG195's rules for `usr_irq_req`."""

import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, Timer

PERIODS_PS = [(3334, 4002), (3334, 8006), (19_998, 4002), (3334, 47_002), (4000, 4002)]  # core, host
INTERRUPTS = 40
PATIENCE = 40  # cycles of the slower clock


class Xdma:
    """Acknowledges each rise after a random wait, and with the legacy interrupt each fall too."""

    def __init__(self, dut, msi):
        self.dut, self.msi = dut, msi
        self.sent = 0

    async def run(self):
        dut, level = self.dut, 0
        while True:
            await FallingEdge(dut.host_clk)
            dut.acknowledge.value = 0
            if dut.request.value == level:
                continue
            level ^= 1
            if level or not self.msi:
                for _ in range(random.choice([0, 1, 12])):
                    await FallingEdge(dut.host_clk)
                    assert dut.request.value == level, "the request changed before it was acknowledged"
                dut.acknowledge.value = 1
            self.sent += level


async def start(dut, periods, msi):
    dut.rst.value, dut.irq.value, dut.acknowledge.value, dut.msi.value = 1, 0, 0, msi
    Clock(dut.clk, periods[0], "ps").start()
    await Timer(random.randrange(1, periods[1]), "ps")
    Clock(dut.host_clk, periods[1], "ps").start()
    await Timer(8 * max(periods), "ps")
    await set_after(dut, 1, dut.rst, 0)
    assert dut.request.value == 0
    return Xdma(dut, msi), dut.clk if periods[0] > periods[1] else dut.host_clk


async def set_after(dut, cycles, signal, value):
    await ClockCycles(dut.clk, cycles, FallingEdge)
    signal.value = value


@cocotb.test()
@cocotb.parametrize(periods=PERIODS_PS, msi=[1, 0])
async def each_interrupt_is_sent_once(dut, periods, msi):
    """Even when the line is low for a single cycle between two."""
    xdma, slow_clock = await start(dut, periods, msi)
    cocotb.start_soon(xdma.run())
    for count in range(1, INTERRUPTS + 1):
        await set_after(dut, random.choice([1, 1, 2, 30]), dut.irq, 1)
        for _ in range(PATIENCE):
            await FallingEdge(slow_clock)
            if xdma.sent >= count:
                break
        await ClockCycles(dut.host_clk, random.choice([1, 1, 15]))
        assert (xdma.sent, dut.request.value) == (count, 1)
        await set_after(dut, 1, dut.irq, 0)
    await ClockCycles(slow_clock, PATIENCE)
    assert (xdma.sent, dut.request.value) == (INTERRUPTS, 0)


@cocotb.test()
@cocotb.parametrize(periods=PERIODS_PS[1:4], msi=[1, 0])
async def a_line_that_changes_at_any_moment_breaks_no_rule(dut, periods, msi):
    """As when the host polls, and clears an interrupt that is still on its way."""
    xdma, slow_clock = await start(dut, periods, msi)
    cocotb.start_soon(xdma.run())
    for level in [1, 0] * INTERRUPTS + [1]:
        await set_after(dut, random.choice([1, 2, 3, 9]), dut.irq, level)
    for level in (1, 0):
        await set_after(dut, 1, dut.irq, level)
        await ClockCycles(slow_clock, 2 * PATIENCE)
        assert dut.request.value == level
    assert 0 < xdma.sent <= INTERRUPTS + 1


@cocotb.test()
async def a_reset_drops_a_request_that_nothing_acknowledges(dut):
    xdma, slow_clock = await start(dut, PERIODS_PS[1], 1)
    await set_after(dut, 1, dut.irq, 1)
    await set_after(dut, 1, dut.irq, 0)
    await ClockCycles(slow_clock, PATIENCE)
    assert dut.request.value == 1
    await set_after(dut, 1, dut.rst, 1)
    await ClockCycles(slow_clock, 8)
    await set_after(dut, 1, dut.rst, 0)
    assert dut.request.value == 0
    cocotb.start_soon(xdma.run())
    await set_after(dut, 1, dut.irq, 1)
    await ClockCycles(slow_clock, PATIENCE)
    assert xdma.sent == 1


def test_irq_crossing(simulate):
    simulate("yolith_irq_crossing", sources=["board/yolith_synchronizer.sv", "board/yolith_irq_crossing.sv"])
