"""Float graph and calibration pictures in, integer graph out."""

from collections.abc import Sequence

from tqdm import tqdm

from yolith.graph import Conv, Graph
from yolith.qgraph import Layer, QGraph, QMaxPool
from yolith.quant.calibrate import calibrate
from yolith.quant.layers import WeightScales, quantize_conv
from yolith.quant.plan import plan
from yolith.quant.ranges import choose_maps
from yolith.vision.letterbox import Pixels, letterbox


def quantize(
    graph: Graph, pictures: Sequence[Pixels], size: tuple[int, int], weight_scales: WeightScales = "channel"
) -> QGraph:
    """`pictures` are bytes, [height, width, channels], of any size; `size` is the input's (height, width)."""
    stages = plan(graph, size)
    progress = tqdm(pictures, desc="calibrating", unit="image", leave=False, disable=None)
    inputs = (letterbox(picture, size, graph.channels)[0] for picture in progress)
    statistics = calibrate(stages, inputs, len(pictures))
    maps = choose_maps(graph, size, stages, statistics)
    layers: list[Layer] = []
    for stage in stages:
        node = stage.node
        if isinstance(node, Conv):
            layers.append(quantize_conv(stage, node, maps, statistics[stage.name], weight_scales))
        else:
            layers.append(QMaxPool(node.name, (stage.sources[0],), node.kernel, node.stride, node.padding, node.name))
    return QGraph(maps, tuple(layers), graph.head.outputs)
