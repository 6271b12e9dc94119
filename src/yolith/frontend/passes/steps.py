"""The steps: operations that a model file can hold, but that the float graph has no node for.

An importer writes a step just as its file describes it. One pass then turns it into layers, whatever the format was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from yolith.ir.graph import Activation, Conv, Padding
from yolith.ir.shapes import Shape

type Numbers = float | NDArray[Any]  # one number, or one for each channel
type Coordinates = Literal["asymmetric", "half_pixel", "align_corners", "tf_half_pixel_for_nn"]

FOCUS_OFFSETS = ((0, 0), (1, 0), (0, 1), (1, 1))  # the order of YOLOv5's and YOLOX's Focus layer
ROW_MAJOR_OFFSETS = ((0, 0), (0, 1), (1, 0), (1, 1))  # the order of ONNX and TensorFlow


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    inputs: tuple[str, ...]
    origin: str = field(default="", kw_only=True)  # what a message calls it, where its name would not be enough


@dataclass(frozen=True, eq=False)
class Unsupported:
    """Holds the place of something that cannot run, so that the rest of the model can still be examined."""

    name: str
    inputs: tuple[str, ...]
    message: str  # in the form "where: why"
    shape: Shape


@dataclass(frozen=True, eq=False)
class Affine(Step):
    """`gain * x + offset`"""

    gain: Numbers
    offset: Numbers


@dataclass(frozen=True, eq=False)
class BatchNorm(Step):
    """`scale * (x - mean) / deviation + bias`. Formats differ in where they add their epsilon to the deviation."""

    scale: NDArray[np.float64]
    bias: NDArray[np.float64]
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]

    def as_affine(self) -> Affine:
        gain = self.scale / self.deviation
        return Affine(self.name, self.inputs, gain, self.bias - self.mean * gain)


@dataclass(frozen=True, eq=False)
class Activate(Step):
    activation: Activation


@dataclass(frozen=True, eq=False)
class PRelu(Step):
    slopes: NDArray[Any]  # below zero, for each channel


@dataclass(frozen=True, eq=False)
class Shuffle(Step):
    """Output channel i is the input's channel `order[i]`, or zeros where that is None."""

    order: tuple[int | None, ...]


@dataclass(frozen=True, eq=False)
class Channels(Step):
    """A slice of a map's channels."""

    kept: Sequence[int]
    # The map is also used whole, so copying these channels is cheaper than convolving them a second time.
    copied: bool = False


@dataclass(frozen=True, eq=False)
class Pad(Step):
    padding: Padding
    fill: float


@dataclass(frozen=True, eq=False)
class GlobalAverage(Step):
    """The mean of each channel over the whole map."""


@dataclass(frozen=True, eq=False)
class AveragePool(Step):
    """The mean of each window. Padding reads as zero."""

    kernel: tuple[int, int]
    stride: int
    padding: Padding
    counted: Padding  # how much of the padding is counted among the pixels that the sum is divided by


@dataclass(frozen=True, eq=False)
class Resize(Step):
    """The last two fields have the meanings of ONNX's `coordinate_transformation_mode` and `nearest_mode`."""

    scales: tuple[float, float]  # of the rows and of the columns
    mode: str = "nearest"  # or "linear", or one that is refused
    coordinates: Coordinates = "asymmetric"
    rounding: str = "floor"

    def output_size(self, size: Sequence[int]) -> tuple[int, int]:
        rows, columns = (int(side * scale + 1e-6) for side, scale in zip(size, self.scales, strict=True))
        return rows, columns


@dataclass(frozen=True, eq=False)
class SpaceToDepth(Step):
    """Takes every second row and column, from each of the offsets in turn, and concatenates the results."""

    offsets: tuple[tuple[int, int], ...]  # (row, column), each 0 or 1


@dataclass(frozen=True, eq=False)
class DepthToSpace(Step):
    """The reverse of `SpaceToDepth` with `ROW_MAJOR_OFFSETS`."""

    interleaved: bool  # each output channel comes from four adjacent channels, as in PyTorch's PixelShuffle


@dataclass(frozen=True, eq=False)
class Dilated(Step):
    conv: Conv  # with its taps side by side; its name and inputs do not count
    dilation: tuple[int, int]

    @property
    def kernel(self) -> tuple[int, int]:
        """How many rows and columns it spans."""
        rows, columns = self.conv.weight.shape[2:]
        return (rows - 1) * self.dilation[0] + 1, (columns - 1) * self.dilation[1] + 1


def dilated(conv: Conv, dilation: Sequence[int]) -> Conv | Dilated:
    return conv if set(dilation) == {1} else Dilated(conv.name, conv.inputs, conv, (dilation[0], dilation[1]))


@dataclass(frozen=True, eq=False)
class TransposedConv(Step):
    weight: NDArray[np.float32]  # [in, out / groups, kernel rows, kernel columns]
    bias: NDArray[np.float32]
    stride: int
    cropped: Padding  # taken off each side of the output; a negative amount adds to it
    groups: int

    def output_size(self, size: Sequence[int]) -> tuple[int, int]:
        top, left, bottom, right = self.cropped
        rows, columns = (
            (side - 1) * self.stride + taps for side, taps in zip(size, self.weight.shape[2:], strict=True)
        )
        return rows - top - bottom, columns - left - right


@dataclass(frozen=True, eq=False)
class Multiply(Step):
    """The product of two maps. Either may have only one pixel, or only one channel."""
