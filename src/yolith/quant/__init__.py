"""Float graph and calibration pictures in, integer graph out."""

from collections.abc import Sequence

from tqdm import tqdm

from yolith.graph import Conv, Graph, MaxPool, Reorg
from yolith.qgraph import Layer, QGraph, QMaxPool, QReorg
from yolith.quant.calibrate import calibrate
from yolith.quant.layers import Precision, WeightScales, quantize_conv
from yolith.quant.plan import plan
from yolith.quant.ranges import choose_maps, choose_wide_maps
from yolith.vision.letterbox import Pixels, letterbox


def quantize(
    graph: Graph,
    pictures: Sequence[Pixels],
    size: tuple[int, int],
    weight_scales: WeightScales = "channel",
    activation_bits: int = 8,
    weight_bits: int = 8,
) -> QGraph:
    """`pictures` are bytes, [height, width, channels], of any size; `size` is the input's (height, width)."""
    precision = Precision(activation_bits, weight_bits, weight_scales)
    stages = plan(graph, size)
    progress = tqdm(pictures, desc="calibrating", unit="image", leave=False, disable=None)
    inputs = (letterbox(picture, size, graph.channels, graph.framing)[0] for picture in progress)
    statistics = calibrate(stages, inputs, len(pictures), windows=weight_bits == 8)
    maps = (choose_maps if activation_bits == 8 else choose_wide_maps)(graph, size, stages, statistics)
    layers: list[Layer] = []
    for stage in stages:
        node, source = stage.node, stage.sources[0]
        match node:
            case Conv():
                layers.append(quantize_conv(stage, node, maps, statistics.pop(stage.name), precision))
            case MaxPool():
                layers.append(QMaxPool(node.name, (source,), node.kernel, node.stride, node.padding, node.name))
            case Reorg():
                layers.append(QReorg(node.name, (source,), node.stride, node.name))
    return QGraph(maps, tuple(layers), graph.head.outputs, activation_bits)
