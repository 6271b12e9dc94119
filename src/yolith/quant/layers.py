"""Turns one float convolution into the integers of a `QConv`, and checks that each fits its field."""

from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from yolith import qgraph
from yolith.errors import UnsupportedModel
from yolith.graph import Conv
from yolith.qgraph import Map, QConv
from yolith.quant.calibrate import Statistics
from yolith.quant.plan import Stage
from yolith.quant.ranges import is_affine
from yolith.quant.rounding import LIMIT, round_weights
from yolith.quant.tables import activation_table, identity_table

type WeightScales = Literal["channel", "layer"]

# From `total` to `wide` is a gain of multiplier / 2 ** (shift + 8).
_GAIN_EXPONENT = 8
_MIN_GAIN = 2.0**-22


def quantize_conv(stage: Stage, conv: Conv, maps: dict[str, Map], seen: Statistics, scales: WeightScales) -> QConv:
    output = maps[stage.name]
    residual = maps[stage.residual] if stage.residual else None
    table = (
        identity_table(output) if is_affine(stage) else activation_table(conv.activation, seen.reach, output, residual)
    )

    # Each input's scale is folded into the weights that read it, and its zero point into the bias.
    sources = [maps[source.map] for source in stage.sources]
    input_scale = _by_weight(conv, np.concatenate([source.scale for source in sources]))
    zero_point = _by_weight(conv, np.concatenate([source.zero_point for source in sources]))
    weight = conv.weight.reshape(conv.groups, -1, conv.weight[0].size) * input_scale
    bias = conv.bias - table.origin

    # A channel that training has all but switched off gets a coarser unit, so that its bias and gain still fit.
    unit = np.max([abs(weight).max(axis=2).ravel() / LIMIT, abs(bias) / 2**30, table.step * _MIN_GAIN], axis=0)
    if scales == "layer":
        unit[:] = unit.max()
    weight /= unit.reshape(conv.groups, -1, 1)

    if seen.windows is None:
        rounded, drift = round_weights(weight, None), 0.0
    else:
        rounded = round_weights(weight, seen.windows.covariance / torch.tensor(input_scale.mT * input_scale))
        drift = (rounded - weight) * seen.windows.mean.numpy()[:, None] / input_scale
    integer_bias = (bias / unit - (rounded * zero_point + drift).sum(axis=2).ravel()).round()
    _field(conv, "largest total", abs(integer_bias) + 128 * abs(rounded).sum(axis=2).ravel(), 32, signed=True)

    multiplier, shift = _split_gain(unit / table.step)
    bases = _field(conv, "table base", table.entries[:, 0], qgraph.TABLE_BASE_BITS, signed=True)
    slopes = _field(conv, "table slope", table.entries[:, 1], qgraph.TABLE_SLOPE_BITS, signed=True)
    _field(conv, "residual multiplier", table.residual_multiplier, qgraph.RESIDUAL_MULTIPLIER_BITS, signed=False)
    return QConv(
        name=conv.name,
        sources=stage.sources,
        weight=rounded.reshape(conv.weight.shape).astype(np.int8),
        depthwise=conv.groups > 1,
        stride=conv.stride,
        padding=conv.padding,
        pad_value=int(sources[0].zero_point[0]),
        bias=integer_bias.astype(np.int32),
        multiplier=_field(conv, "multiplier", multiplier, qgraph.MULTIPLIER_BITS, signed=False),
        shift=_field(conv, "shift", shift, qgraph.SHIFT_BITS, signed=False),
        table=np.stack([bases, slopes], axis=1),
        float_node=stage.float_node,
        residual=stage.residual,
        residual_multiplier=table.residual_multiplier,
    )


def _by_weight(conv: Conv, by_channel: NDArray[np.float64]) -> NDArray[np.float64]:
    """[group, 1, value in the window]"""
    return by_channel.repeat(conv.weight[0, 0].size).reshape(conv.groups, 1, -1)


def _split_gain(gain: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """The multiplier's top bit is always set, so `normal` saturates only where `wide` would."""
    fraction, exponent = np.frexp(gain)
    multiplier = np.minimum((fraction * 2**qgraph.MULTIPLIER_BITS).round(), 2**qgraph.MULTIPLIER_BITS - 1)
    return multiplier, qgraph.MULTIPLIER_BITS - _GAIN_EXPONENT - exponent


def _field(conv: Conv, what: str, values: ArrayLike, bits: int, signed: bool) -> NDArray[np.int32]:
    values = np.asarray(values)
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    outside = values[~((values >= low) & (values <= high))]
    if outside.size:
        raise UnsupportedModel(
            f"{conv.name}: its {what} would be {outside[0]:.0f}, outside {low}..{high}; "
            "its weights are out of all proportion to the output that the calibration images gave"
        )
    return values.astype(np.int32)
