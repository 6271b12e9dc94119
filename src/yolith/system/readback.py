"""Reads the routed configuration back, to find what the chip would do where that can differ from what was timed.

nextpnr times a PLL by its dividers even if it then configures the PLL to be bypassed, and it does not check that a
multiplier's registers choose pins that it has routed. The text is Project Trellis's: a heading names tiles, and each
line under it is an `arc:` (a connection, sink first), an `enum:` or a `word:` (a number in binary).
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from yolith.system.timing import PLL_TOLERANCE

OSCILLATOR_MHZ = 400, 800  # the range of a PLL's oscillator
MUXES = {"CLKOP": "A", "CLKOS": "B", "CLKOS2": "C", "CLKOS3": "D"}  # the bypass multiplexer of each PLL output
# The interconnect tiles that feed pins 0 and 1, and pins 2 and 3, in columns from a DSP block's first tile. A block has
# a pair of multipliers on the left and a pair on the right. These are the fixed connections in Trellis's bits.db.
CONTROL_COLUMNS = {("CE", "left"): (1, 2), ("CE", "right"): (6, 7), ("RST", "left"): (3, 5), ("RST", "right"): (3, 5)}
CONTROL_WIRES = {"CE": "JCE", "RST": "JLSR"}


@dataclass(frozen=True)
class Pll:
    """What a design asks of one."""

    input_mhz: float
    outputs_mhz: dict[int, float]  # by the output's number


@dataclass(frozen=True)
class Section:
    tiles: str
    settings: dict[str, str]  # each enum's and word's value, and each arc's source


def sections(text: str) -> list[Section]:
    return [
        Section(tiles, dict(re.findall(r"(?m)^(?:arc|enum|word): (\S+) (\S+)$", body)))
        for tiles, body in re.findall(r"(?m)^\.tile(?:_group)? (.+)\n((?:\w.*\n)*)", text)
    ]


def faults(text: str, plls: Sequence[Pll]) -> Iterator[str]:
    configuration = sections(text)
    routed = [each.settings for each in configuration if each.settings.get("MODE") == "EHXPLLL"]
    if not routed:
        yield "the configuration has no PLL"
    # Nothing says which of the chip's PLLs is which, so each is held to the request that it comes nearest to. Yosys
    # removes a PLL whose clocks are not used.
    for settings in routed:
        yield from min((list(_clock_faults(settings, pll)) for pll in plls), key=len, default=["a PLL is unknown"])
    if open_pins := sorted(set(_open_controls(configuration))):
        yield f"the multipliers use {len(open_pins)} enables or resets that nothing drives, such as {open_pins[0]}"


def _clock_faults(settings: dict[str, str], pll: Pll) -> Iterator[str]:
    def divisor(name: str) -> int:
        return int(settings[f"{name}_DIV"], 2) + 1

    def bypassed(output: str) -> bool:
        return settings[f"OUTDIVIDER_MUX{MUXES[output]}"] == "REFCLK"

    feedback = "CLK" + settings["FEEDBK_PATH"].removeprefix("INT_").removeprefix("CLK")
    if feedback not in MUXES or bypassed(feedback) or settings[f"{feedback}_ENABLE"] != "ENABLED":
        yield f"the PLL cannot lock, since its feedback through {feedback} does not come from its oscillator"
        oscillator = 0.0
    else:
        oscillator = pll.input_mhz * divisor("CLKFB") * divisor(feedback) / divisor("CLKI")
        if not OSCILLATOR_MHZ[0] <= oscillator <= OSCILLATOR_MHZ[1]:
            yield f"the PLL's oscillator would run at {oscillator:g} MHz, which is outside its range"
    for number, wanted in pll.outputs_mhz.items():
        output = list(MUXES)[number]
        mhz = pll.input_mhz if bypassed(output) else oscillator / divisor(output)
        mhz *= settings[f"{output}_ENABLE"] == "ENABLED"
        if not math.isclose(mhz, wanted, rel_tol=PLL_TOLERANCE):
            yield f"the PLL's {output} would run at {mhz:g} MHz, and {wanted:g} was timed"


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
