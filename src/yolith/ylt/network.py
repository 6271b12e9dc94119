"""A compiled network: what a .ylt file holds."""

from dataclasses import dataclass
from pathlib import Path

from yolith.compiler import lower
from yolith.errors import YolithError, blaming
from yolith.hardware import target_file
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.graph import IMAGE, Graph
from yolith.ir.program import Program
from yolith.ir.qgraph import QGraph
from yolith.ylt import archive
from yolith.ylt.consistency import check_graphs, check_program
from yolith.ylt.folds import with_limits

EMBEDDED = Path(__file__).parents[1] / "models" / "gpr.ylt"


@dataclass(frozen=True)
class Calibration:
    """How a network was quantised, and how well."""

    images: int
    weight_scales: str
    sqnr: dict[str, float]  # by layer, in dB: the float model's output against the integer reference's error
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Its methods and properties are public. Its fields are the project's own, and may change between releases."""

    graph: Graph
    qgraph: QGraph
    program: Program
    calibration: Calibration
    target: Target | None = None  # None stands for the built-in target that the program names; ask `target_of`

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.graph.class_names

    @property
    def size(self) -> tuple[int, int]:
        """(height, width) of the input."""
        image = self.qgraph.maps[IMAGE]
        return image.height, image.width

    def save(self, path: str | Path) -> None:
        hardware = target_of(self)
        built_for = _BuiltFor(hardware.name, self.program.fingerprint, hardware.built_in, target_file.text(hardware))
        with archive.create(Path(path)) as file:
            file.put("graph.json", self.graph)
            file.put("qgraph.json", self.qgraph)
            file.put("calibration.json", self.calibration)
            file.put("target.json", built_for)
            file.put("program.json", self.program)


def target_of(network: Network) -> Target:
    """The core that it was compiled for."""
    return network.target or TARGETS[network.program.target]


@dataclass(frozen=True)
class _BuiltFor:
    """Apart from the program, so that a program of another instruction set need never be parsed."""

    target: str
    fingerprint: int
    built_in: bool = True
    definition: str | None = None  # the text of its target file

    def hardware(self) -> Target:
        """A built-in target follows the release, as its bitstream does. A user's own stays as it was."""
        if self.built_in and self.target in TARGETS:
            return TARGETS[self.target]
        if self.definition is None:
            raise YolithError(f"unknown target {self.target!r}")
        return target_file.parse(self.target, self.definition)


def load(path: str | Path) -> Network:
    """Opens a .ylt file, or by the name `gpr` the embedded radar model.

    If the instruction set or its target has changed since it was saved, it is lowered again.
    """
    if str(path) == EMBEDDED.stem and not Path(path).is_file():
        path = EMBEDDED
    with archive.read(Path(path)) as file:
        graph, qgraph = file.get("graph.json", Graph), file.get("qgraph.json", QGraph)
        calibration, built_for = file.get("calibration.json", Calibration), file.get("target.json", _BuiltFor)
        with blaming(Path(path), "a damaged target"):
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
    return Network(graph, qgraph, program or lower(qgraph, hardware), calibration, hardware)
