"""Reads nextpnr's report: what the design takes, how fast it is, and whether every path in it was timed."""

import math
from collections.abc import Iterator
from typing import Any

CLOCK = "$glbnet$clk"
UNTIMED = "<async>"  # nextpnr's name for a pin, or for the PLL's lock
_CELLS = {"dsp": "MULT18X18D", "lut": "TRELLIS_COMB", "ff": "TRELLIS_FF", "block_ram": "DP16KD"}

type Report = dict[str, Any]


def figures(report: Report) -> dict[str, Any]:
    own = f"posedge {CLOCK}"
    (worst,) = (each["path"] for each in report["critical_paths"] if each["from"] == each["to"] == own)
    return {
        "fmax_mhz": round(report["fmax"][CLOCK]["achieved"], 2),
        **{name: report["utilization"][cell]["used"] for name, cell in _CELLS.items()},
        "worst_path": {
            "nets": [step["net"] for step in worst if step["type"] == "routing"],
            "logic_ns": round(sum(step["delay"] for step in worst if step["type"] != "routing"), 2),
            "routing_ns": round(sum(step["delay"] for step in worst if step["type"] == "routing"), 2),
        },
    }


def faults(report: Report, clock_mhz: float) -> Iterator[str]:
    """Lists what is wrong with the timing.

    nextpnr's own verdict is not enough: it constrains an unknown clock to 12 MHz, and passes any path between two
    clocks.
    """
    for name, clock in report["fmax"].items():
        if name != CLOCK:
            yield f"registers run on a second clock, {name}"
        elif not math.isclose(clock["constraint"], clock_mhz, abs_tol=0.06):
            yield f"the clock was constrained to {clock['constraint']:.2f} MHz, not {clock_mhz:g}"
        elif clock["achieved"] < clock_mhz:
            yield f"timing fails: {clock['achieved']:.2f} MHz of {clock_mhz:g}"
    for path in report["critical_paths"]:
        if path["from"] != path["to"] and UNTIMED not in (path["from"], path["to"]):
            yield f"a path crosses from {path['from']} to {path['to']}, and is not timed"
