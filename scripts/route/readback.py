"""Reads the routed configuration back, to find what the chip would do where that can differ from what was timed.

nextpnr times a PLL by its dividers even if it then configures the PLL to be bypassed, and it does not check that a
multiplier's registers choose pins that it has routed. The text is Project Trellis's: a heading names tiles, and each
line under it is an `arc:` (a connection, sink first), an `enum:` or a `word:` (a number in binary).
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from scripts.route.design import CRYSTAL_MHZ, OSCILLATOR_MHZ

MUXES = {"CLKOP": "A", "CLKOS": "B", "CLKOS2": "C", "CLKOS3": "D"}  # the bypass multiplexer of each PLL output
CLOCKS = {"CLKOS": "the core's clock", "CLKOS2": "the SDRAM's clock"}
# The interconnect tiles that feed pins 0 and 1, and pins 2 and 3, in columns from a DSP block's first tile. A block has
# a pair of multipliers on the left and a pair on the right. These are the fixed connections in Trellis's bits.db.
CONTROL_COLUMNS = {("CE", "left"): (1, 2), ("CE", "right"): (6, 7), ("RST", "left"): (3, 5), ("RST", "right"): (3, 5)}
CONTROL_WIRES = {"CE": "JCE", "RST": "JLSR"}


@dataclass(frozen=True)
class Section:
    tiles: str
    settings: dict[str, str]  # each enum's and word's value, and each arc's source


def sections(text: str) -> list[Section]:
    return [
        Section(tiles, dict(re.findall(r"(?m)^(?:arc|enum|word): (\S+) (\S+)$", body)))
        for tiles, body in re.findall(r"(?m)^\.tile(?:_group)? (.+)\n((?:\w.*\n)*)", text)
    ]


def faults(text: str, clock_mhz: float) -> Iterator[str]:
    configuration = sections(text)
    yield from _clock_faults(configuration, clock_mhz)
    if open_pins := sorted(set(_open_controls(configuration))):
        yield f"the multipliers use {len(open_pins)} enables or resets that nothing drives, such as {open_pins[0]}"


def _clock_faults(configuration: list[Section], clock_mhz: float) -> Iterator[str]:
    plls = [each.settings for each in configuration if each.settings.get("MODE") == "EHXPLLL"]
    if len(plls) != 1:
        yield f"the configuration has {len(plls)} PLLs, and the design has one"
        return
    (pll,) = plls

    def divisor(name: str) -> int:
        return int(pll[f"{name}_DIV"], 2) + 1

    def bypassed(output: str) -> bool:
        return pll[f"OUTDIVIDER_MUX{MUXES[output]}"] == "REFCLK"

    feedback = "CLK" + pll["FEEDBK_PATH"].removeprefix("INT_").removeprefix("CLK")
    if feedback not in MUXES or bypassed(feedback) or pll[f"{feedback}_ENABLE"] != "ENABLED":
        yield f"the PLL cannot lock, since its feedback through {feedback} does not come from its oscillator"
        oscillator = Fraction(0)
    else:
        oscillator = Fraction(CRYSTAL_MHZ * divisor("CLKFB") * divisor(feedback), divisor("CLKI"))
        if not OSCILLATOR_MHZ[0] <= oscillator <= OSCILLATOR_MHZ[1]:
            yield f"the PLL's oscillator would run at {float(oscillator):g} MHz, which is outside its range"
    for output, name in CLOCKS.items():
        mhz = CRYSTAL_MHZ if bypassed(output) else float(oscillator / divisor(output))
        mhz *= pll[f"{output}_ENABLE"] == "ENABLED"
        if not math.isclose(mhz, clock_mhz):
            yield f"{name} would run at {mhz:g} MHz, and {clock_mhz:g} was timed"


def _open_controls(configuration: list[Section]) -> Iterator[str]:
    """The enables and resets that a multiplier's register uses, and to which no wire is routed."""
    interconnect = {each.tiles.partition(":")[0]: each.settings for each in configuration}
    for section in configuration:
        for setting, clock in section.settings.items():
            register = re.fullmatch(r"(MULT18_(\d)\.REG_\w+)_CLK", setting)
            tile = re.match(r"MIB_R(\d+)C(\d+):MIB2?_DSP(\d)", section.tiles)
            if not register or not tile or clock == "NONE":
                continue
            row, first_column = tile[1], int(tile[2]) - int(tile[3])
            side = "left" if int(register[2]) < 4 else "right"
            for kind, wire in CONTROL_WIRES.items():
                pin = int(section.settings.get(f"{register[1]}_{kind}", "3")[-1])  # a choice left unwritten means 3
                column = first_column + CONTROL_COLUMNS[kind, side][pin // 2]
                if f"{wire}{pin % 2}" not in interconnect.get(f"CIB_R{row}C{column}", {}):
                    yield f"{kind}{pin} of MULT18_{register[2]} in the block at R{row}C{first_column}"
