"""Gives every map its own place. Nothing is reused, so any layer can be read after a frame, and only reads wait."""

from yolith.graph import IMAGE
from yolith.hardware import layout
from yolith.program import Placement, Region
from yolith.qgraph import QGraph

ALIGNMENT = 512  # a whole burst


def allocate(graph: QGraph, following: dict[str, str]) -> tuple[dict[str, Placement], dict[Region, int]]:
    """`following` names the map that must lie right after each map. Also returns the bytes in each region."""
    picture = graph.maps[IMAGE]
    places = {IMAGE: Placement(Region.INPUT, 0, picture.channels, picture.height, picture.width)}
    sizes = dict.fromkeys(Region, 0) | {Region.INPUT: layout.picture_bytes(picture.height, picture.width)}
    for layer in graph.layers:
        if layer.name in following.values():
            continue
        region = Region.OUTPUT if layer.name in graph.outputs else Region.SCRATCH
        sizes[region] = layout.align(sizes[region], ALIGNMENT)
        name: str | None = layer.name
        while name is not None:
            each = graph.maps[name]
            places[name] = Placement(region, sizes[region], each.channels, each.height, each.width)
            sizes[region] += layout.map_bytes(each.channels, each.height, each.width)
            name = following.get(name)
    return places, {region: layout.align(size, layout.BEAT) for region, size in sizes.items()}
