"""The layers of `torch.nn`."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel
from yolith.frontend.blocks.block import Block, emits
from yolith.frontend.checkpoint import children, kind
from yolith.frontend.passes import steps
from yolith.frontend.passes.steps import Activate, AveragePool, BatchNorm, GlobalAverage, Pad, Resize, TransposedConv
from yolith.ir.graph import Activation, Conv, MaxPool, Padding

_ACTIVATIONS = {
    "SiLU": Activation("silu"),
    "Mish": Activation("mish"),
    "ReLU": Activation("relu"),
    "ReLU6": Activation("relu6"),
    "Hardswish": Activation("hardswish"),
    "Sigmoid": Activation("sigmoid"),
    "Hardsigmoid": Activation("hardsigmoid"),
}


def _array(tensor: torch.Tensor) -> NDArray[np.float64]:
    return tensor.detach().double().numpy()


def _square(block: Block, what: str) -> int:
    value: Any = getattr(block.module, what)
    rows, columns = value if isinstance(value, tuple | list) else (value, value)
    if rows != columns:
        raise UnsupportedModel(f"{block.name}: {what} {rows}x{columns}; it must be the same along both axes")
    return int(rows)


def _parameters(block: Block, outputs: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    bias = np.zeros(outputs) if block.module.bias is None else _array(block.module.bias)
    return _array(block.module.weight).astype(np.float32), bias.astype(np.float32)


def _padding(block: Block) -> Padding:
    conv = block.module
    if isinstance(conv.padding, str) or conv.padding_mode != "zeros":
        raise UnsupportedModel(
            f"{block.name}: padding {conv.padding!r} of {conv.padding_mode}; give it in pixels, of zeros"
        )
    return Padding(*conv.padding, *conv.padding)


@emits("Conv2d")
def _conv2d(block: Block, source: str) -> str:
    weight, bias = _parameters(block, len(block.module.weight))
    stride, groups = _square(block, "stride"), int(block.module.groups)
    conv = Conv(block.name, (source,), weight, bias, stride, _padding(block), groups, Activation())
    return block.append(steps.dilated(conv, block.module.dilation))


@emits("ConvTranspose2d")
def _transposed(block: Block, source: str) -> str:
    if _square(block, "dilation") != 1:
        raise UnsupportedModel(f"{block.name}: a transposed convolution with dilation is not supported")
    groups = int(block.module.groups)
    weight, bias = _parameters(block, block.module.weight.shape[1] * groups)
    (top, left, bottom, right), (more_rows, more_columns) = _padding(block), block.module.output_padding
    cropped = Padding(top, left, bottom - more_rows, right - more_columns)
    return block.append(TransposedConv(block.name, (source,), weight, bias, _square(block, "stride"), cropped, groups))


@emits("Linear")
def _linear(block: Block, source: str) -> str:
    """A dense layer follows a global average, so it is a 1x1 convolution on a map of one pixel."""
    weight, bias = _parameters(block, len(block.module.weight))
    return block.append(Conv(block.name, (source,), weight[..., None, None], bias, 1, Padding(), 1, Activation()))


@emits("BatchNorm2d")
def _batch_norm(block: Block, source: str) -> str:
    norm = block.module
    scale, bias, mean, variance = map(_array, (norm.weight, norm.bias, norm.running_mean, norm.running_var))
    return block.append(BatchNorm(block.name, (source,), scale, bias, mean, np.sqrt(variance + norm.eps)))


@emits(*_ACTIVATIONS, "LeakyReLU")
def _activation(block: Block, source: str) -> str:
    activation = _ACTIVATIONS.get(kind(block.module)) or Activation("leaky", float(block.module.negative_slope))
    return block.append(Activate(block.name, (source,), activation))


@emits("PReLU")
def _prelu(block: Block, source: str) -> str:
    return block.append(steps.PRelu(block.name, (source,), _array(block.module.weight)))


@emits("ChannelShuffle")
def _shuffle(block: Block, source: str) -> str:
    return block.shuffled(source, block.channel_count(source), block.module.groups)


@emits("PixelShuffle")
def _depth_to_space(block: Block, source: str) -> str:
    if block.module.upscale_factor != 2:
        raise UnsupportedModel(f"{block.name}: only blocks of 2x2 pixels are supported")
    return block.append(steps.DepthToSpace(block.name, (source,), interleaved=True))


@emits("Identity", "Dropout", "Flatten")
def _nothing(block: Block, source: str) -> str:
    return source


@emits("Sequential", "Conv2dNormActivation")
def _sequential(block: Block, source: str) -> str:
    return block.through(source, *children(block.module))


@emits("MaxPool2d")
def _max_pool(block: Block, source: str) -> str:
    if _square(block, "dilation") != 1:
        raise UnsupportedModel(f"{block.name}: a max-pool with dilation is not supported")
    return block.append(MaxPool(block.name, (source,), *_pool_window(block)))


@emits("AvgPool2d")
def _average_pool(block: Block, source: str) -> str:
    if block.module.divisor_override:
        raise UnsupportedModel(f"{block.name}: an average with divisor_override is not supported")
    kernel, stride, padding = _pool_window(block)
    counted = Padding(*[padding.top * block.module.count_include_pad] * 4)
    return block.append(AveragePool(block.name, (source,), (kernel, kernel), stride, padding, counted))


def _pool_window(block: Block) -> tuple[int, int, Padding]:
    """`ceil_mode` adds a last window that overhangs the map, which is the same as more padding at the far side."""
    kernel, stride, near = (_square(block, what) for what in ("kernel_size", "stride", "padding"))
    far = min(near + stride - 1, kernel - 1) if block.module.ceil_mode else near
    return kernel, stride, Padding(near, near, far, far)


@emits("ZeroPad2d", "ConstantPad2d")
def _pad(block: Block, source: str) -> str:
    left, right, top, bottom = block.module.padding
    if min(block.module.padding) < 0:
        raise UnsupportedModel(f"{block.name}: negative padding is not supported")
    return block.append(Pad(block.name, (source,), Padding(top, left, bottom, right), float(block.module.value)))


@emits("AdaptiveAvgPool2d")
def _average(block: Block, source: str) -> str:
    if block.module.output_size not in (1, (1, 1), [1, 1]):
        raise UnsupportedModel(
            f"{block.name}: an average to {block.module.output_size}; only to one pixel is supported"
        )
    return block.append(GlobalAverage(block.name, (source,)))


@emits("Upsample", "UpsamplingNearest2d", "UpsamplingBilinear2d")
def _upsample(block: Block, source: str) -> str:
    if block.module.scale_factor is None:
        raise UnsupportedModel(f"{block.name}: upsampling to a fixed size; give it a scale_factor instead")
    rows, columns = np.broadcast_to(block.module.scale_factor, 2).tolist()
    step = Resize(block.name, (source,), (rows, columns))
    if block.module.mode == "nearest-exact":
        step = replace(step, coordinates="tf_half_pixel_for_nn")
    elif block.module.mode != "nearest":
        mode = block.module.mode.replace("bilinear", "linear")
        step = replace(step, mode=mode, coordinates="align_corners" if block.module.align_corners else "half_pixel")
    return block.append(step)
