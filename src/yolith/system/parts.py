"""What each FPGA holds, from its maker's product table, and how a core's estimate is counted against that."""

import re
from dataclasses import dataclass

from yolith.sizing.resources import Resources


@dataclass(frozen=True)
class Part:
    name: str
    family: str  # as in a target file
    holds: Resources  # in the units of that family's estimate


def _xilinx(family: str, **parts: tuple[int, ...]) -> dict[str, tuple[str, Resources]]:
    return {name: (family, Resources(dsp, lut, *rams)) for name, (lut, dsp, *rams) in parts.items()}


def _generic(lut: int, multipliers: int, ram_kbit: int, lut_inputs: int) -> tuple[str, Resources]:
    """A `generic` core is estimated in 7-series cells. Two 18x18 multipliers do a DSP slice's work."""
    return "generic", Resources(multipliers // 2, lut // (2 if lut_inputs == 4 else 1), ram_kbit // 36)


# The keys are patterns for the start of a part's name. Xilinx's are given as LUTs, DSP slices, block RAMs of 36 Kbit,
# and any UltraRAMs. A Cyclone V's adaptive logic module counts as one six-input LUT.
_PARTS = {
    **_xilinx(
        "xc7",
        xc7s25=(14_600, 80, 45),
        xc7s50=(32_600, 120, 75),
        xc7a15t=(10_400, 45, 25),
        xc7a35t=(20_800, 90, 50),
        xc7a50t=(32_600, 120, 75),
        xc7a75t=(47_200, 180, 105),
        xc7a100t=(63_400, 240, 135),
        xc7a200t=(134_600, 740, 365),
        xc7k70t=(41_000, 240, 135),
        xc7k160t=(101_400, 600, 325),
        xc7k325t=(203_800, 840, 445),
        xc7k420t=(260_600, 1680, 835),
        xc7vx485t=(303_600, 2800, 1030),
        xc7z020=(53_200, 220, 140),
    ),
    **_xilinx(
        "xcup",
        xcau25p=(141_000, 1200, 300),
        xcku040=(242_400, 1920, 600),
        xcvu9p=(1_182_240, 6840, 2160, 960),
        xcvu37p=(1_303_680, 9024, 2016, 960),
        xcu200=(1_182_240, 6840, 2160, 960),
        xcu250=(1_728_000, 12_288, 2688, 1280),
        xcu280=(1_303_680, 9024, 2016, 960),
        xczu2=(47_232, 240, 150),
        xczu7=(230_400, 1728, 312, 96),
        xczu9=(274_080, 2520, 912),
        xczu11=(298_560, 2928, 600, 80),
    ),
    r"lfe5u\w*-12f": ("ecp5", Resources(28, 12_144, 16)),
    r"lfe5u\w*-25f": ("ecp5", Resources(28, 24_288, 28)),
    r"lfe5u\w*-45f": ("ecp5", Resources(72, 43_848, 54)),
    r"lfe5u\w*-85f": ("ecp5", Resources(156, 83_640, 104)),
    "ice40": _generic(7680, 8, 128, 4),
    "10cl006|ep4ce6": _generic(6272, 15, 270, 4),
    "10m08": _generic(8064, 24, 378, 4),
    "10cl016|ep4ce15": _generic(15_408, 56, 504, 4),
    "ep4ce22": _generic(22_320, 66, 594, 4),
    "10cl025|ep3c25": _generic(24_624, 66, 594, 4),
    "10m50": _generic(49_760, 144, 1638, 4),
    "10cl055|ep4ce55": _generic(55_856, 156, 2340, 4),
    "ep4ce115": _generic(114_480, 266, 3888, 4),
    "ep4cgx150": _generic(149_760, 360, 6480, 4),
    "5ce[bf]a2": _generic(9430, 50, 1760, 6),
    "5ce[bf]a4": _generic(18_480, 132, 3080, 6),
    "5ce[bf]a5": _generic(29_080, 300, 4460, 6),
    "5cse[bm]a5": _generic(32_070, 174, 3970, 6),
    "5cse[bm]a6|5csxfc6": _generic(41_910, 224, 5570, 6),
    "gw1n": _generic(8640, 20, 468, 4),
    "gw2a[a-z]*-lv18": _generic(20_736, 48, 828, 4),
    "gw5a[a-z]*-lv138": _generic(138_240, 298, 6120, 4),
}


def part(name: str) -> Part | None:
    return next((Part(name, *figures) for start, figures in _PARTS.items() if re.match(start, name.lower())), None)
