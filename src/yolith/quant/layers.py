"""Turns one float convolution into the integers of a `QConv`, and checks that each fits its field."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from yolith.ir import qgraph
from yolith.ir.graph import Conv
from yolith.ir.qgraph import Map, QConv
from yolith.quant.calibrate import Statistics
from yolith.quant.drift import mean_error
from yolith.quant.fields import check_field, drain_fields, least_gain
from yolith.quant.folding import folded_table
from yolith.quant.rounding import round_weights
from yolith.quant.stages import Stage, is_affine, is_rectifier
from yolith.quant.tables import (
    PROPORTIONAL,
    SEGMENT,
    SYMMETRIC,
    Table,
    activation_table,
    identity_table,
    probed_reach,
    sum_table,
)

type WeightScales = Literal["channel", "layer"]

_MOMENT_ERROR = 1e-4  # relative, of sums in float32; the noise of 8-bit maps hides it, and that of 16-bit ones does not


class Precision(NamedTuple):
    activation_bits: int
    weight_bits: int
    weight_scales: WeightScales


@np.errstate(invalid="ignore")  # the sums of huge inputs overflow, and `check_field` refuses the NaN that follows
def quantize_conv(
    stage: Stage,
    conv: Conv,
    maps: dict[str, Map],
    seen: Statistics,
    precision: Precision,
    drifts: dict[str, NDArray[np.float64]],
) -> QConv:
    """`drifts` has the mean error of each earlier map's channels, where it is known, and gains this layer's."""
    bits, weight_bits, scales = precision
    total_bits, largest_input = qgraph.TOTAL_BITS[bits], 2 ** (bits - 1)
    table = _table(stage, conv, maps, seen, bits)

    # Each input's scale is folded into the weights that read it, and its zero point into the bias.
    sources = [maps[source.map] for source in stage.sources]
    input_scale = _by_weight(conv, np.concatenate([source.scale for source in sources]))
    zero_point = _by_weight(conv, np.concatenate([source.zero_point for source in sources]))
    sign, step = np.sign(table.step), abs(table.step)  # a channel that reads its table backwards is negated
    weight = conv.weight.reshape(conv.groups, -1, conv.weight[0].size) * input_scale * sign.reshape(conv.groups, -1, 1)
    bias = (conv.bias - table.origin) * sign

    # A channel that training has all but switched off gets a coarser unit, so that its bias and gain still fit.
    # So does a long filter of 16-bit weights, so that its largest total does.
    units = [
        abs(weight).max(axis=2).ravel() / (2 ** (weight_bits - 1) - 1),
        abs(bias) / 2 ** (total_bits - 2),
        step * least_gain(bits),
    ]
    if weight_bits == 16:
        largest_total = abs(bias) + ((largest_input + abs(zero_point)) * abs(weight)).sum(axis=2).ravel()
        units.append(largest_total / (0.99 * 2 ** (total_bits - 1)))
    unit = np.max(units, axis=0)
    if scales == "layer":
        unit[:] = unit.max()
    if table.multipliers is not None:
        # Where the table fixes a channel's multiplier, its gain can only double, so its unit is the next that fits.
        least = step * np.maximum(table.multipliers, 1) / SEGMENT
        unit = np.where(table.multipliers, least * 2 ** np.ceil(np.log2(unit / least)), unit)
    weight /= unit.reshape(conv.groups, -1, 1)

    if seen.windows is None:
        rounded, drift = weight.round(), np.zeros(1)
    else:
        covariance = seen.windows.covariance
        if bits == 16:
            covariance += torch.diag_embed(_MOMENT_ERROR * seen.windows.mean**2)
        rounded = round_weights(weight, covariance / torch.tensor(input_scale.mT * input_scale))
        drift = (rounded - weight) * seen.windows.mean.numpy()[:, None] / input_scale
    inherited = np.concatenate([drifts.get(each.map, np.zeros(maps[each.map].channels)) for each in stage.sources])
    drift = drift + rounded * _by_weight(conv, inherited) / input_scale
    integer_bias = (bias / unit - (rounded * zero_point + drift).sum(axis=2).ravel()).round()
    largest_total = abs(integer_bias) + largest_input * abs(rounded).sum(axis=2).ravel()
    check_field(conv.name, "largest total", largest_total, total_bits, signed=True)

    if bits == 8 and not stage.rectified and stage.shape[1:] != (1, 1):  # one pixel gives too few samples
        residual = maps[stage.residual] if stage.residual else None
        drifts[stage.name] = mean_error(conv, table, maps[stage.name], residual, seen)
    multiplier, shift, entries = drain_fields(conv.name, unit / step, table.entries, bits, table.multipliers)
    check_field(
        conv.name, "residual multiplier", table.residual_multiplier, qgraph.RESIDUAL_MULTIPLIER_BITS, signed=False
    )
    return QConv(
        name=conv.name,
        sources=stage.sources,
        weight=rounded.reshape(conv.weight.shape).astype(np.int8 if weight_bits == 8 else np.int16),
        depthwise=conv.groups > 1,
        stride=conv.stride,
        padding=conv.padding,
        pad_value=_pad_value(conv, sources[0]),
        bias=integer_bias.astype(np.int32 if bits == 8 else np.int64),
        multiplier=multiplier,
        shift=shift,
        table=entries,
        float_node=stage.float_node,
        residual=stage.residual,
        residual_multiplier=table.residual_multiplier,
        limits=table.limits,
    )


def _pad_value(conv: Conv, source: Map) -> int | tuple[int, ...]:
    zero = int(np.clip(source.zero_point[0], -128, 127))
    values = tuple(zero + round(each / source.scale[0]) for each in np.atleast_1d(conv.fill).tolist())
    return values if len(set(values)) > 1 else values[0]


def _table(stage: Stage, conv: Conv, maps: dict[str, Map], seen: Statistics, bits: int) -> Table:
    output = maps[stage.name]
    if stage.symmetric:
        return replace(identity_table(output), entries=SYMMETRIC)
    if is_affine(stage):
        return identity_table(output, bits)
    if bits == 8 and conv.activation.kind == "linear" and stage.residual:
        return sum_table(output, maps[stage.residual])
    if bits == 16 and is_rectifier(stage):
        return identity_table(output, bits, rectify=True)
    residual, shares = maps[stage.residual] if stage.residual else None, abs(output.scale / output.scale[0])
    if np.ptp(shares) and conv.activation.kind not in PROPORTIONAL:
        table = folded_table(conv.activation, output, residual)
        assert table, "the scales were chosen to fit"
        return table
    reach = probed_reach(conv.activation, (seen.below / shares).max(), (seen.above / shares).max())
    table = activation_table(conv.activation, reach, replace(output, scale=abs(output.scale)), residual, bits)
    shares[output.scale < 0] /= -conv.activation.slope  # such a channel's negative inputs go through the positive side
    return replace(table, origin=table.origin * shares, step=table.step * shares)


def _by_weight(conv: Conv, by_channel: NDArray[np.float64]) -> NDArray[np.float64]:
    """[group, 1, value in the window]"""
    return by_channel.repeat(conv.weight[0, 0].size).reshape(conv.groups, 1, -1)
