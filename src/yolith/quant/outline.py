"""The integer graph's shapes, without its numbers, so that a model can be refused before it is calibrated."""

import numpy as np

from yolith.ir.graph import IMAGE, Conv, Graph
from yolith.ir.qgraph import TABLE_ENTRIES, QConv, QGraph
from yolith.quant.assembly import Assembly, uniform_map
from yolith.quant.calibrate import AttentionStatistics
from yolith.quant.stages import Stage, to_stages
from yolith.quant.weightless import assemble_weightless

_ANY_ATTENTION = AttentionStatistics(0, 0, np.ones(1), np.ones(1))


def outline(graph: Graph, size: tuple[int, int], activation_bits: int) -> QGraph:
    stages = to_stages(graph, size, activation_bits)
    shapes = {IMAGE: (graph.channels, *size)} | {stage.name: stage.shape for stage in stages}
    parts = Assembly({name: uniform_map(shape) for name, shape in shapes.items()})
    for stage in stages:
        if isinstance(stage.node, Conv):
            parts.layers.append(_blank_conv(stage, stage.node))
        else:
            assemble_weightless(parts, stage, _ANY_ATTENTION)
    return QGraph(parts.maps, tuple(parts.layers), graph.head.outputs, activation_bits, parts.constants)


def _blank_conv(stage: Stage, conv: Conv) -> QConv:
    zeros = np.zeros(len(conv.weight), np.int32)
    return QConv(
        name=conv.name,
        sources=stage.sources,
        weight=np.zeros(conv.weight.shape, np.int8),
        depthwise=conv.groups > 1,
        stride=conv.stride,
        padding=conv.padding,
        pad_value=0,
        bias=zeros,
        multiplier=zeros,
        shift=zeros,
        table=np.zeros((TABLE_ENTRIES, 2), np.int32),
        float_node=stage.float_node,
        residual=stage.residual,
    )
