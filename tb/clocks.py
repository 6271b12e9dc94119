"""Starts a design's clock, and the second clock of one whose DSP slices run at twice the rate."""

from cocotb.clock import Clock


def start_clocks(dut, period_ns: int, dsp_rate: int) -> None:
    """`clk` first rises after half a period, and `clk2x` rises whenever it does."""
    Clock(dut.clk, period_ns, "ns", impl="gpi").start(start_high=False)
    if dsp_rate == 2:
        Clock(dut.clk2x, 500 * period_ns, "ps", impl="gpi").start(start_high=True)
