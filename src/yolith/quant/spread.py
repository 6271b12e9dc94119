"""Zeros between a map's pixels, which make a transposed convolution an ordinary one: an upsampled, masked copy."""

import numpy as np

from yolith.ir.qgraph import Source
from yolith.quant.assembly import Assembly
from yolith.quant.stages import Stage
from yolith.quant.tables import KNOTS, SEGMENT, entries


def assemble_spread(parts: Assembly, stage: Stage) -> None:
    """The copy uses the middle half of the table. A constant pushes the gaps to its first entry, which holds zero."""
    (source,), (channels, height, width) = stage.sources, stage.shape
    gaps = np.full((1, height, width), 127)
    gaps[:, ::2, ::2] = 0
    weight = np.hstack([np.eye(channels), np.full((channels, 1), -127)])[..., None, None]
    # No value reads the entries between the two, which fall gently so that their slopes fit.
    table = entries(np.interp(KNOTS, [-7 / 8, -1 / 2, 1 / 2], [parts.maps[source.map].zero_point[0], -128, 128]))
    sources: list[str | Source] = [Source(source.map, upsample=True), parts.constant("gaps", gaps)]
    parts.conv(stage.name, sources, weight, SEGMENT / 2, 0, table, float_node=stage.float_node)
