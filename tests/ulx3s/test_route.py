"""All of `make route` but the tools' own work, which takes too long for a test."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from pyslang import Bag, ast, syntax

from scripts.route import design, readback, timing, tools
from scripts.route.__main__ import main
from yolith.hardware import target_file
from yolith.hardware.sources import RTL
from yolith.hardware.target_file import target

ULX3S = target("ulx3s")
OWN = f"posedge {timing.CLOCK}"


def test_the_pll_makes_any_clock_within_its_limits_and_never_a_faster_one():
    for mhz in range(design.CLOCK_MHZ[0], design.CLOCK_MHZ[1] + 1):
        pll = design.pll(mhz)
        assert 0.98 * mhz <= pll.mhz <= mhz and 400 <= pll.oscillator_mhz <= 800
    assert design.pll(90) == design.Pll(reference_divisor=1, multiplier=18, divisor=5)


@pytest.mark.parametrize("mhz", [20, 90, 96, 100, 133])
def test_the_sdram_s_row_commands_wait_21_ns_at_any_clock(mhz):
    options = ast.CompilationOptions()
    options.paramOverrides = [f"CLOCK_HZ={mhz * 10**6}"]
    compilation = ast.Compilation(Bag([options]))
    compilation.addSyntaxTree(syntax.SyntaxTree.fromFile(str(RTL / "board/ulx3s/yolith_sdram_commands.sv")))
    (controller,) = compilation.getRoot().topInstances
    for name in ("RP", "RCD"):
        idle_cycles = int(controller.body.find(name).value.value).bit_count()
        assert (idle_cycles + 1) * 1000 / mhz >= 21


def test_every_port_has_a_pin_of_its_own():
    top = (RTL / "board/ulx3s/yolith_ulx3s.sv").read_text(encoding="utf-8")
    ports = re.findall(r"^    (?:input|output|inout) +\w+ +(?:\[(\d+):0\] +)?(\w+)", top, re.M)
    bits = [f"{name}[{i}]" if last else name for last, name in ports for i in range(int(last or 0) + 1)]
    pins = re.findall(r'LOCATE COMP "(.+)" SITE "(\w+)"; IOBUF PORT "\1"', tools.PINS.read_text(encoding="utf-8"))
    assert sorted(bits) == sorted(name for name, _ in pins)
    assert len({site for _, site in pins}) == len(pins) == 47


def test_the_esp32s_gpio0_is_held_high_on_old_boards_and_new():
    sites = re.findall(r'LOCATE COMP "wifi_gpio0.*?" SITE "(\w+)"', tools.PINS.read_text(encoding="utf-8"))
    assert sites == ["L2", "F1"]
    assert "assign wifi_gpio0 = '1;" in (RTL / "board/ulx3s/yolith_ulx3s.sv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"family": "xc7", "part": None}, [], "make vivado"),
        ({"part": "LFE5UM5G-85F-8BG756C"}, [], "BG381"),
        ({"clock_mhz": 150}, [], "20 to 133"),
        ({}, ["--baud", "20000000"], "cannot make 20000000 baud"),
        ({}, ["--baud", "0"], "cannot make 0 baud"),
        ({"part": "LFE5U-45F-6BG381C"}, [], "needs 84 multiplier blocks"),
    ],
)
def test_mistakes_are_named_before_any_tool_runs(tmp_path, monkeypatch, capsys, changes, flags, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tools, "synthesise", lambda *_: pytest.fail("a tool was run"))
    Path("mine.toml").write_text(target_file.text(replace(ULX3S, **changes)), encoding="utf-8")
    assert main(["--target", "mine.toml", *flags]) == 2
    assert message in capsys.readouterr().err


def report(achieved=95.0, constraint=90.0, crossing=("<async>", OWN)):
    steps = [{"type": "clk-to-q", "delay": 0.5}, {"type": "routing", "delay": 10.0, "net": "core.far"}]
    return {
        "fmax": {timing.CLOCK: {"achieved": achieved, "constraint": constraint}},
        "utilization": {cell: {"used": 1} for cell in ("MULT18X18D", "TRELLIS_COMB", "TRELLIS_FF", "DP16KD")},
        "critical_paths": [{"from": start, "to": end, "path": steps} for start, end in (crossing, (OWN, OWN))],
    }


@pytest.mark.parametrize(
    ("routed", "fault"),
    [
        (report(), None),
        (report(), "0 PLLs"),
        (report(achieved=89.99), "timing fails"),
        (report(constraint=12.0), "constrained to 12.00 MHz"),
        (report(crossing=("posedge $glbnet$early_clk", OWN)), "not timed"),
    ],
)
def test_only_a_design_that_meets_timing_leaves_a_bitstream(tmp_path, monkeypatch, capsys, routed, fault):
    monkeypatch.chdir(tmp_path)
    for step in ("synthesise", "fix_blocks", "place", "shorten_paths"):
        monkeypatch.setattr(tools, step, lambda *_: None)

    def route(_, folder):
        (folder / tools.TIMING).write_text(json.dumps(routed))
        (folder / tools.CONFIGURATION).write_text(".device LFE5U-85F\n")

    monkeypatch.setattr(tools, "route", route)
    if fault != "0 PLLs":
        monkeypatch.setattr(readback, "faults", lambda *_: [])
    monkeypatch.setattr(tools, "pack", lambda _: b"new")
    Path("mine.toml").write_text(target_file.text(ULX3S), encoding="utf-8")
    bitstream = Path("build/route/mine.bit")
    bitstream.parent.mkdir(parents=True)
    bitstream.write_bytes(b"old")
    assert main(["--target", "mine.toml"]) == (1 if fault else 0)
    summary = json.loads(bitstream.with_suffix(".json").read_bytes())
    assert (summary["clock_mhz"], summary["multipliers"]) == (90, 72)
    assert summary["fmax_mhz"] == routed["fmax"][timing.CLOCK]["achieved"]
    if fault:
        assert fault in capsys.readouterr().err and not bitstream.exists()
    else:
        assert bitstream.read_bytes() == b"new"
