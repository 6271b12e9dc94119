"""Prepares the maps that attention uses as weights. An engine reads such a map 16 channels by 16 pixels at a time."""

from dataclasses import replace

from yolith.hardware.layout import WORD, align
from yolith.ir.graph import Padding
from yolith.ir.qgraph import Layer, Map, QConv, QGraph, QMaxPool, Source

COPY_SUFFIX = " (as weights)"


def weight_pitch(each: Map) -> int:
    """The words from one plane of such a map to the next."""
    return align(each.height * each.width, WORD)


def pad_weight_maps(graph: QGraph) -> tuple[QGraph, dict[str, int]]:
    """Adds a layer that copies each such map whose channels or pixels are not a multiple of 16.

    The copy has zeros in its spare channels, and room for its spare pixels. The second result is each copy's pitch.
    """
    maps, pitches = dict(graph.maps), dict[str, int]()
    layers: list[Layer] = []
    for layer in graph.layers:
        if isinstance(layer, QConv) and layer.weight_map:
            each, copy = maps[layer.weight_map], layer.weight_map + COPY_SUFFIX
            if each.channels % WORD or each.height * each.width % WORD:
                if copy not in maps:
                    maps[copy], pitches[copy] = each, weight_pitch(each)
                    layers.append(QMaxPool(copy, (Source(layer.weight_map),), 1, 1, Padding(), float_node=""))
                layer = replace(layer, weight_map=copy)
        layers.append(layer)
    return replace(graph, maps=maps, layers=tuple(layers)), pitches
