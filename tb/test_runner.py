"""The runner must report a failure of any kind, or no other bench means anything."""

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge

from tb.runner import BenchFailure, BuildError

pytestmark = pytest.mark.one_seed


@cocotb.test()
@cocotb.parametrize(expected=[5, 6])
async def counts(dut, expected):
    assert int(dut.WIDTH.value) == len(dut.index) == 3
    Clock(dut.clk, 10, "ns").start()
    dut.rst.value, dut.step.value, dut.last_index.value = 1, 1, 7
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    await ClockCycles(dut.clk, 5)
    await FallingEdge(dut.clk)
    assert dut.index.value == expected


def test_a_true_check_passes(simulate):
    simulate("yolith_loop", {"WIDTH": 3}, tests="expected=5")


@pytest.mark.parametrize(
    ("tests", "message"),
    [("counts", "counts/expected=6: assert"), ("absent", "no cocotb test ran|no results")],
    ids=["false", "none"],
)
def test_a_false_check_or_none_fails(simulate, tests, message):
    with pytest.raises(BenchFailure, match=message):
        simulate("yolith_loop", {"WIDTH": 3}, tests=tests)


def test_a_design_that_does_not_build_fails(simulate):
    with pytest.raises(BuildError, match="yolith_absent"):
        simulate("yolith_absent")
