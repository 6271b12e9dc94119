"""Chooses the scale of every 16-bit map."""

from yolith.ir.graph import IMAGE, Conv, Graph
from yolith.ir.qgraph import OUTPUT_SHIFT, Map
from yolith.quant.assembly import uniform_map
from yolith.quant.calibrate import Statistics
from yolith.quant.stages import Stage, is_affine, is_rectifier
from yolith.quant.tables import moving_reach

WIDE_LIMIT = 2**15 - 1
WIDE_HEADROOM = 2.0  # a 16-bit map reaches this many times as far as calibration did
WIDE_LOGITS = 32.0  # and a head's output at least this far
MAX_REACH_RATIO = 4  # an activation's input spans at most this many output ranges, so that the table's slopes fit


def choose_wide_maps(
    graph: Graph, size: tuple[int, int], stages: list[Stage], statistics: dict[str, Statistics]
) -> dict[str, Map]:
    """Sixteen bits leave room to clip nothing, and to do without zero points."""
    maps = {IMAGE: uniform_map((graph.channels, *size), 1 / 255, -128)}
    for stage in stages:
        if not isinstance(stage.node, Conv):
            maps[stage.name] = uniform_map(stage.shape, maps[stage.sources[0].map].scale[0], 0)
            continue
        seen = statistics[stage.name]
        limit = WIDE_HEADROOM * seen.peaks.max() or 1.0  # any range will do for a dead layer
        if stage.name in graph.head.outputs and is_affine(stage):
            limit = max(limit, WIDE_LOGITS)
        if not is_rectifier(stage):
            limit = max(
                limit, moving_reach(stage.node.activation, seen.below.max(), seen.above.max()) / MAX_REACH_RATIO
            )
        elif stage.node.activation.kind == "relu6":
            limit = min(limit, 6.0)  # the output's saturation is then the upper bend
        scale = limit / WIDE_LIMIT
        if stage.residual:
            # The residual's multiplier is coarse, so the scale is one that makes it exact.
            one, residual_scale = 2 ** OUTPUT_SHIFT[16], maps[stage.residual].scale[0]
            if multiplier := min(int(residual_scale / scale * one), one):
                scale = residual_scale * one / multiplier
        maps[stage.name] = uniform_map(stage.shape, scale, 0)
    return maps
