"""The reference against `yolith.ir.qgraph`'s formula, worked one value at a time in Python's own integers."""

from dataclasses import replace

import numpy as np
import pytest

from yolith.ir.graph import Padding
from yolith.ir.qgraph import QConv, QMaxPool, QReorg, Source
from yolith.reference.integer import run_layer


def saturate(value, bits):
    return max(-(1 << bits - 1), min(value, (1 << bits - 1) - 1))


def at(maps, source, channel, row, column, outside):
    values = maps[source.map]
    row, column = (row >> 1, column >> 1) if source.upsample else (row, column)
    inside = 0 <= row < values.shape[1] and 0 <= column < values.shape[2]
    return int(values[channel, row, column]) if inside else outside


def formula(layer, maps, out, row, column, bits=8):
    channels = [(source, channel) for source in layer.sources for channel in range(len(maps[source.map]))]
    top, left = row * layer.stride - layer.padding.top, column * layer.stride - layer.padding.left
    total = int(layer.bias[out])
    for (index, y, x), weight in np.ndenumerate(layer.weight[out]):
        total += int(weight) * at(
            maps, *channels[out if layer.depthwise else index], top + y, left + x, layer.pad_value
        )
    normal = saturate((total << 16) >> int(layer.shift[out]), 25)
    level = saturate((normal * int(layer.multiplier[out]) + 2**23) >> 24, 16)
    side, knot = (0, 0) if layer.limits is None else layer.limits[out].tolist()
    level = {0: level, 1: max(level, 256 * knot), -1: min(level, 256 * knot)}[side]
    base, slope = layer.table[(level >> 8) + 128].tolist()
    residual = int(maps[layer.residual][out, row, column]) if layer.residual else 0
    blend = (base << 8) + slope * (level & 255) + residual * layer.residual_multiplier
    return saturate(blend >> {8: 16, 16: 11}[bits], bits)


def random_layer(random, sources, shape, **fields):
    out = shape[0]
    layer = QConv(
        name="layer",
        sources=sources,
        weight=random.integers(-127, 128, shape, np.int8),
        depthwise=False,
        stride=1,
        padding=Padding(),
        pad_value=int(random.integers(-128, 128)),
        bias=random.integers(-30_000, 30_000, out, np.int32),
        multiplier=random.integers(0, 2**17, out, np.int32),
        shift=np.linspace(4, 14, out).astype(np.int32),
        table=random.integers(-(2**15), 2**15, (256, 2), np.int32),
        float_node="layer",
    )
    return replace(layer, **fields)


@pytest.mark.parametrize(
    ("sources", "shape", "fields", "expected_shape"),
    [
        ((Source("a"),), (5, 3, 3, 3), {"padding": Padding(1, 1, 1, 1)}, (5, 6, 8)),
        ((Source("a"),), (4, 3, 1, 1), {"limits": np.int32([[1, -20], [-1, 3], [0, 9], [1, 127]])}, (4, 6, 8)),
        ((Source("a"),), (4, 3, 2, 3), {"padding": Padding(0, 2, 1, 0), "stride": 2}, (4, 3, 4)),
        ((Source("b", True), Source("a")), (6, 5, 3, 3), {"padding": Padding(1, 1, 1, 1)}, (6, 6, 8)),
        ((Source("a"),), (3, 1, 3, 3), {"depthwise": True}, (3, 4, 6)),
        ((Source("b", True),), (3, 2, 1, 1), {"residual": "a", "residual_multiplier": 41_234}, (3, 6, 8)),
        ((Source("a"),), (32, 3, 1, 1), {"shift": np.arange(32, dtype=np.int32)}, (32, 6, 8)),
    ],
)
def test_convolution_follows_the_formula(sources, shape, fields, expected_shape):
    random = np.random.default_rng(0)
    maps = {"a": random.integers(-128, 128, (3, 6, 8), np.int8), "b": random.integers(-128, 128, (2, 3, 4), np.int8)}
    layer = random_layer(random, sources, shape, **fields)
    expected = np.reshape([formula(layer, maps, *place) for place in np.ndindex(expected_shape)], expected_shape)
    assert len(np.unique(expected)) > 20
    np.testing.assert_array_equal(run_layer(layer, maps), expected)


@pytest.mark.parametrize("source", ["a", "image"])
@pytest.mark.parametrize("weight_type", [np.int8, np.int16])
def test_16_bit_convolution_follows_the_formula(source, weight_type):
    random = np.random.default_rng(0)
    maps = {
        "a": random.integers(-(2**15), 2**15, (3, 6, 8), np.int16),
        "image": random.integers(-128, 128, (3, 6, 8), np.int8),
        "other": random.integers(-(2**15), 2**15, (16, 6, 8), np.int16),
    }
    largest_weight, largest_input = np.iinfo(weight_type).max, np.iinfo(maps[source].dtype).max
    layer = random_layer(
        random,
        (Source(source),),
        (16, 3, 3, 3),
        weight=random.integers(-largest_weight, largest_weight, (16, 3, 3, 3), weight_type),
        padding=Padding(1, 1, 1, 1),
        pad_value=-largest_input,
        bias=random.integers(-16, 16, 16) * largest_weight * largest_input,
        shift=np.linspace(np.log2(largest_weight * largest_input) - 6, 40, 16).astype(np.int32),
        table=random.integers([-(2**18), -(2**15)], [2**18, 2**15], (256, 2), np.int32),
        residual="other",
        residual_multiplier=1234,
    )
    expected = np.reshape([formula(layer, maps, *place, bits=16) for place in np.ndindex(16, 6, 8)], (16, 6, 8))
    assert {-(2**15), 2**15 - 1} < set(expected.flat)
    output = run_layer(layer, maps, 16)
    assert output.dtype == np.int16
    np.testing.assert_array_equal(output, expected)


def test_reorg_is_not_space_to_depth():
    maps = {"a": np.arange(32, dtype=np.int16).reshape(4, 2, 4)}
    output = run_layer(QReorg("reorg", (Source("a"),), 2, "reorg"), maps, 16)
    assert output.shape == (16, 1, 2)
    first_phase = np.array([0, 2, 4, 6, 16, 18, 20, 22])
    np.testing.assert_array_equal(output.ravel(), np.concatenate([first_phase + offset for offset in (0, 1, 8, 9)]))


@pytest.mark.parametrize("channels", [100, 160, 1024])
def test_lowest_bit_of_a_large_total_counts(channels):
    """Totals on both sides of 2**24, less a bias that leaves just their last few bits, through an identity table."""
    random = np.random.default_rng(1)
    weight = random.integers(120, 128, (1, channels, 3, 3), np.int8)
    values = random.integers(-128, -120, (channels, 3, 3), np.int8)
    total = int((weight[0].astype(np.int64) * values).sum())
    identity = np.stack([np.arange(-128, 128) * 256, np.full(256, 256)], axis=1).astype(np.int32)
    layer = random_layer(
        random,
        (Source("a"),),
        (4, channels, 3, 3),
        weight=weight.repeat(4, axis=0),
        bias=np.arange(4, dtype=np.int32) - total,
        multiplier=np.full(4, 2**16, np.int32),
        shift=np.zeros(4, np.int32),
        table=identity,
    )
    assert run_layer(layer, {"a": values}).ravel().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("bits", "total_bits"), [(8, 32), (16, 40)])
def test_total_beyond_its_bits_is_reported(bits, total_bits):
    fields = {"weight": np.ones((1, 1, 1, 1), np.int8), "bias": np.array([2 ** (total_bits - 1) - 1])}
    layer = random_layer(np.random.default_rng(0), (Source("a"),), (1, 1, 1, 1), **fields)
    with pytest.raises(OverflowError, match=f"layer.* {total_bits} bits"):
        run_layer(layer, {"a": np.ones((1, 1, 1), f"int{bits}")}, bits)


@pytest.mark.parametrize(
    ("kernel", "stride", "padding", "shape"),
    [(5, 1, Padding(2, 2, 2, 2), (5, 7)), (2, 1, Padding(0, 0, 1, 1), (5, 7)), (2, 2, Padding(0, 0, 1, 1), (3, 4))],
)
@pytest.mark.parametrize("bits", [8, 16])
def test_padding_never_wins_a_pool_of_negative_values(kernel, stride, padding, shape, bits):
    maps = {"a": np.random.default_rng(0).integers(-(2 ** (bits - 1)), -1, (1, 5, 7), f"int{bits}")}
    layer = QMaxPool("pool", (Source("a"),), kernel, stride, padding, "pool")
    output = run_layer(layer, maps, bits)
    assert output.shape == (1, *shape)
    for (_, row, column), value in np.ndenumerate(output):
        top, left = row * stride - padding.top, column * stride - padding.left
        assert value == maps["a"][0, max(top, 0) : top + kernel, max(left, 0) : left + kernel].max()


@pytest.mark.parametrize("depthwise", [False, True])
def test_map_serves_as_weights(depthwise):
    random = np.random.default_rng(0)
    maps = {
        "a": random.integers(-128, 128, (40, 2, 3), np.int8),
        "weights": random.integers(-127, 128, (40, 2, 8) if depthwise else (40, 3, 7), np.int8),
    }
    pixels = maps["weights"][0].size
    dense = np.zeros((40 if depthwise else pixels, 40, 1, 1), np.int8)
    for out, source, _, _ in np.ndindex(dense.shape):
        if not depthwise or out // 16 == source // 16:
            dense[out, source] = maps["weights"][source].flat[out % pixels]
    plain = random_layer(random, (Source("a"),), dense.shape, weight=dense)
    zeros = np.zeros_like(dense[:, :1] if depthwise else dense)
    layer = replace(plain, weight=zeros, depthwise=depthwise, weight_map="weights")
    for place, value in np.ndenumerate(run_layer(layer, maps)):
        assert value == formula(plain, maps, *place)
    maps["weights"][5, 1, 2] = -128
    with pytest.raises(OverflowError, match="hold -128"):
        run_layer(layer, maps)
