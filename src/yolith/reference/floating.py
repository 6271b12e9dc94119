"""The float model, with batch norm folded: what quantisation is measured against."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from yolith.ir.graph import (
    IMAGE,
    Activation,
    Add,
    Attention,
    Concat,
    Conv,
    Gate,
    Graph,
    MaxPool,
    Node,
    Padding,
    Product,
    Reorg,
    Spread,
    Upsample,
)

_FUNCTIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "silu": functional.silu,
    "mish": functional.mish,
    "relu": functional.relu,
    "relu6": functional.relu6,
    "hardswish": functional.hardswish,
    "sigmoid": torch.sigmoid,
    "hardsigmoid": functional.hardsigmoid,
}


def run(graph: Graph, image: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
    """Every map of one frame, by name. `image` is the letterboxed picture in 0..1, [channels, height, width]."""
    if image.dtype != np.float32 or image.ndim != 3 or len(image) != graph.channels:
        raise ValueError(f"the image must be float32 [{graph.channels}, H, W], not {image.dtype} {image.shape}")
    maps = {IMAGE: torch.tensor(image)[None].contiguous(memory_format=torch.channels_last)}
    for node in graph.nodes:
        maps[node.name] = run_node(node, [maps[name] for name in node.inputs])
    return {name: values[0].numpy() for name, values in maps.items()}


def run_node(node: Node, inputs: Sequence[torch.Tensor]) -> torch.Tensor:
    """One node, on batches of maps."""
    match node:
        case Conv():
            return activate(node.activation, convolve(node, inputs[0]))
        case MaxPool():
            return functional.max_pool2d(pad(inputs[0], node.padding, -torch.inf), node.kernel, node.stride)
        case Add():
            return inputs[0] + inputs[1]
        case Concat():
            return torch.cat(list(inputs), 1)
        case Upsample():
            return functional.interpolate(inputs[0], scale_factor=2.0)
        case Reorg():
            return _reorg(inputs[0], node.stride)
        case Spread():
            spread = functional.interpolate(inputs[0], scale_factor=2.0)
            spread[:, :, 1::2], spread[:, :, :, 1::2] = 0, 0
            return spread
        case Gate() | Product():
            return inputs[0] * inputs[1]
        case Attention():
            queries, keys, values = inputs
            return (values.flatten(2) @ scores(queries, keys).softmax(dim=1)).reshape(values.shape)


def scores(queries: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    """[batch, key, query]"""
    return keys.flatten(2).mT @ queries.flatten(2)


def _reorg(source: torch.Tensor, stride: int) -> torch.Tensor:
    batch, channels, height, width = source.shape
    misread = source.reshape(batch, channels // stride**2, height * stride, width * stride)
    phases = [misread[:, :, row::stride, column::stride] for row in range(stride) for column in range(stride)]
    return torch.cat(phases, 1).reshape(batch, channels * stride**2, height // stride, width // stride)


def convolve(conv: Conv, source: torch.Tensor) -> torch.Tensor:
    """A convolution's value before its activation."""
    weight, bias = torch.tensor(conv.weight), torch.tensor(conv.bias)
    top, left, bottom, right = conv.padding
    if (top, left) == (bottom, right) and not conv.fill:
        return functional.conv2d(source, weight, bias, conv.stride, (top, left), groups=conv.groups)
    return functional.conv2d(pad(source, conv.padding, conv.fill), weight, bias, conv.stride, groups=conv.groups)


def activate(activation: Activation, values: torch.Tensor) -> torch.Tensor:
    if activation.kind == "linear":
        return values
    if activation.kind == "leaky":
        return functional.leaky_relu(values, activation.slope)
    return _FUNCTIONS[activation.kind](values)


def pad(values: torch.Tensor, padding: Padding, value: float | tuple[float, ...]) -> torch.Tensor:
    if isinstance(value, tuple):
        return torch.cat([pad(each, padding, own) for each, own in zip(values.split(1, -3), value, strict=True)], -3)
    return functional.pad(values, (padding.left, padding.right, padding.top, padding.bottom), value=value)
