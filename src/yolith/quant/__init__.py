"""The quantiser: turns a float graph into an integer graph, with the help of calibration pictures.

`stages` regroups the float graph into the layers that the core has. `survey` runs the pictures through them, and
`sensitivity` measures how much each map's errors matter to the outputs. `ranges` (or `wide`, for 16 bits) then chooses
every map's scales, and `layers` and `weightless` make the integers of each layer.
"""

from collections.abc import Sequence

from yolith.ir.graph import Conv, Graph
from yolith.ir.qgraph import QGraph
from yolith.quant import sensitivity
from yolith.quant.assembly import Assembly
from yolith.quant.costs import Numbers
from yolith.quant.layers import Precision, WeightScales, quantize_conv
from yolith.quant.ranges import choose_maps
from yolith.quant.stages import to_stages
from yolith.quant.survey import survey
from yolith.quant.weightless import assemble_weightless
from yolith.quant.wide import choose_wide_maps
from yolith.vision.letterbox import Pixels


def quantize(
    graph: Graph,
    pictures: Sequence[Pixels],
    size: tuple[int, int],
    weight_scales: WeightScales = "channel",
    activation_bits: int = 8,
    weight_bits: int = 8,
    added: Sequence[Pixels] = (),
) -> QGraph:
    """`pictures` are bytes, [height, width, channels], of any size; `size` is the input's (height, width).

    `added` are the pictures of `variety`, which join the others unless those cover what the model will meet.
    """
    precision = Precision(activation_bits, weight_bits, weight_scales)
    stages = to_stages(graph, size, activation_bits)
    statistics, telling = survey(graph, stages, size, pictures, added, windows=weight_bits == 8)
    if activation_bits == 8:
        sensitivities = sensitivity.measure(graph, stages, telling)
        maps = choose_maps(graph, size, stages, statistics, sensitivities, by_channel=weight_scales == "channel")
    else:
        maps = choose_wide_maps(graph, size, stages, statistics)
    parts, drifts = Assembly(maps), dict[str, Numbers]()
    for stage in stages:
        seen = statistics.pop(stage.name)
        if isinstance(stage.node, Conv):
            parts.layers.append(quantize_conv(stage, stage.node, maps, seen, precision, drifts))
        else:
            assemble_weightless(parts, stage, seen.attention)
    return QGraph(parts.maps, tuple(parts.layers), graph.head.outputs, activation_bits, parts.constants)
