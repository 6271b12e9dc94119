"""The integer reference: the arithmetic of `yolith.ir.qgraph`, in PyTorch. The hardware must equal it byte for byte."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import OUTPUT_SHIFT, PLANE, TOTAL_BITS, Integers, Layer, QConv, QGraph, QMaxPool, QReorg, Source

type Maps = Mapping[str, Integers]

_DTYPES = {8: torch.int8, 16: torch.int16}


def run(qgraph: QGraph, image: NDArray[np.int8]) -> dict[str, Integers]:
    """Computes every map of one frame, by name.

    `image` is the fitted picture minus 128, as [channels, height, width].
    """
    expected = qgraph.maps[IMAGE]
    shape = (expected.channels, expected.height, expected.width)
    if image.dtype != np.int8 or image.shape != shape:
        raise ValueError(f"the image must be int8 {shape}, not {image.dtype} {image.shape}")
    maps: dict[str, Integers] = {IMAGE: image, **qgraph.constants}
    for layer in qgraph.layers:
        maps[layer.name] = run_layer(layer, maps, qgraph.activation_bits)
    return maps


def run_layer(layer: Layer, maps: Maps, bits: int = 8) -> Integers:
    """One layer's output, from the maps that it reads. `bits` is the graph's `activation_bits`."""
    source = torch.cat([_read(source, maps) for source in layer.sources])
    match layer:
        case QConv():
            weighted = layer if layer.weight_map is None else _weighted_by(maps[layer.weight_map], layer)
            output = _activate(layer, _rescale(layer, accumulate(weighted, source, bits)), maps, bits)
        case QMaxPool():
            padded = _pad(source.float(), layer.padding, -(2 ** (bits - 1)))
            output = functional.max_pool2d(padded, layer.kernel, layer.stride)
        case QReorg():
            output = _reorg(source, layer.stride)
    return output.to(_DTYPES[bits]).numpy()


def _weighted_by(values: Integers, layer: QConv) -> QConv:
    """An ordinary convolution that does what `layer` does when its weight map holds `values`."""
    if values.min() == -128:
        raise OverflowError(f"{layer.name}: its weights, the map {layer.weight_map}, hold -128")
    weight = values.reshape(len(values), -1).T
    if layer.depthwise:
        channels = np.arange(len(values))
        weight = np.where(channels[:, None] // PLANE == channels // PLANE, weight[channels % PLANE], 0)
    return replace(layer, weight=weight[..., None, None], depthwise=False)


def _reorg(source: torch.Tensor, stride: int) -> torch.Tensor:
    """Darknet's reorg: a space-to-depth of the map's memory, read as a map of fewer channels and longer sides."""
    channels, height, width = source.shape
    phases = source.reshape(channels // stride**2, height, stride, width, stride).permute(2, 4, 0, 1, 3)
    return phases.reshape(channels * stride**2, height // stride, width // stride)


def _read(source: Source, maps: Maps) -> torch.Tensor:
    values = torch.tensor(np.ascontiguousarray(maps[source.map]))
    return values.repeat_interleave(2, 1).repeat_interleave(2, 2) if source.upsample else values


def _pad(values: torch.Tensor, padding: Padding, value: int | tuple[int, ...]) -> torch.Tensor:
    if isinstance(value, tuple):
        return torch.cat([_pad(each, padding, own) for each, own in zip(values.split(1, -3), value, strict=True)], -3)
    return functional.pad(values, (padding.left, padding.right, padding.top, padding.bottom), value=value)


def accumulate(layer: QConv, source: torch.Tensor, bits: int) -> torch.Tensor:
    """Computes `total`, the bias plus the sum of products.

    It uses floating point for speed, and is still exact in any order: it uses float32 if no partial sum can exceed
    2**24, and float64 otherwise.
    """
    weight = torch.tensor(layer.weight, dtype=torch.float64)
    largest = 2 ** (max(8 * source.element_size(), bits) - 1)
    kind = torch.float32 if float(weight.abs().sum((1, 2, 3)).max()) * largest < 2**24 else torch.float64
    padded = _pad(source.to(kind), layer.padding, layer.pad_value)
    groups = len(weight) if layer.depthwise else 1
    total = functional.conv2d(padded, weight.to(kind), stride=layer.stride, groups=groups).long()
    total += torch.tensor(layer.bias, dtype=torch.int64)[:, None, None]
    low, high = map(int, torch.aminmax(total))
    limit = 2 ** (TOTAL_BITS[bits] - 1)
    if low < -limit or high >= limit:
        raise OverflowError(f"{layer.name}: a total does not fit {TOTAL_BITS[bits]} bits")
    return total


def _rescale(layer: QConv, total: torch.Tensor) -> torch.Tensor:
    """Computes `level`, the activation's input. It overwrites `total`."""
    total <<= 16
    total >>= torch.tensor(layer.shift, dtype=torch.int64)[:, None, None]
    total.clamp_(-(2**24), 2**24 - 1)
    total *= torch.tensor(layer.multiplier, dtype=torch.int64)[:, None, None]
    total += 2**23
    total >>= 24
    if layer.limits is None:
        return total.clamp_(-(2**15), 2**15 - 1)
    side, knot = torch.tensor(layer.limits, dtype=torch.int64).T[:, :, None, None]
    return total.clamp_(torch.where(side > 0, 256 * knot, -(2**15)), torch.where(side < 0, 256 * knot, 2**15 - 1))


def _activate(layer: QConv, level: torch.Tensor, maps: Maps, bits: int) -> torch.Tensor:
    """Applies the activation's table, adds any residual, and saturates the result.

    The table is interpolated once for each of the 65,536 values of `level`, which is quicker than once for each pixel.
    """
    base, slope = torch.tensor(layer.table, dtype=torch.int64).T
    interpolated = ((base[:, None] << 8) + slope[:, None] * torch.arange(256)).flatten()
    level += 2**15
    output = torch.take(interpolated, level)
    if layer.residual is not None:
        output.add_(_read(Source(layer.residual), maps), alpha=layer.residual_multiplier)
    output >>= OUTPUT_SHIFT[bits]
    return output.clamp_(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
