"""Expected values for the benches of single blocks.

Each function builds a layer that computes what the block should, and runs it in the integer reference.
"""

from dataclasses import replace
from math import isqrt

import numpy as np
import torch

from yolith.ir.graph import Padding
from yolith.ir.qgraph import OUTPUT_SHIFT, TABLE_ENTRIES, Integers, QConv, QMaxPool, Source
from yolith.reference import integer

SOURCES = (Source("in"),)
_UNIT = 1 << OUTPUT_SHIFT[16]
_SHOWS_LEVEL = np.stack([(np.arange(TABLE_ENTRIES) - 128) * _UNIT, np.full(TABLE_ENTRIES, _UNIT)], 1)


def _per_channel(channels: int) -> QConv:
    """A depthwise layer whose 16-bit output is its input."""
    ones = np.ones(channels, np.int32)
    weight = ones.reshape(-1, 1, 1, 1)
    return QConv("out", SOURCES, weight, True, 1, Padding(), 0, 0 * ones, ones << 16, 8 * ones, _SHOWS_LEVEL, "out")


def dot_products(activations: Integers, weights: Integers) -> Integers:
    """The dot products along the last axis. The other axes are broadcast."""
    activations, weights = np.broadcast_arrays(activations, weights)
    *shape, terms = activations.shape
    filters = weights.reshape(-1, 1, 1, terms)
    layer = replace(_per_channel(len(filters)), weight=filters)
    return integer.accumulate(layer, torch.tensor(activations.reshape(-1, 1, terms)), 16).numpy().reshape(shape)


def levels(sums: Integers, scales: Integers) -> Integers:
    """The activation's input for each sum. `scales` is [sum, (bias, multiplier, shift, side, knot)]."""
    return outputs(sums[:, None], scales, _SHOWS_LEVEL, np.zeros((len(sums), 1), int), 0, 16)[:, 0]


def activations(level: Integers, table: Integers, residual: Integers, multiplier: int, bits: int) -> Integers:
    layer = _per_channel(1)
    unchanged = np.column_stack([layer.bias, layer.multiplier, layer.shift, [0], [0]])
    return outputs(level[None], unchanged, table, residual[None], multiplier, bits)[0]


def outputs(
    sums: Integers, scales: Integers, table: Integers, residual: Integers, residual_multiplier: int, bits: int
) -> Integers:
    """A layer's values from its finished sums, [channel, pixel]."""
    bias, multiplier, shift = scales.T[:3]
    layer = replace(_per_channel(len(sums)), bias=bias, multiplier=multiplier, shift=shift, table=table)
    layer = replace(layer, residual="residual", residual_multiplier=residual_multiplier, limits=scales[:, 3:])
    return integer.run_layer(layer, {"in": sums[:, None], "residual": residual[:, None]}, bits)[:, 0]


def pooled(values: Integers, kernel: int) -> Integers:
    """The maximum of each kernel x kernel block of [channel, row, column]."""
    return integer.run_layer(QMaxPool("out", SOURCES, kernel, kernel, Padding(), "out"), {"in": values}, 16)


def maxima(values: Integers) -> Integers:
    """The maxima along the first axis. Its values are repeated to fill a square, which is then max-pooled."""
    side = isqrt(len(values) - 1) + 1
    squares = values[np.arange(side * side) % len(values)].reshape(side, side, -1).transpose(2, 0, 1)
    return pooled(squares, side).reshape(values.shape[1:])
