"""The counting and the reports of `make synth`, on a design small enough to know the answers."""

import sys
from collections import defaultdict

import pytest

from scripts import synth
from scripts.yosys import FLOWS, synthesise
from yolith.hardware import target_file
from yolith.hardware.sources import core_sources
from yolith.hardware.target_rules import FAMILIES
from yolith.hardware.targets import TARGETS

DESIGN = """
module sample (input clk, enable, input [8:0] a, b, input [99:0] in, output logic [99:0] out, output logic [17:0] p,
               output logic [31:0] stored, output logic [47:0] total_q);
  logic [31:0] memory[512];
  logic [47:0] addend_q;
  logic enable_q;
  always_ff @(posedge clk) begin
    {enable_q, addend_q} <= {enable, in[47:0]};
    if (enable_q) out <= in;
    if (enable) memory[a] <= in[31:0];
    else stored <= memory[b];
    total_q <= total_q + addend_q;
  end
  assign p = a * b;
endmodule
"""


def test_every_family_has_a_flow():
    assert tuple(FLOWS) == FAMILIES


@pytest.mark.parametrize("family", ["xcup", "ecp5"])
def test_cells_fanouts_and_the_worst_path_are_found(family, tmp_path):
    (tmp_path / "sample.sv").write_text(DESIGN)
    result = synthesise([tmp_path / "sample.sv"], "sample", {}, (), tmp_path / "my core.v2.log", family)
    assert (result.total("dsp"), result.total("bram36"), result.total("ff")) == (1, 0.5, 197)
    assert next(iter(result.fanouts.items())) == ("enable_q", 100)
    assert result.worst_path["start"].startswith(("total_q[", "addend_q["))
    assert result.worst_path["end"].startswith("total_q[4")


def test_a_budget_holds_for_a_built_in_target_and_not_for_a_file_of_its_name(monkeypatch, tmp_path, capsys):
    figures = dict.fromkeys(("dsp", "lut", "ff", "bram36", "uram", "latch", "logic_delay_ns", "fast_lut_levels"), 0)
    report = figures | {"top": "top", "worst_path": {"start": "a", "end": "b"}, "untimed": []}
    monkeypatch.setattr(synth, "estimate", lambda _: report | {"fanout": 9, "fanouts": {"reset": 9}})
    monkeypatch.setitem(synth.BUDGETS, "tiny", {"fanout": 8})
    (tmp_path / "tiny.toml").write_text(target_file.text(TARGETS["tiny"]))
    for target, status in (("tiny", 1), (str(tmp_path / "tiny.toml"), 0)):
        monkeypatch.setattr(sys, "argv", ["synth", "--target", target])
        assert synth.main() == status
    assert capsys.readouterr().err.count("over budget: fanout") == 1


TWO_CLOCKS = """
module two_clocks #(parameter BEFORE = 1, AFTER = 1) (input clk, clk2x, input [35:0] in, output logic slow_q, deep_q);
  logic [35:0] in_q, fast_q;
  always_ff @(posedge clk) {in_q, slow_q, deep_q} <= {in, ^fast_q[AFTER-1:0], ^in_q};
  always_ff @(posedge clk2x) fast_q <= {in_q[35:1], ^in_q[BEFORE-1:0]};
endmodule
"""


@pytest.mark.parametrize(("before", "after", "levels"), [(4, 2, 1), (16, 2, 2), (4, 30, 2)])
def test_luts_are_counted_on_the_paths_to_and_from_the_second_clock_and_no_others(tmp_path, before, after, levels):
    (tmp_path / "two.sv").write_text(TWO_CLOCKS)
    result = synthesise([tmp_path / "two.sv"], "two_clocks", {"BEFORE": before, "AFTER": after}, (), tmp_path / "log")
    assert min(result.fast_lut_levels, 2) == levels


def test_two_luts_on_a_path_of_the_second_clock_fail_any_target(monkeypatch, tmp_path, capsys):
    report = defaultdict(int, top="top", worst_path={"start": "a", "end": "b"}, fanouts={}, fast_lut_levels=2)
    monkeypatch.setattr(synth, "estimate", lambda _: report)
    (tmp_path / "mine.toml").write_text(target_file.text(TARGETS["z7020"]))
    monkeypatch.setattr(sys, "argv", ["synth", "--target", str(tmp_path / "mine.toml")])
    assert synth.main() == 1 and "over budget: fast_lut_levels;" in capsys.readouterr().err


def test_ultraram_and_a_shared_table_take_the_cells_that_size_counts(tmp_path):
    for top, parameters, wanted in (
        ("yolith_tiled_ram", {"WIDTH": 128, "DEPTH": 8192, "URAM": 1}, (4, 0)),
        ("yolith_twin_ram", {}, (0, 1)),
    ):
        result = synthesise(core_sources(), top, parameters, (), tmp_path / "log", "xcup")
        assert (result.total("uram"), result.total("bram36")) == wanted
