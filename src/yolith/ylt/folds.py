"""Gives limits to the folded tables of a file of version 2, which had none, so that they saturate and cannot wrap.

A folded table holds two copies of its activation's curve. In version 2 only a flat gap kept them apart, so an extreme
input could run into the wrong copy. Each channel now gets a limit at the far end of that gap, which changes no value
that was right before.
"""

from dataclasses import replace

import numpy as np

from yolith.ir.graph import Conv, Graph
from yolith.ir.qgraph import CEILING, FLOOR, OUTPUT_SHIFT, TABLE_ENTRIES, Layer, QConv, QGraph

_FOLDED = ("silu", "hardswish", "relu6")
_FLAT = 0.15  # in steps of the output; version 2 made the gap flat to within 0.1


def with_limits(graph: Graph, qgraph: QGraph) -> QGraph:
    foldable = {node.name for node in graph.nodes if isinstance(node, Conv) and node.activation.kind in _FOLDED}

    def limited(layer: Layer) -> Layer:
        scale = qgraph.maps[layer.name].scale
        if not (isinstance(layer, QConv) and layer.name in foldable and np.ptp(scale)):
            return layer
        first, last = _gap(layer, qgraph)
        is_fine = (scale < scale.max())[:, None]  # these channels read the lower curve
        return replace(layer, limits=np.where(is_fine, (CEILING, last), (FLOOR, first)).astype(np.int32))

    return replace(qgraph, layers=tuple(map(limited, qgraph.layers)))


def _gap(layer: QConv, qgraph: QGraph) -> tuple[int, int]:
    """The first and last knots of the longest run at which the activation gives zero."""
    zero = qgraph.maps[layer.name].zero_point[0]
    if layer.residual:
        zero -= qgraph.maps[layer.residual].zero_point[0] * layer.residual_multiplier / 2 ** OUTPUT_SHIFT[8]
    others = np.array([-1, *np.flatnonzero(abs(layer.table[:, 0] / 256 - 0.5 - zero) > _FLAT), TABLE_ENTRIES])
    longest = np.diff(others).argmax()
    return others[longest] + 1 - TABLE_ENTRIES // 2, others[longest + 1] - 1 - TABLE_ENTRIES // 2
