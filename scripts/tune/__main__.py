"""Fits the compiler's parameters again, starting from their present values, and writes them into their source file.

It first fits the timing model to the RTL, and then the scheduler to the timing model. Its report is build/tune.md.
"""

import argparse
import inspect
import os
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np

from scripts.generate import table
from scripts.tune import descent
from scripts.tune.networks import HELD_OUT, SIMULATED, TRAINING
from scripts.tune.simulated import simulate
from yolith.compiler import schedule_tasks
from yolith.compiler.parameters import FITTED, Parameters
from yolith.errors import HardwareFault, YolithError
from yolith.files import write_file

ROOT = Path(__file__).parents[2]
REPORT = ROOT / "build/tune.md"
TIMING = ("queueing", "read_stall", "write_stall")
SCHEDULER = tuple(each.name for each in fields(Parameters) if each.name not in TIMING)
# What a move must gain to be kept. A schedule changes a little with any change at all, and that is not worth fitting.
TIMING_MARGIN, FIRST_MARGIN, SEARCHED_MARGIN = 0.0002, 0.003, 0.001


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    shared = Path(os.environ.get("YOLITH_SHARED", ROOT.parent / "shared"))
    try:
        parameters, accuracy = fit_timing(shared, FITTED)
        parameters = fit_scheduler(shared, parameters)
        descent.write(parameters, source := Path(inspect.getfile(Parameters)))
        write_file(REPORT, f"{accuracy}\n\n{report(shared, parameters)}\n".encode())
    except (YolithError, HardwareFault, OSError) as error:
        print(f"make tune: {error}", file=sys.stderr)
        return 1 if isinstance(error, HardwareFault) else 2
    print(f"wrote {source} and {REPORT}")
    return 0


def fit_timing(shared: Path, start: Parameters) -> tuple[Parameters, str]:
    """Lowers the root mean square of the model's errors. Also returns a table of the errors that remain."""
    runs = {}
    for frame in SIMULATED:
        print(f"simulating {frame}", flush=True)
        runs[frame] = simulate(frame.prepared(shared), frame.target, start)

    def loss(parameters: Parameters) -> float:
        return float(np.sqrt(np.mean([np.square(run.errors(parameters)) for run in runs.values()])))

    fitted = descent.descend(start, TIMING, (loss, TIMING_MARGIN))
    rows: list[list[object]] = [
        [frame, f"{run.retired[-1]:,}", f"{run.errors(fitted).mean():+.1%}"] for frame, run in runs.items()
    ]
    return fitted, table(["frame", "cycles on the RTL", "the model's error"], rows)


def fit_scheduler(shared: Path, start: Parameters) -> Parameters:
    """Lowers the geometric mean of the frames' cycles.

    The compiler's search takes ten times as long as its first schedule, so only a move that helps the first schedule
    is tried with the search.
    """
    prepared = {frame: frame.prepared(shared) for frame in TRAINING}

    def loss(parameters: Parameters, search: bool) -> float:
        made = [schedule_tasks(prepared[each], each.target, parameters=parameters, search=search) for each in TRAINING]
        return float(np.mean(np.log([each.cycles for each in made])))

    first, searched = partial(loss, search=False), partial(loss, search=True)
    return descent.descend(start, SCHEDULER, (first, FIRST_MARGIN), (searched, SEARCHED_MARGIN))


def report(shared: Path, parameters: Parameters) -> str:
    rows: list[list[object]] = []
    for frame in (*TRAINING, *HELD_OUT):
        prepared = frame.prepared(shared)
        first, searched = (
            schedule_tasks(prepared, frame.target, parameters=parameters, search=search) for search in (False, True)
        )
        ideal = searched.order.workload.ideal_cycles
        excess = (f"{each.cycles / ideal - 1:+.1%}" for each in (first, searched))
        rows.append([frame, "training" if frame in TRAINING else "held out", f"{ideal:,.0f}", *excess])
    return table(["frame", "set", "ideal cycles", "first schedule", "after the search"], rows)


if __name__ == "__main__":
    sys.exit(main())
