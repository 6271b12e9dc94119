"""What makes up the ULX3S's top level for a target. The router and the simulation both build from this."""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from yolith.errors import YolithError
from yolith.files import write_file
from yolith.hardware.sources import RTL, board_sources, core_sources, defines
from yolith.hardware.targets import Target

TOP = "yolith_ulx3s"
ROOT = Path(__file__).parents[2]
STAND_INS = ROOT / "tests/ulx3s/ecp5_cells.sv", ROOT / "tb/blocks/wrappers/MULT18X18D.sv"  # for lint and simulation
CRYSTAL_MHZ = 25
OSCILLATOR_MHZ = 400, 800  # the range of the PLL's oscillator
CLOCK_MHZ = 20, 133  # the slowest of the board's SDRAM chips runs at up to 133 MHz
CAS2_MHZ = 100  # above this the CAS latency is 3
LEAD_NS = 2.8  # how far the SDRAM's clock leads the core's; docs/board-ulx3s.md gives the reason
BAUD_TOLERANCE = 0.02


@dataclass(frozen=True)
class Pll:
    reference_divisor: int
    multiplier: int
    divisor: int

    @property
    def oscillator_mhz(self) -> Fraction:
        return Fraction(CRYSTAL_MHZ * self.multiplier, self.reference_divisor)

    @property
    def mhz(self) -> Fraction:
        return self.oscillator_mhz / self.divisor


def pll(mhz: float) -> Pll:
    """The fastest clock that is no faster than `mhz`."""
    if not CLOCK_MHZ[0] <= mhz <= CLOCK_MHZ[1]:
        raise YolithError(f"clock_mhz is {mhz}; the ULX3S's SDRAM runs at {CLOCK_MHZ[0]} to {CLOCK_MHZ[1]}")
    lowest, highest = OSCILLATOR_MHZ
    settings = [
        Pll(reference, multiplier, math.ceil(CRYSTAL_MHZ * multiplier / reference / mhz))
        for reference in (1, 2)
        for multiplier in range(lowest * reference // CRYSTAL_MHZ, highest * reference // CRYSTAL_MHZ + 1)
    ]
    middle = (lowest + highest) / 2
    return max(
        settings,
        key=lambda each: (each.mhz, -each.reference_divisor, -abs(each.oscillator_mhz - middle)),
    )


@dataclass(frozen=True)
class Design:
    sources: list[Path]
    parameters: dict[str, int]  # the parameters of TOP
    clock_mhz: float


def write(target: Target, baud: int, folder: Path, rtl: Path = RTL) -> Design:
    """Writes the first source, which holds the defines, into `folder`."""
    clock = pll(target.clock_mhz)
    hz = float(clock.mhz * 10**6)
    cycles = round(hz / baud) if baud > 0 else 0
    if cycles < 2 or abs(hz / cycles / baud - 1) > BAUD_TOLERANCE:
        raise YolithError(f"a clock of {float(clock.mhz):g} MHz cannot make {baud} baud within {BAUD_TOLERANCE:.0%}")
    cas_latency = 2 if clock.mhz <= CAS2_MHZ else 3
    core = ", ".join(f".{name}({value})" for name, value in target.parameters.items())
    settings = folder / "yolith_settings.sv"
    lines = [*defines("ecp5"), f"YOLITH_CORE_PARAMETERS {core}"]
    write_file(settings, "".join(f"`define {line}\n" for line in lines).encode())
    parameters = {
        "PLL_REFERENCE_DIVISOR": clock.reference_divisor,
        "PLL_MULTIPLIER": clock.multiplier,
        "PLL_DIVISOR": clock.divisor,
        "PLL_LEAD": round(LEAD_NS * clock.oscillator_mhz * 8 / 1000),
        "CAS_LATENCY": cas_latency,
        "BAUD": baud,
        "AXI_BITS": target.axi_bits,
    }
    sources = [settings, *core_sources(rtl), *board_sources(f"ulx3s/{TOP}", rtl)]
    return Design(sources, parameters, float(clock.mhz))
