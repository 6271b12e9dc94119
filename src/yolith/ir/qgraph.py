"""The integer graph: the contract between the quantiser, the reference and the compiler.

Maps are int8 (or all int16), [channels, height, width], and go by the name of the layer that writes them. The map
`graph.IMAGE` is the letterboxed pixels minus 128; a layer that reads it reads nothing else, and it is never upsampled
or a residual.

A convolution computes, for each output value, with `>>` rounding towards minus infinity:

    total  = bias + sum(weight * input)                          fits int32; padding reads as `pad_value`
    normal = saturate25((total << 16) >> shift)
    level  = saturate16((normal * multiplier + 2**23) >> 24)     the activation's input
    level  = max(level, 256 * knot) or min(level, 256 * knot)    only in a channel that has such a limit
    base, slope = table[(level >> 8) + 128]
    output = saturate8(((base << 8) + slope * (level & 255) + residual * residual_multiplier) >> 16)

The table therefore holds the activation, the output's scale, every zero point and the half that rounds the result.
A limit keeps a channel to one part of the table, so that the other part can hold a curve for other channels.

With 16-bit activations `total` fits 40 bits, `shift` has 6, there are no limits, and the last line ends
`saturate16(... >> 11)`.

With 8-bit activations, two maps can be multiplied: a 1x1 convolution takes its weights from its `weight_map`, which an
earlier layer wrote and which never holds -128. Counting that map's pixels row by row,

    weight[output, input] = map[channel input, pixel output]

Each source but the last then has whole planes of `PLANE` channels. If the layer is depthwise the map has `PLANE`
pixels, and output c is the sum, over the channels k of c's own plane, of input[k] * map[k, pixel c % PLANE].
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from yolith.ir.graph import Padding

Integers = NDArray[np.signedinteger]

MULTIPLIER_BITS = 17  # unsigned
SHIFT_BITS = 5  # unsigned
WIDE_SHIFT_BITS = 6
TOTAL_BITS = {8: 32, 16: 40}  # signed, by the activations' bits
OUTPUT_SHIFT = {8: 16, 16: 11}
TABLE_ENTRIES = 256
TABLE_BASE_BITS = 20  # signed
TABLE_SLOPE_BITS = 16  # signed
RESIDUAL_MULTIPLIER_BITS = 24  # unsigned
PLANE = 16
FLOOR, CEILING = 1, -1  # the sides of a limit; 0 is no limit
KNOT_BITS = 8  # signed


@dataclass(frozen=True, eq=False)
class Map:
    """A value q of channel c stands for (q - zero_point[c]) * scale[c]. The hardware never sees these two.

    A scale may be negative, except in an output.
    """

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
    # [out, in (1 if depthwise), kernel rows, kernel columns]: int8 in -127..127, or int16 with 16-bit activations
    weight: Integers
    depthwise: bool
    stride: int
    padding: Padding
    pad_value: int | tuple[int, ...]  # a layer that reads the picture may have one of 8 bits for each of its channels
    bias: Integers  # [out]
    multiplier: NDArray[np.int32]  # [out]
    shift: NDArray[np.int32]  # [out]
    table: NDArray[np.int32]  # [TABLE_ENTRIES, 2]: base and slope
    # The float graph's node that its output stands for: an Add, where one is fused. Empty for a step within a node.
    float_node: str
    residual: str | None = None
    residual_multiplier: int = 0
    weight_map: str | None = None  # `weight` then holds zeros, and gives only the shape
    limits: NDArray[np.int32] | None = None  # [out, 2]: side and knot


@dataclass(frozen=True)
class QMaxPool:
    """Padding reads as the lowest value. The output has its source's scale."""

    name: str
    sources: tuple[Source]
    kernel: int
    stride: int
    padding: Padding
    float_node: str


@dataclass(frozen=True)
class QReorg:
    """Darknet's reorg, which the host does in mid-program. The source has one scale, and the output keeps it."""

    name: str
    sources: tuple[Source]  # never upsampled
    stride: int
    float_node: str


type Layer = QConv | QMaxPool | QReorg


@dataclass(frozen=True)
class QGraph:
    maps: dict[str, Map]
    layers: tuple[Layer, ...]  # each after the layers that it reads
    outputs: tuple[str, ...]
    activation_bits: int = 8
    # Maps whose values are known, for use as sources and residuals. They are in `maps` too. Only with 8 bits.
    constants: dict[str, Integers] = field(default_factory=dict)
