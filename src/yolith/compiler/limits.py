"""What the core can run. Each limit names the layer and the value that breaks it."""

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.graph import IMAGE
from yolith.hardware.layout import WORD, planes
from yolith.qgraph import Layer, QConv, QGraph

MAX_KERNEL = 15
MAX_PLANES = 256
MAX_SIDE = 2047
MAX_PICTURE_CHANNELS = 4


def check_graph(graph: QGraph) -> None:
    picture = graph.maps[IMAGE]
    if picture.channels > MAX_PICTURE_CHANNELS:
        raise UnsupportedModel(f"the input has {picture.channels} channels; the core takes {MAX_PICTURE_CHANNELS}")
    for name, each in graph.maps.items():
        if not 0 < min(each.height, each.width) <= max(each.height, each.width) <= MAX_SIDE:
            raise UnsupportedModel(f"{name}: {each.height}x{each.width}; a side may be 1 to {MAX_SIDE} pixels")
    for layer in graph.layers:
        check_stride(layer)
        check_kernel(layer)
        check_channels(layer, graph)
        if isinstance(layer, QConv):
            check_weights(layer)


def kernel_shape(layer: Layer) -> tuple[int, int]:
    return (layer.weight.shape[2], layer.weight.shape[3]) if isinstance(layer, QConv) else (layer.kernel, layer.kernel)


def check_stride(layer: Layer) -> None:
    """The window steps by one or two pixels."""
    if layer.stride not in (1, 2):
        raise UnsupportedModel(f"{layer.name}: stride {layer.stride}; the engines support 1 and 2")


def check_kernel(layer: Layer) -> None:
    """Every window must touch the map, since a tile with no real pixel cannot be described."""
    rows, columns = kernel_shape(layer)
    if max(rows, columns) > MAX_KERNEL:
        raise UnsupportedModel(f"{layer.name}: kernel {rows}x{columns}; the engines support {MAX_KERNEL}x{MAX_KERNEL}")
    top, left, bottom, right = layer.padding
    if min(layer.padding) < 0 or max(top, bottom) >= rows or max(left, right) >= columns:
        raise UnsupportedModel(
            f"{layer.name}: padding {tuple(layer.padding)}; it must be smaller than the {rows}x{columns} kernel"
        )


def check_channels(layer: Layer, graph: QGraph) -> None:
    inputs = sum(planes(graph.maps[source.map].channels) for source in layer.sources)
    most = max(inputs, planes(graph.maps[layer.name].channels))
    if most > MAX_PLANES:
        raise UnsupportedModel(f"{layer.name}: {most * WORD} channels; the engines support {MAX_PLANES * WORD}")


def check_weights(layer: QConv) -> None:
    """Two weights share a DSP's 25-bit port, which leaves no room for -128."""
    if np.any(layer.weight == -128):
        raise UnsupportedModel(f"{layer.name}: a weight of -128; the packed multipliers take -127 to 127")
