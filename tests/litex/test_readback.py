"""The read-back, on configurations that nextpnr writes for a tiny design round the real PLL and multipliers."""

import json
import re
import subprocess

import pytest

from scripts.route import readback, tools
from yolith.hardware.sources import RTL
from yolith.runtime.tools import tool_environment

TOP = """
module top (input wire clk_25mhz, input wire uart_rx, output logic uart_tx);
  logic clk;
  logic [17:0] a_q;
  logic [35:0] p0, p1, p2, p3;
  yolith_ecp5_pll pll (.clk_25mhz, .clk, .early_clk(), .locked());
  yolith_multiplier m0 (.clk, .a(a_q), .b(a_q), .p(p0));
  yolith_multiplier m1 (.clk, .a(p0[17:0]), .b(a_q), .p(p1));
  yolith_multiplier m2 (.clk, .a(p1[17:0]), .b(a_q), .p(p2));
  yolith_multiplier m3 (.clk, .a(p2[17:0]), .b(a_q), .p(p3));
  always_ff @(posedge clk) {a_q, uart_tx} <= {a_q[16:0], uart_rx, p3[20]};
endmodule
"""
SOURCES = "conv/yolith_multiplier.sv", "board/ulx3s/yolith_ecp5_pll.sv"


def routed(folder, edit=lambda text: text):
    """The four multipliers fill one DSP block, so that every position in a block is tried."""
    (folder / "top.sv").write_text(edit("".join((RTL / name).read_text() for name in SOURCES)) + TOP)
    (folder / "pins.lpf").write_bytes(tools.PINS.read_bytes())
    script = "read_verilog -sv -DYOLITH_ECP5 top.sv; synth_ecp5 -top top -json top.json"
    subprocess.run(["yosys", "-q", "-p", script], cwd=folder, env=tool_environment(), check=True)
    netlist = json.loads((folder / "top.json").read_text())
    for index, position in enumerate((0, 1, 4, 5)):
        cell = netlist["modules"]["top"]["cells"][f"m{index}.block"]
        cell["attributes"]["BEL"] = f"X{13 + position}/Y13/MULT18_{position}"
    (folder / "top.json").write_text(json.dumps(netlist))
    options = ["--json", "top.json", "--lpf", "pins.lpf", "--textcfg", "top.config"]
    tools._nextpnr(tools.Part("25", "6"), options, folder / "route.log")
    assert "Derived frequency constraint of 90.0 MHz for net clk" in (folder / "route.log").read_text()
    return (folder / "top.config").read_text()


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return routed(tmp_path_factory.mktemp("sound"))


def test_the_chip_would_make_the_clock_that_was_timed_and_drive_every_enable_and_reset(sound):
    assert len(re.findall(r"MULT18_[0145]\.REG_OUTPUT_CLK CLK0", sound)) == 4
    assert list(readback.faults(sound, 90)) == []


def test_a_bypassed_pll_and_open_pins_are_found_though_nextpnr_times_90_mhz(tmp_path):
    """Tying all four enables and resets is no cure, since nextpnr moves ties that share a net to the first pin."""

    def defaults(text):
        text = re.sub(r'\.(OUTDIVIDER_MUX.|REG_\w+_(CE|RST))\("\w+"\),', "", text)
        return text.replace(".CE3(", "".join(f".CE{n}(1'b1), .RST{n}(1'b0), " for n in range(3)) + ".CE3(")

    found = "\n".join(readback.faults(routed(tmp_path, defaults), 90))
    assert "the core's clock would run at 25 MHz, and 90 was timed" in found
    assert "the SDRAM's clock would run at 25 MHz" in found and "the PLL cannot lock" in found
    assert "6 enables or resets that nothing drives, such as CE3" in found  # four enables, and two resets


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("OUTDIVIDER_MUXC DIVC", "OUTDIVIDER_MUXC REFCLK", "the SDRAM's clock would run at 25 MHz"),
        ("CLKOS_DIV 0000100", "CLKOS_DIV 0000101", "the core's clock would run at 75 MHz"),
        ("CLKOS_ENABLE ENABLED", "CLKOS_ENABLE DISABLED", "the core's clock would run at 0 MHz"),
        ("CLKI_DIV 0000000", "CLKI_DIV 0000001", "oscillator would run at 225 MHz"),
        ("FEEDBK_PATH INT_OP", "FEEDBK_PATH INT_OS", "oscillator would run at 125 MHz"),
        ("MODE EHXPLLL", "MODE NONE", "0 PLLs"),
        ("MULT18_4.REG_INPUTB_CE CE3", "MULT18_4.REG_INPUTB_CE CE1", "CE1 of MULT18_4"),
        ("MULT18_0.REG_OUTPUT_RST RST3", "MULT18_0.REG_OUTPUT_RST RST0", "RST0 of MULT18_0"),
    ],
)
def test_each_wrong_setting_is_named(sound, old, new, fault):
    assert old in sound
    assert fault in "\n".join(readback.faults(sound.replace(old, new), 90))
