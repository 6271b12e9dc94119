"""The integer graph: the contract between the quantiser, the reference and the compiler.

Maps are int8, [channels, height, width], and go by the name of the layer that writes them. The map `graph.IMAGE` is
the letterboxed pixels minus 128; a layer that reads it reads nothing else, and it is never upsampled or a residual.

A convolution computes, for each output value, with `>>` rounding towards minus infinity:

    total  = bias + sum(weight * input)                          fits int32; padding reads as `pad_value`
    normal = saturate25((total << 16) >> shift)
    wide   = saturate16((normal * multiplier + 2**23) >> 24)     the activation's input
    base, slope = table[(wide >> 8) + 128]
    output = saturate8(((base << 8) + slope * (wide & 255) + residual * residual_multiplier) >> 16)

The table therefore holds the activation, the output's scale, every zero point and the half that rounds the result.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yolith.graph import Padding

MULTIPLIER_BITS = 17  # unsigned
SHIFT_BITS = 5  # unsigned
TABLE_ENTRIES = 256
TABLE_BASE_BITS = 20  # signed
TABLE_SLOPE_BITS = 16  # signed
RESIDUAL_MULTIPLIER_BITS = 24  # unsigned


@dataclass(frozen=True, eq=False)
class Map:
    """A value q of channel c stands for (q - zero_point[c]) * scale[c]. The hardware never sees these two."""

    channels: int
    height: int
    width: int
    scale: NDArray[np.float64]
    zero_point: NDArray[np.float64]


@dataclass(frozen=True)
class Source:
    map: str
    upsample: bool = False  # nearest neighbour, by two


@dataclass(frozen=True, eq=False)
class QConv:
    """Convolves the concatenation of its sources. A depthwise layer has one source, and one filter a channel."""

    name: str
    sources: tuple[Source, ...]
    weight: NDArray[np.int8]  # [out, in (1 if depthwise), kernel rows, kernel columns], in -127..127
    depthwise: bool
    stride: int
    padding: Padding
    pad_value: int
    bias: NDArray[np.int32]  # [out]
    multiplier: NDArray[np.int32]  # [out]
    shift: NDArray[np.int32]  # [out]
    table: NDArray[np.int32]  # [TABLE_ENTRIES, 2]: base and slope
    float_node: str  # the float graph's node that this layer's output stands for: an Add, where one is fused
    residual: str | None = None
    residual_multiplier: int = 0


@dataclass(frozen=True)
class QMaxPool:
    """Padding reads as -128. The output has its source's scale."""

    name: str
    sources: tuple[Source]
    kernel: int
    stride: int
    padding: Padding
    float_node: str


type Layer = QConv | QMaxPool


@dataclass(frozen=True)
class QGraph:
    maps: dict[str, Map]
    layers: tuple[Layer, ...]  # each after the layers that it reads
    outputs: tuple[str, ...]
