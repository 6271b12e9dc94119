"""Measures each channel's mean error, so that the layers that read it can take that error out of their biases.

Rounding errors do not average to zero where many values lie within a step or two of each other, as SiLU's negative ones
do. A table's interpolation and clipping have means too. A later layer sums such a mean over its whole window, so it
does far more harm than noise of the same size.
"""

import numpy as np
import torch
from numpy.typing import NDArray

from yolith.ir.graph import Conv
from yolith.ir.qgraph import OUTPUT_SHIFT, TABLE_ENTRIES, Map
from yolith.quant.calibrate import Statistics
from yolith.quant.tables import SEGMENT, Table
from yolith.reference.floating import activate


def mean_error(conv: Conv, table: Table, output: Map, residual: Map | None, seen: Statistics) -> NDArray[np.float64]:
    """Of an 8-bit convolution's stored output, by channel, on the pixels that calibration sampled."""
    before, wanted = np.concatenate(seen.samples, axis=1)
    level = table.saturated((before - table.origin) / table.step) / SEGMENT + TABLE_ENTRIES // 2
    entry = level.astype(np.intp)
    base, slope = table.entries.T * (SEGMENT / 2 ** OUTPUT_SHIFT[8])
    steps = base[entry] + slope[entry] * (level - entry)
    if residual is not None:
        added = wanted - activate(conv.activation, torch.from_numpy(before)).numpy()
        steps += (
            (added / residual.scale + residual.zero_point).round() * table.residual_multiplier / 2 ** OUTPUT_SHIFT[8]
        )
    return np.asarray(((np.floor(steps).clip(-128, 127) - output.zero_point) * output.scale - wanted).mean(0))
