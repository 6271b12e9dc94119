"""The open flow and its read-back, with the real tools, on a tiny design with a board's PLL and our multipliers."""

import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from litex.soc.integration.builder import Builder
from litex.soc.integration.soc_core import SoCMini
from litex_boards.platforms import radiona_ulx3s as platform
from litex_boards.targets import radiona_ulx3s as board
from migen import Cat, ClockSignal, Instance, Signal

from yolith.errors import HardwareFault
from yolith.hardware.sources import RTL
from yolith.hardware.targets import TARGETS
from yolith.system import bitstream, project, readback, timing

ULX3S = TARGETS["ulx3s"]


def written(folder, mhz=50, edit=lambda text: text):
    """The four multipliers fill one DSP block, so that every position in a block is tried."""
    pins = platform.Platform(device="LFE5U-25F")
    soc = SoCMini(pins, mhz * 1e6)
    soc.crg = board._CRG(pins, mhz * 1e6)
    shifted = product = Signal(18)
    for position in (0, 1, 4, 5):
        factor, product = product[:18], Signal(36)
        soc.specials += Instance(f"multiplier{position}", i_clk=ClockSignal(), i_a=factor, i_b=shifted, o_p=product)
    soc.sync += shifted.eq(Cat(pins.request("serial").rx, shifted)), pins.request("user_led").eq(product[20])
    text = edit((RTL / "conv/yolith_multiplier.sv").read_text())
    copies = (
        text.replace("yolith_multiplier", f"multiplier{n}").replace(
            "MULT18X18D #", f'(* BEL = "X{13 + n}/Y13/MULT18_{n}" *) MULT18X18D #'
        )
        for n in (0, 1, 4, 5)
    )
    (folder / "multipliers.sv").write_text("`define YOLITH_ECP5\n" + "".join(copies))
    pins.add_source(str(folder / "multipliers.sv"))
    project.run_builder(Builder(soc, output_dir=str(folder), compile_gateware=False))
    return soc


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    soc = written(folder)
    path, _ = bitstream.build(soc, ULX3S, folder)
    text = path.with_suffix(".config").read_text()
    return SimpleNamespace(folder=folder, path=path, text=text, plls=list(bitstream.plls(soc)))


def test_a_sound_design_gets_a_bitstream_and_its_figures(sound, tmp_path):
    figures = json.loads((sound.folder / "build.json").read_text())
    assert (figures["clock_mhz"], figures["multipliers"], figures["dsp"]) == (50, 72, 4) and figures["fmax_mhz"] > 50
    assert b"LFE5U-25F" in sound.path.read_bytes()[:100]
    assert len(re.findall(r"MULT18_[0145]\.REG_OUTPUT_CLK CLK0", sound.text)) == 4
    copy = shutil.copytree(sound.folder, tmp_path / "copy")
    shutil.copy(sound.path, copy / "gateware/kept.bit")
    bitstream.remove(copy, sound.path.stem)
    assert not (copy / "build.json").exists() and [each.name for each in copy.rglob("*.bit")] == ["kept.bit"]


def test_a_missed_clock_and_open_pins_leave_no_bitstream(tmp_path):
    """Tying all four enables and resets is no cure, since nextpnr moves ties that share a net to the first pin."""

    def defaults(text):
        text = re.sub(r'\.REG_\w+_(CE|RST)\("\w+"\),', "", text)
        return text.replace(".CE3(", "".join(f".CE{n}(1'b1), .RST{n}(1'b0), " for n in range(3)) + ".CE3(")

    with pytest.raises(HardwareFault, match=r"MHz of 400.00.* 6 enables or resets that nothing drives, such as CE3"):
        bitstream.build(written(tmp_path, 400, defaults), ULX3S, tmp_path)
    assert not (tmp_path / "build.json").exists() and not list(tmp_path.rglob("*.bit"))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("OUTDIVIDER_MUXA DIVA", "OUTDIVIDER_MUXA REFCLK", "CLKOP would run at 25 MHz, and 50 was timed"),
        ("OUTDIVIDER_MUXB DIVB", "OUTDIVIDER_MUXB REFCLK", "CLKOS would run at 25 MHz"),
        ("OUTDIVIDER_MUXC DIVC", "OUTDIVIDER_MUXC REFCLK", "the PLL cannot lock"),
        ("CLKOS_DIV 0000111", "CLKOS_DIV 0001001", "CLKOS would run at 40 MHz"),
        ("CLKOS_ENABLE ENABLED", "CLKOS_ENABLE DISABLED", "CLKOS would run at 0 MHz"),
        ("CLKI_DIV 0000000", "CLKI_DIV 0000001", "oscillator would run at 200 MHz"),
        ("MODE EHXPLLL", "MODE NONE", "no PLL"),
        ("MULT18_4.REG_INPUTB_CE CE3", "MULT18_4.REG_INPUTB_CE CE1", "CE1 of MULT18_4"),
        ("MULT18_0.REG_OUTPUT_RST RST3", "MULT18_0.REG_OUTPUT_RST RST0", "RST0 of MULT18_0"),
    ],
)
def test_each_wrong_setting_is_named(sound, old, new, fault):
    assert old in sound.text
    assert fault in "\n".join(readback.faults(sound.text.replace(old, new), sound.plls))


def test_a_design_that_was_timed_at_another_clock_is_refused(sound):
    report = json.loads((sound.folder / "gateware" / bitstream.REPORT).read_text())
    assert list(timing.faults(report, 75)) == ["no clock was timed at the system's 75 MHz"]
    assert list(readback.faults(sound.text, [replace(sound.plls[0], outputs_mhz={0: 75})]))
