"""The loop that is shared by the passes which replace one node with several."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.check import map_shapes
from yolith.frontend.passes.draft import Draft, DraftNode
from yolith.frontend.passes.steps import Unsupported
from yolith.ir.graph import Activation, Conv, Padding
from yolith.ir.shapes import Shape

_UNPADDED = Padding()


@dataclass
class Replacement:
    """Collects the nodes that take the place of one. The last of them is given its name."""

    name: str
    input_shapes: list[Shape]
    taken: Collection[str]  # the names that the draft already uses
    nodes: list[DraftNode] = field(default_factory=list)

    def add(self, node: DraftNode) -> str:
        """Appends a node that is named for its part in the whole, such as "rows", and returns its full name."""
        name = f"{self.name}.{node.name}"
        while name in self.taken or any(name == each.name for each in self.nodes):
            name += "_"
        self.nodes.append(replace(node, name=name))
        return name

    def filter(
        self, part: str, source: str, kernel: NDArray[Any], stride: int = 1, padding: Padding = _UNPADDED
    ) -> str:
        """Appends a depthwise convolution that has the same kernel, [rows, columns], in every channel."""
        channels = self.input_shapes[0][0]
        weight, bias = np.full((channels, 1, *kernel.shape), kernel, np.float32), np.zeros(channels, np.float32)
        return self.add(Conv(part, (source,), weight, bias, stride, padding, channels, Activation()))


def expand[T: DraftNode](
    draft: Draft, kind: type[T], write: Callable[[T, Replacement], object], only: Callable[[T], bool] = lambda _: True
) -> Draft:
    """Replaces each node of this kind with what `write` adds. If `write` refuses one, it becomes `Unsupported`."""
    chosen = {node.name: node for node in draft.nodes if isinstance(node, kind) and only(node)}
    if not chosen:
        return draft
    shapes = map_shapes(draft)
    nodes: list[DraftNode] = []
    for node in draft.nodes:
        if node.name not in chosen:
            nodes.append(node)
            continue
        parts = Replacement(node.name, [shapes[name] for name in node.inputs], shapes.keys())
        try:
            write(chosen[node.name], parts)
        except UnsupportedModel as reason:
            where = getattr(node, "origin", "") or node.name
            nodes.append(Unsupported(node.name, node.inputs, f"{where}: {reason}", shapes[node.name]))
        else:
            nodes += [*parts.nodes[:-1], replace(parts.nodes[-1], name=node.name)]
    return replace(draft, nodes=tuple(nodes))
