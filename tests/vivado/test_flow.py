"""What `make vivado` does and says. The recorder stands in for Vivado."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from scripts import vivado
from yolith.hardware import target_file
from yolith.hardware.targets import TARGETS

ROOT = vivado.ROOT


def test_every_step_runs_and_writes_its_reports(flow, capfd):
    assert flow.run("z7100", "--mig-prj", flow.mig) == 0
    steps = flow.recordings()
    assert list(steps) == ["core", "ip", "bitstream"] and (flow.folder / "yolith.bit").exists()
    for step in ("core", "bitstream"):
        for report in ("report_utilization", "report_timing_summary", "report_power"):
            assert steps[step].calls(report)[0]["-file"][0].startswith(f"reports/{step}/")
    assert capfd.readouterr().out.count("timing is met at 300.0 MHz") == 2
    project = (flow.folder / "ip_dir/mig.prj").read_text()
    assert "<C0_S_AXI_DATA_WIDTH>512<" in project and "ACTIVE LOW" in project


def test_without_a_mig_project_it_does_what_needs_no_board(flow, capfd):
    assert flow.run("z7100") == 0
    assert list(flow.recordings()) == ["core", "ip"] and "MIG_PRJ" in capfd.readouterr().out


@pytest.mark.parametrize(("target", "step"), [("z7100", "core"), ("z7020", "bitstream"), ("k325t", "bitstream")])
def test_negative_slack_fails_and_names_a_clock_that_would_pass(flow, monkeypatch, capfd, target, step):
    assert flow.run(target, "--step", step) == 0
    monkeypatch.setenv("SLACKS", "-0.45 -0.45 0.02 0.1")
    assert flow.run(target, "--step", step, "--clock-mhz", 200) == 1
    assert re.search(r"misses 200 MHz by 0\.450 ns.*CLOCK_MHZ=183\n", capfd.readouterr().err)
    assert not (flow.folder / "yolith.bit").exists()


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("SLACKS", "0.1 -0.2 0.1", "a setup check"),
        ("SLACKS", "0.1 0.1 -0.01", "a hold check"),
        ("PROGRESS", "40%", "synth_1"),
    ],
)
def test_other_failures_give_no_bitstream_and_no_clock(flow, monkeypatch, capfd, variable, value, message):
    monkeypatch.setenv(variable, value)
    assert flow.run("z7100", "--step", "bitstream", "--mig-prj", flow.mig) == 1
    error = capfd.readouterr().err
    assert message in error and "CLOCK_MHZ=" not in error and not (flow.folder / "yolith.bit").exists()


def own_target(folder, name="my $core [1]", **changes):
    path = folder / f"{name}.toml"
    own = replace(TARGETS["tiny"], **{"lanes": 4, "axi_bits": 64, "part": "xc7a200tsbg484-1"} | changes)
    path.write_text(target_file.text(own))
    return path, own


@pytest.mark.parametrize(
    ("changes", "part", "macro"),
    [
        ({"clock_mhz": 40}, "xc7a200tsbg484-1", "YOLITH_DSP48E1"),
        ({"name": "z7020"}, "xc7a200tsbg484-1", "YOLITH_DSP48E1"),
        ({"family": "xcup", "part": "xczu3eg-sbva484-1-e", "clock_mhz": 500}, "xczu3eg-sbva484-1-e", "YOLITH_DSP48E2"),
        ({"family": "xcup", "part": None}, "xck26-sfvc784-2LV-c", "YOLITH_DSP48E2"),
    ],
)
def test_a_target_file_s_core_is_built_and_packaged(flow, tmp_path, capfd, changes, part, macro):
    path, own = own_target(tmp_path, **changes)
    assert flow.run(path) == 0
    assert (f"built for {part}" in capfd.readouterr().err) == (own.part is None)
    steps = flow.recordings()
    assert {name: step.calls("create_project")[0]["-part"] for name, step in steps.items()} == {
        "core": [part],
        "ip": [part],
    }
    assert steps["core"].calls("synth_design")[0]["-generic"] == [f"{k}={v}" for k, v in own.parameters.items()]
    assert float(*steps["core"].calls("create_clock")[0]["-period"]) == pytest.approx(1000 / own.clock_mhz)
    assert steps["ip"].properties["fileset:"]["top"] == "yolith_top"
    assert ".LANES(4)" in (flow.folder / "inputs/yolith_top.v").read_text()
    assert re.findall(r"`define (YOLITH_DSP\w+)", (flow.folder / "inputs/yolith.sv").read_text()) == [macro]
    for step in steps:
        assert flow.run(path, "--step", step) == 0 and list(flow.recordings()) == [step]


def test_a_target_file_takes_the_design_of_a_board_that_it_fits(flow, tmp_path):
    assert flow.run(own_target(tmp_path)[0], "--board", "pynq_z2") == 0
    design = flow.recordings()["bitstream"]
    assert design.calls("create_project")[0]["-part"] == ["xc7z020clg400-1"]
    assert design.properties["bd_cells:core"]["CONFIG.LANES"] == "4"


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, ["--step", "bitstream"], "has no design"),
        ({}, ["--board", "ax7450b"], "axi_bits = 256"),
        ({}, ["--clock-mhz", 0], "1 or more"),
        ({}, ["--mig-prj", "board.prj"], "takes no MIG_PRJ"),
        ({"family": "generic"}, [], "`yolith ip`"),
        ({"family": "xcup"}, [], "the part xc7a200tsbg484-1 is not"),
    ],
)
def test_what_a_target_file_cannot_have_is_refused(flow, tmp_path, capfd, changes, arguments, message):
    assert flow.run(own_target(tmp_path, **changes)[0], *arguments) == 2
    assert message in capfd.readouterr().err and not flow.output.exists()


def test_another_board_is_one_file(flow, tmp_path):
    text = (vivado.BOARDS / "ax7450b.xdc").read_text().replace("xc7z100", "xc7z045").replace("lanes 8", "lanes 4")
    (tmp_path / "mine.xdc").write_text(text, encoding="utf-8-sig", newline="\r\n")
    flow.mig.write_text(flow.mig.read_text().replace("xc7z100", "xc7z045").replace(">64<", ">32<"))
    assert flow.run("tiny", "--board", tmp_path / "mine.xdc", "--mig-prj", flow.mig) == 0
    design = flow.recordings()["bitstream"]
    assert design.calls("create_project")[0]["-part"] == ["xc7z045ffg900-2"]
    assert design.properties["bd_cells:xdma"]["CONFIG.axisten_freq"] == "125"
    assert "<C0_S_AXI_DATA_WIDTH>256<" in (flow.folder / "ip_dir/mig.prj").read_text()


@pytest.mark.parametrize(
    ("target", "arguments", "message"),
    [
        ("z9", [], "unknown target"),
        ("z7100", ["--clock-mhz", 3000], "from 50 to 400"),
        ("z7100", ["--board", "zcu102"], "ax7450b, genesys2, kv260, pynq_z2"),
        ("z7100", ["--board", "pynq_z2"], "pcie_lanes"),
        ("z7100", ["--board", ROOT / "constraints/core.xdc"], "set part"),
        ("z7100", ["--step", "bitstream"], "MIG_PRJ"),
        ("z7100", ["--mig-prj", "absent.prj"], "absent.prj"),
        ("z7100", ["--mig-prj", ROOT / "Makefile"], "not a MIG project"),
        ("z7020", ["--mig-prj", "board.prj"], "takes no MIG_PRJ"),
        ("k325t", ["--step", "ip"], "not packaged"),
        ("ulx3s", [], "use `make route`"),
        ("kv260", ["--board", "pynq_z2"], "the part xc7z020clg400-1 is not"),
    ],
)
def test_a_mistake_is_refused_before_vivado_starts(flow, capfd, target, arguments, message):
    assert flow.run(target, *arguments) == 2
    assert message in capfd.readouterr().err and not flow.output.exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">AXI<", ">NATIVE<", "needs AXI"),
        ("xc7z100", "xc7z045", "made for xc7z045"),
        ("2147483648", "536870912", "512 MiB"),
    ],
)
def test_a_mig_project_that_cannot_work_is_refused(flow, capfd, old, new, message):
    flow.mig.write_text(flow.mig.read_text().replace(old, new))
    assert flow.run("z7100", "--mig-prj", flow.mig) == 2 and message in capfd.readouterr().err


def test_without_vivado_it_says_so(flow, monkeypatch, capfd, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert flow.run("z7100") == 2 and "vivado is not on PATH" in capfd.readouterr().err


def test_the_jtag_script_programs_the_file_that_it_is_given(flow, tmp_path):
    command = [flow.program, "-mode", "batch", "-source", ROOT / "vivado/program.tcl", "-tclargs", "a b.bit"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 2
    (tmp_path / "a b.bit").touch()
    subprocess.run(command, cwd=tmp_path, check=True)
    assert re.search(r"PROGRAM.FILE\ta b.bit\nprogram_hw_devices", (tmp_path / "calls.tsv").read_text())


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("vivado/core.tcl", "phys_opt_design", "physopt_design", "invalid command"),
        ("vivado/core.tcl", "read_verilog -sv", "read_verilog -systemverilog", "unknown option"),
        ("vivado/core.tcl", "inputs/yolith.sv", "inputs/core.sv", "no such file"),
        ("vivado/designs/pcie.tcl", "axilite_master_en", "axi_lite_master_en", "unknown member of xdma"),
        ("vivado/designs/pcie.tcl", "dram/ui_clk ", "dram/user_clk ", "unknown member of dram"),
        ("vivado/designs/pcie.tcl", "mig_7series", "ddr4", "unknown IP"),
        ("constraints/pcie.xdc", "set_false_path -from", "if 1 {}; set_false_path -from", "invalid command"),
        ("constraints/core.xdc", "HD.CLK_SRC", "HD.CLOCK", "unknown property of ports"),
    ],
)
def test_the_recorder_refuses_what_it_does_not_know(flow, monkeypatch, tmp_path, capfd, file, old, new, message):
    for name in ("vivado", "constraints"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / file).write_text((ROOT / file).read_text().replace(old, new))
    monkeypatch.setattr(vivado, "ROOT", tmp_path)
    monkeypatch.setattr(vivado, "BOARDS", tmp_path / "constraints/boards")
    assert flow.run("z7100", "--mig-prj", flow.mig) == 1 and message in capfd.readouterr().err


def test_a_path_on_the_second_clock_counts_double_in_the_advice(flow, monkeypatch, capfd):
    monkeypatch.setenv("SLACKS", "0.3 -0.25 0.02 -0.25")
    assert flow.run("kv260", "--step", "core") == 1
    assert "it would pass with CLOCK_MHZ=222" in capfd.readouterr().err  # a period of 4 ns and twice 0.25


def test_clocks_that_are_not_exactly_two_to_one_are_refused(flow, monkeypatch, capfd):
    monkeypatch.setenv("FAST_PERIOD", "3.35")
    assert flow.run("z7020") == 1
    assert "exactly twice the frequency" in capfd.readouterr().err


def test_a_core_with_one_clock_and_one_port_gets_a_design_without_the_second_of_either(flow, tmp_path):
    assert flow.run(own_target(tmp_path)[0], "--board", "pynq_z2") == 0
    calls = [row for step in flow.recordings().values() for row in step.rows if row[0] != "needs"]
    made = repr(calls) + (flow.folder / "inputs/yolith_z7020.v").read_text()
    assert [name for name in ("dsp_clk", "HP2", "m1_axi", "wire clk2x") if name in made] == []
