"""A compiled network: what a .ylt file holds."""

from dataclasses import dataclass
from pathlib import Path

from yolith.compiler import lower
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.graph import IMAGE, Graph
from yolith.ir.program import Program
from yolith.ir.qgraph import QGraph
from yolith.ylt import contents
from yolith.ylt.contents import Calibration

EMBEDDED = Path(__file__).parent / "models" / "gpr.ylt"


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
        contents.write(Path(path), self.graph, self.qgraph, self.program, self.calibration, target_of(self))


def target_of(network: Network) -> Target:
    """The target that a network was compiled for."""
    return network.target or TARGETS[network.program.target]


def load(path: str | Path) -> Network:
    """Opens a .ylt file, or by the name `gpr` the embedded radar model.

    If the instruction set or the target has changed since the file was saved, a new program is compiled from its
    integer graph.
    """
    if str(path) == EMBEDDED.stem and not Path(path).is_file():
        path = EMBEDDED
    graph, qgraph, program, calibration, target = contents.read(Path(path))
    return Network(graph, qgraph, program or lower(qgraph, target), calibration, target)
