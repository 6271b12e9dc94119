"""The documents of a .ylt file: which there are, and how they are written, read and checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from yolith.errors import YolithError, blaming
from yolith.hardware import target_file
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.graph import Graph
from yolith.ir.program import Program
from yolith.ir.qgraph import QGraph
from yolith.ylt import archive
from yolith.ylt.consistency import check_graphs, check_program
from yolith.ylt.folds import with_limits


@dataclass(frozen=True)
class Calibration:
    """How a network was quantised, and how well."""

    images: int
    weight_scales: str
    sqnr: dict[str, float]  # each layer's signal-to-quantisation-noise ratio, in dB
    warnings: tuple[str, ...]


class Contents(NamedTuple):
    graph: Graph
    qgraph: QGraph
    program: Program | None  # None if the stored one is for another instruction set, or other parameters of the target
    calibration: Calibration
    target: Target


@dataclass(frozen=True)
class _BuiltFor:
    """The target of a stored program.

    It is stored separately, so that a program for another instruction set never has to be parsed.
    """

    target: str
    fingerprint: int
    built_in: bool = True
    definition: str | None = None  # the text of its target file

    def hardware(self) -> Target:
        """A built-in target is taken as this release defines it. A user's own target stays as it was saved."""
        if self.built_in and self.target in TARGETS:
            return TARGETS[self.target]
        if self.definition is None:
            raise YolithError(f"unknown target {self.target!r}")
        return target_file.parse(self.target, self.definition)


def write(path: Path, graph: Graph, qgraph: QGraph, program: Program, calibration: Calibration, target: Target) -> None:
    with archive.create(path) as file:
        file.put("graph.json", graph)
        file.put("qgraph.json", qgraph)
        file.put("calibration.json", calibration)
        file.put("target.json", _BuiltFor(target.name, program.fingerprint, target.built_in, target_file.text(target)))
        file.put("program.json", program)


def read(path: Path) -> Contents:
    with archive.read(path) as file:
        graph, qgraph = file.get("graph.json", Graph), file.get("qgraph.json", QGraph)
        calibration, built_for = file.get("calibration.json", Calibration), file.get("target.json", _BuiltFor)
        with blaming(path, "a damaged target"):
            hardware = built_for.hardware()
        program = file.get("program.json", Program) if built_for.fingerprint == hardware.fingerprint else None
    try:
        check_graphs(graph, qgraph, hardware)
        if file.version < 3:
            qgraph = with_limits(graph, qgraph)
        if program:
            check_program(program, qgraph, hardware)
    except (YolithError, LookupError, ValueError, ArithmeticError) as error:  # such as a name that leads nowhere
        raise YolithError(f"{path}: damaged, since its parts do not agree ({error}); compile it again") from error
    return Contents(graph, qgraph, program, calibration, hardware)
