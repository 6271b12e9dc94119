"""Cuts a trained network down to what a Python bench can simulate: one layer on a crop, or all on a small picture."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tb.golden.case import Case
from tb.golden.graphs import GraphBuilder
from yolith.compiler import lower
from yolith.hardware.targets import Target
from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import Integers, Layer, QConv, QGraph, QMaxPool, QReorg
from yolith.reference import integer

CROP = 4  # pixels on a side of a layer's input, unless its kernel needs more
STEM_CROP = 12
FRAME_STEP = 32


def kernel(layer: QConv | QMaxPool) -> tuple[int, int]:
    return (layer.weight.shape[2], layer.weight.shape[3]) if isinstance(layer, QConv) else (layer.kernel, layer.kernel)


def output_size(layer: Layer, height: int, width: int) -> tuple[int, int]:
    if isinstance(layer, QReorg):
        whole = height % layer.stride == width % layer.stride == 0
        return (height // layer.stride, width // layer.stride) if whole else (0, 0)
    (rows, columns), (top, left, bottom, right) = kernel(layer), layer.padding
    return (height + top + bottom - rows) // layer.stride + 1, (width + left + right - columns) // layer.stride + 1


def resized(graph: QGraph, height: int, width: int) -> QGraph | None:
    """The same layers on a picture of another size, if they fit together there."""
    if graph.constants:  # they were made for one size
        return None
    maps = {IMAGE: replace(graph.maps[IMAGE], height=height, width=width)}
    for layer in graph.layers:
        sizes = {(maps[s.map].height << s.upsample, maps[s.map].width << s.upsample) for s in layer.sources}
        rows, columns = output_size(layer, *next(iter(sizes)))
        if len(sizes) > 1 or min(rows, columns) < 1:
            return None
        maps[layer.name] = replace(graph.maps[layer.name], height=rows, width=columns)
    return replace(graph, maps=maps)


def smallest_frame(graph: QGraph) -> QGraph:
    """The network on the smallest input that it can take, which is wider than it is tall if the network allows that."""
    picture = graph.maps[IMAGE]
    sizes = [(side, side + FRAME_STEP) for side in range(FRAME_STEP, min(picture.height, picture.width), FRAME_STEP)]
    return next((small for size in sizes if (small := resized(graph, *size))), graph)


def layer_case(layer: QConv | QMaxPool, maps: Mapping[str, Integers], bits: int, target: Target, seed: int) -> Case:
    """The layer on a random crop of the maps that it reads in a whole frame.

    A program reads only what earlier layers write, so each input has a stand-in layer. The core freezes after those,
    and the host puts the crops in their place.
    """
    first = layer.sources[0]
    whole = np.array(maps[first.map].shape[1:]) << first.upsample
    needed = max(
        STEM_CROP if first.map == IMAGE else CROP, *(k - layer.padding[i] for i, k in enumerate(kernel(layer)))
    )
    size = np.minimum(whole, needed + needed % 2)
    corner = 2 * np.random.default_rng(seed).integers(0, (whole - size) // 2 + 1)
    height, width = (int(side) for side in size)

    def crop(name: str, shrink: int, shape: tuple[int, int]) -> Integers:
        top, left = np.minimum(corner // shrink, np.array(maps[name].shape[1:]) - shape)
        return maps[name][:, top : top + shape[0], left : left + shape[1]]

    crops = {s.map: crop(s.map, 1 << s.upsample, (height >> s.upsample, width >> s.upsample)) for s in layer.sources}
    rows, columns = output_size(layer, height, width)
    if isinstance(layer, QConv) and layer.residual:
        crops[layer.residual] = crop(layer.residual, layer.stride, (rows, columns))
    if isinstance(layer, QConv) and layer.weight_map:
        crops[layer.weight_map] = maps[layer.weight_map]
    output = integer.run_layer(layer, crops, bits)

    picture = crops.pop(
        IMAGE, np.zeros((1, *np.max([(height, width), *(each.shape[1:] for each in crops.values())], 0)), np.int8)
    )
    builder = GraphBuilder(seed, picture.shape[1], picture.shape[2], len(picture), bits)
    for name, values in crops.items():
        window = picture.shape[1] - values.shape[1] + 1, picture.shape[2] - values.shape[2] + 1
        made = builder.conv(IMAGE, len(values), window, padding=Padding())
        builder.maps[name], builder.layers[-1] = builder.maps.pop(made), replace(builder.layers[-1], name=name)
    pixels: NDArray[np.uint8] = (picture.transpose(1, 2, 0).astype(np.int16) + 128).astype(np.uint8)
    expected = {each.name: integer.run_layer(each, {IMAGE: picture}, bits) for each in builder.layers}
    builder.maps[layer.name] = replace(builder.maps[IMAGE], channels=len(output), height=rows, width=columns)
    # As outputs, the stand-ins are sure to reach memory, and not to be fused with the layer.
    graph = QGraph(builder.maps, (*builder.layers, layer), (*crops, layer.name), bits)
    return Case(layer.name, graph, lower(graph, target), [pixels], [expected | {layer.name: output}], crops)
