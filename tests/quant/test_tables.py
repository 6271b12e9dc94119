"""Each activation's table, at every value of `level`, against the function written out afresh."""

from dataclasses import replace

import numpy as np
import pytest

from yolith.ir.graph import Activation
from yolith.ir.qgraph import Map
from yolith.quant.folding import FOLDED, folded_table
from yolith.quant.tables import activation_table, identity_table

FUNCTIONS = {
    Activation("linear"): lambda x: x,
    Activation("silu"): lambda x: x * (1 + np.tanh(x / 2)) / 2,
    Activation("mish"): lambda x: x * np.tanh(np.logaddexp(0, x)),
    Activation("relu"): lambda x: np.maximum(x, 0),
    Activation("relu6"): lambda x: np.clip(x, 0, 6),
    Activation("hardswish"): lambda x: x * np.clip(x + 3, 0, 6) / 6,
    Activation("sigmoid"): lambda x: (1 + np.tanh(x / 2)) / 2,
    **{
        Activation("leaky", slope): lambda x, slope=slope: np.where(x < 0, slope * x, x)
        for slope in (0.0, 0.001, 0.01, 0.1, 0.23, 1.5, -0.2)
    },
}


def spanning(values):
    low, high = min(values.min(), 0), max(values.max(), 0)
    scale = (high - low) / 255
    return Map(1, 1, 1, np.array([scale]), np.array([round(-128 - low / scale)], float))


def through(table, inputs, residual=0):
    """The output before it is cut to 8 bits, in steps, without the half that rounds it."""
    level = ((inputs - table.origin[0]) / table.step[0]).round().clip(-(2**15), 2**15 - 1).astype(int)
    if table.limits is not None:
        side, knot = table.limits[0]
        level = (np.maximum if side > 0 else np.minimum)(level, 256 * knot)
        level = level.clip(-(most := int(table.multipliers[0]) or 2**15), most)
    base, slope = table.entries.astype(int)[(level >> 8) + 128].T
    return (((base << 8) + slope * (level & 255) + residual * table.residual_multiplier) / 2**16 - 0.5).clip(-128, 127)


def exact(output, values):
    return (values / output.scale[0] + output.zero_point[0]).clip(-128, 127)


@pytest.mark.parametrize("reach", [0.5, 5, 80])
@pytest.mark.parametrize("activation", FUNCTIONS, ids=str)
def test_table_follows_its_function_well_beyond_the_calibrated_range(activation, reach):
    function = FUNCTIONS[activation]
    output = spanning(function(np.linspace(-reach, reach, 1001)))
    inputs = np.linspace(-4 * reach, 4 * reach, 400_001)
    error = through(activation_table(activation, reach, output, None), inputs) - exact(output, function(inputs))
    assert abs(error).max() < 0.1


@pytest.mark.parametrize("reach", [0.5, 5, 20])
@pytest.mark.parametrize("activation", FUNCTIONS, ids=str)
def test_16_bit_table_has_its_bends_on_knots(activation, reach):
    function = FUNCTIONS[activation]
    scale = 2 * abs(function(np.linspace(-reach, reach, 1001))).max() / 32767
    table = activation_table(activation, reach, Map(1, 1, 1, np.array([scale]), np.zeros(1)), None, 16)
    level = np.arange(-(2**15), 2**15)
    base, slope = table.entries.astype(int)[(level >> 8) + 128].T
    outputs = (((base << 8) + slope * (level & 255)) >> 11).clip(-32768, 32767)
    expected = (function(table.origin[0] + level * table.step[0]) / scale).clip(-32768, 32767)
    assert abs(outputs - expected).max() < (0.6 if activation.kind in ("linear", "relu", "relu6", "leaky") else 4)


@pytest.mark.parametrize("ratio", [0.01, 0.7, 4])
@pytest.mark.parametrize("activation", [Activation("silu"), Activation("linear"), Activation("leaky", 0.01)], ids=str)
def test_residual_is_added_before_the_one_rounding(activation, ratio):
    output = Map(1, 1, 1, np.array([0.04]), np.array([-70.0]))
    residual = Map(1, 1, 1, output.scale * ratio, np.array([-101.0]))
    table = activation_table(activation, 10, output, residual)
    inputs = np.linspace(-40, 40, 20_001)
    for value in (-128, -101, 0, 127):
        expected = exact(output, FUNCTIONS[activation](inputs) + (value + 101) * residual.scale[0])
        assert abs(through(table, inputs, value) - expected).max() < 0.15


def test_identity_table_takes_a_fractional_zero_point():
    output = Map(1, 1, 1, np.array([0.055]), np.array([17.71]))
    inputs = np.linspace(-20, 20, 20_001)
    assert abs(through(identity_table(output), inputs) - exact(output, inputs)).max() < 0.01


def with_scales(scales, zero_point):
    return Map(len(scales), 1, 1, np.array(scales), np.full(len(scales), float(zero_point)))


def channel_of(table, channel):
    return replace(
        table,
        origin=table.origin[channel:],
        step=table.step[channel:],
        limits=table.limits[channel:],
        multipliers=table.multipliers[channel:],
    )


@pytest.mark.parametrize("ratio", [None, 0.8])
@pytest.mark.parametrize(
    "scales", [(0.03, 0.012), (0.02, 0.3), (0.005, 0.01), (0.1, 0.01, 0.03), (0.01, 0.02, 0.04, 0.08)]
)
@pytest.mark.parametrize("kind", FOLDED)
def test_folded_table_gives_each_channel_its_own_scale_for_any_input(kind, scales, ratio):
    output = with_scales(scales, -90)
    residual = ratio and with_scales(output.scale * ratio, -101)
    table = folded_table(Activation(kind), output, residual)
    for channel, scale in enumerate(scales):
        inputs = np.append(np.linspace(-100, 4000 * scale, 100_001), [-1e6, 1e6])
        for value in (-128, 127) if ratio else (0,):
            added = (value + 101) * ratio if ratio else 0
            expected = (FUNCTIONS[Activation(kind)](inputs) / scale - 90 + added).clip(-128, 127)
            assert abs(through(channel_of(table, channel), inputs, value) - expected).max() < 0.75


def test_table_is_not_folded_where_its_slopes_would_not_fit():
    assert folded_table(Activation("silu"), with_scales((0.0003, 0.0001), -90), None) is None
