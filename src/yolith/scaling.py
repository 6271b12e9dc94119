"""What an integer map stands for."""

import numpy as np
from numpy.typing import NDArray

from yolith.qgraph import Map


def dequantize(scaling: Map, values: NDArray[np.int8]) -> NDArray[np.float32]:
    zero_point, scale = (part.astype(np.float32)[:, None, None] for part in (scaling.zero_point, scaling.scale))
    return (values - zero_point) * scale
