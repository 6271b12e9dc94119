"""The product of two maps, value by value, from two tables of squares: ab = ((a + b)^2 - (a - b)^2) / 4.

It needs no multiplier whose two operands are both maps. Each table spans all that its two inputs can hold, so the
result is right, or saturated, however far a picture is from the calibration.
"""

import numpy as np
from numpy.typing import NDArray

from yolith.quant.assembly import Assembly
from yolith.quant.stages import Stage
from yolith.quant.tables import FULL_LEVEL, KNOTS, entries

# The output's step is at least this many times the product of the inputs' steps. The squares then fit their tables.
FINEST_STEP = 64


def assemble_product(parts: Assembly, stage: Stage) -> None:
    names = [source.map for source in stage.sources]
    first, second, output = (parts.maps[name] for name in (*names, stage.name))
    # Times this, the square of a sum or a difference of the inputs' integers is in steps of the output.
    # Calibration keeps the ratio within the limit. The made-up scales of an outline do not.
    root = np.sqrt(np.minimum(first.scale * second.scale / output.scale, 1 / FINEST_STEP)) / 2
    identity = np.eye(stage.shape[0])[..., None, None]

    def square(sign: int) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64], float]:
        """The weights, gain and bias that make first + sign * second fill a table, and the largest square."""
        bias = -first.zero_point - sign * second.zero_point
        reach = (root * (abs(bias) + 257)).max()  # two integers add up to 256 at most
        return np.hstack([identity, sign * identity]), root / reach * FULL_LEVEL, bias, reach**2

    # The residual's multiplier has no sign, so the first layer stores minus its square, from 127 down to -128.
    weight, gain, bias, largest_difference = square(-1)
    difference = parts.conv(f"{stage.name} (difference)", [*names], weight, gain, bias, entries(127 - 255 * KNOTS**2))
    step = largest_difference / 255
    weight, gain, bias, largest_sum = square(1)
    table = entries(largest_sum * KNOTS**2 - 127 * step + output.zero_point[0])
    parts.conv(
        stage.name, [*names], weight, gain, bias, table, residual=(difference, step), float_node=stage.float_node
    )
