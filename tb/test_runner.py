"""The runner must report a failure of any kind, or no other bench means anything."""

import shutil
from dataclasses import replace

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge

from tb import runner
from tb.runner import BenchFailure, BuildError

pytestmark = pytest.mark.one_seed

CHECKED = """module checked (input logic clk, input logic [3:0] level);
`ifdef YOLITH_ASSERTIONS
  always @(posedge clk) assert (level != 9) else $fatal(1, "the level reached %0d", level);
`endif
endmodule
"""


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


@cocotb.test()
@cocotb.parametrize(level=[8, 9])
async def holds(dut, level):
    dut.level.value = level
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)


@cocotb.test()
async def spins(dut):
    while True:
        pass


def test_an_assertion_in_the_verilog_fails_with_its_message(simulate, tmp_path):
    (tmp_path / "checked.sv").write_text(CHECKED)
    simulate("checked", sources=[tmp_path / "checked.sv"], tests="level=8")
    with pytest.raises(BenchFailure, match=r"^an assertion in the Verilog failed: .*checked.sv:3: .*level reached 9"):
        simulate("checked", sources=[tmp_path / "checked.sv"], tests="level=9")


@cocotb.test()
@cocotb.parametrize(cycles=[6, 16])
async def powers_up(dut, cycles):
    dut.level.value = 9
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, cycles)


@pytest.mark.simulators("verilator")
def test_the_core_s_assertions_rest_only_while_it_powers_up(bench_settings, tmp_path):
    (tmp_path / "core.sv").write_text(CHECKED.replace("checked", "yolith_core"))
    (tmp_path / "core.f").write_text("core.sv")
    bench = runner.Design("yolith_core"), "tb.test_runner", tmp_path / "run", replace(bench_settings, rtl=tmp_path)
    runner.run(*bench, tests="cycles=6")
    with pytest.raises(BenchFailure, match="level reached 9"):
        runner.run(*bench, tests="cycles=16")


@pytest.mark.simulators("icarus")
def test_a_simulation_that_never_ends_is_stopped(simulate, bench_settings, monkeypatch):
    runner.build(runner.Design("yolith_loop", {"WIDTH": 3}), bench_settings)
    monkeypatch.setenv("YOLITH_TIME_LIMIT", "2")
    with pytest.raises(BenchFailure, match=r"^icarus did not end within 2 seconds"):
        simulate("yolith_loop", {"WIDTH": 3}, tests="spins")


@pytest.fixture
def icarus_build(tmp_path, monkeypatch):
    monkeypatch.setenv("YOLITH_CACHE", str(tmp_path / "cache"))
    yield lambda: runner.build(runner.Design("yolith_loop"), runner.Settings("icarus")) / "sim.vvp"
    runner._installation.cache_clear()


def test_a_build_cut_in_half_is_made_again(icarus_build):
    whole = icarus_build().read_bytes()
    icarus_build().write_bytes(whole[: len(whole) // 2])
    assert icarus_build().read_bytes().endswith(whole[-100:])


def test_a_build_is_not_shared_with_another_clone_s_tools(icarus_build, tmp_path, monkeypatch):
    ours = icarus_build()
    (tmp_path / "iverilog").write_text(f'#!/bin/sh\nexec "{shutil.which("iverilog")}" "$@"\n')
    (tmp_path / "iverilog").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    runner._installation.cache_clear()
    assert icarus_build() != ours
