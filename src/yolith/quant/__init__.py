"""The quantiser: turns a float graph into an integer graph, with the help of calibration pictures.

`stages` regroups the float graph into the layers that the core has. `calibrate` runs the pictures through them, and
`sensitivity` measures how much each map's errors matter to the outputs. `ranges` (or `wide`, for 16 bits) then chooses
every map's scales, and `layers` and `weightless` make the integers of each layer.
"""

import math
from collections.abc import Sequence

from tqdm import tqdm

from yolith.ir.graph import Conv, Graph
from yolith.ir.qgraph import QGraph
from yolith.quant import sensitivity
from yolith.quant.assembly import Assembly
from yolith.quant.calibrate import calibrate
from yolith.quant.layers import Precision, WeightScales, quantize_conv
from yolith.quant.ranges import choose_maps
from yolith.quant.stages import to_stages
from yolith.quant.variety import evenly_spaced
from yolith.quant.weightless import assemble_weightless
from yolith.quant.wide import choose_wide_maps
from yolith.quant.widening import ENOUGH, distinct_pictures, widen
from yolith.vision.letterbox import Pixels, network_input

GRADIENT_PICTURES = 16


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

    `added` are further pictures, from `variety`, that widen the ranges.
    """
    precision = Precision(activation_bits, weight_bits, weight_scales)
    stages = to_stages(graph, size, activation_bits)
    progress = tqdm([*pictures, *added], desc="calibrating", unit="image", leave=False, disable=None)
    inputs = (network_input(graph, picture, size)[0] for picture in progress)
    statistics = calibrate(stages, inputs, len(progress), windows=weight_bits == 8)
    distinct = distinct_pictures(statistics, len(pictures)) if added else ENOUGH
    if distinct < ENOUGH:
        widen(stages, statistics, len(pictures), distinct)
    if activation_bits == 8:
        some = _gradient_pictures(pictures, added, distinct)
        sensitivities = sensitivity.measure(graph, stages, (network_input(graph, picture, size)[0] for picture in some))
        maps = choose_maps(graph, size, stages, statistics, sensitivities, by_channel=weight_scales == "channel")
    else:
        maps = choose_wide_maps(graph, size, stages, statistics)
    parts = Assembly(maps)
    for stage in stages:
        seen = statistics.pop(stage.name)
        if isinstance(stage.node, Conv):
            parts.layers.append(quantize_conv(stage, stage.node, maps, seen, precision))
        else:
            assemble_weightless(parts, stage, seen.attention)
    return QGraph(parts.maps, tuple(parts.layers), graph.head.outputs, activation_bits, parts.constants)


def _gradient_pictures(own: Sequence[Pixels], added: Sequence[Pixels], distinct: float) -> list[Pixels]:
    """The user's, as far as they differ, and at least two of the added ones."""
    others = evenly_spaced(added, max(2, GRADIENT_PICTURES - math.ceil(distinct)))
    return [*evenly_spaced(own, GRADIENT_PICTURES - len(others)), *others]
