"""Reads nextpnr's report: what the design takes, and whether it meets each of its clocks."""

import math
from collections.abc import Iterator
from typing import Any

_CELLS = {"dsp": "MULT18X18D", "lut": "TRELLIS_COMB", "ff": "TRELLIS_FF", "block_ram": "DP16KD"}
PLL_TOLERANCE = 0.011  # LiteX sets a PLL to within 1% of the frequency that was asked for

type Report = dict[str, Any]


def figures(report: Report, clock_mhz: float) -> dict[str, Any]:
    clocks = {
        name.removeprefix("$glbnet$"): {
            "needed_mhz": round(each["constraint"], 2),
            "fmax_mhz": round(each["achieved"], 2),
        }
        for name, each in report["fmax"].items()
    }
    return {
        "fmax_mhz": round(min((each["achieved"] for each in _at(report, clock_mhz)), default=0), 2),
        "clocks": clocks,
        **{name: report["utilization"][cell]["used"] for name, cell in _CELLS.items()},
    }


def faults(report: Report, clock_mhz: float) -> Iterator[str]:
    if not _at(report, clock_mhz):
        yield f"no clock was timed at the system's {clock_mhz:g} MHz"
    for name, clock in report["fmax"].items():
        if clock["achieved"] < clock["constraint"]:
            yield f"{name.removeprefix('$glbnet$')} reaches {clock['achieved']:.2f} MHz of {clock['constraint']:.2f}"


def _at(report: Report, mhz: float) -> list[dict[str, float]]:
    return [each for each in report["fmax"].values() if math.isclose(each["constraint"], mhz, rel_tol=PLL_TOLERANCE)]
