"""Makes every concatenation readable by one instruction, which has only two operands.

An operand can be several maps, if they lie one right after another in memory. Where the maps of a
concatenation cannot be made into two operands, this pass adds layers that copy some of them to a place of their own.
"""

from dataclasses import replace
from itertools import pairwise

from yolith.ir.graph import Padding
from yolith.ir.qgraph import Layer, QConv, QGraph, QMaxPool, Source

OPERANDS = 2


def limit_operands(graph: QGraph) -> tuple[QGraph, dict[str, str]]:
    """Returns the graph with those copies, and for each map the one that must lie right after it, if any."""
    following: dict[str, str] = {}
    maps = dict(graph.maps)
    layers: list[Layer] = []
    for layer in graph.layers:
        if isinstance(layer, QConv) and len(layer.sources) > OPERANDS:
            joined = [_join(first, second, following, graph) for first, second in pairwise(layer.sources)]
            if joined.count(False) >= OPERANDS:
                kept = joined.index(False) + 1
                copies = []
                for position, source in enumerate(layer.sources[kept:], kept):
                    name = f"{layer.name} (input {position})"
                    original, factor = maps[source.map], 2 if source.upsample else 1
                    maps[name] = replace(original, height=original.height * factor, width=original.width * factor)
                    # A max-pool of one pixel is a copy.
                    layers.append(QMaxPool(name, (source,), 1, 1, Padding(), float_node=""))
                    copies.append(name)
                following.update(pairwise(copies))
                layer = replace(layer, sources=(*layer.sources[:kept], *map(Source, copies)))
        layers.append(layer)
    return replace(graph, maps=maps, layers=tuple(layers)), following


def _join(first: Source, second: Source, following: dict[str, str], graph: QGraph) -> bool:
    """Puts the second map right after the first, if nothing forbids that, and says whether it now lies there."""
    if first.upsample != second.upsample or (first.map in graph.outputs) != (second.map in graph.outputs):
        return False
    if first.map in graph.constants or second.map in graph.constants:
        return False
    if first.map in following or second.map in following.values():
        return following.get(first.map) == second.map
    end = second.map
    while end in following:
        end = following[end]
    if end == first.map:  # The maps would form a circle.
        return False
    following[first.map] = second.map
    return True
