"""Writes the stored programs again: the sweep's on each small core, and the radar model's on z7100."""

from collections.abc import Iterable

import yolith
from tb import programs
from tb.cores import SMALL_CORES
from tb.golden.sweep import sweep_cases
from yolith.compiler import lower
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.program import Program


def store(target: Target, named: Iterable[tuple[str, Program]]) -> None:
    stored = [programs.Stored.of(name, program) for name, program in named]
    measured = [each._replace(cycles=each.measure(target)) for each in stored]
    programs.write(target, measured)
    print(f"{target.name}: stored {len(measured)}, which take {sum(each.cycles for each in measured):,} cycles")


def main() -> None:
    for core in SMALL_CORES:
        store(core, ((case.name, case.program) for case in sweep_cases(core, seed=1)))
    store(TARGETS["z7100"], [("the radar model", lower(yolith.load("gpr").qgraph, TARGETS["z7100"]))])


if __name__ == "__main__":
    main()
