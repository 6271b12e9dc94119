"""Builds a layer's activation table, and says which real value each step of its input, `level`, stands for."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from yolith.ir.graph import Activation
from yolith.ir.qgraph import OUTPUT_SHIFT, TABLE_BASE_BITS, TABLE_ENTRIES, Map
from yolith.reference.floating import activate

SEGMENT = 256  # steps of `level` to an entry
FULL_LEVEL = 2**15
KNOTS = np.linspace(-1, 1, TABLE_ENTRIES + 1)  # where the entries start and the last ends, as shares of `FULL_LEVEL`
HEADROOM = 4  # the table reaches at most this many times as far as calibration did
FLAT = 0.02  # output steps within which the activation counts as settled
_BENDS = {"relu6": 6.0, "hardswish": 3.0, "hardsigmoid": 3.0}  # where each has a corner, besides any at zero
_CURVES = ("silu", "mish", "sigmoid")
_FLAT_ABOVE = ("sigmoid", "relu6", "hardsigmoid")
_FLAT_BELOW = (*_FLAT_ABOVE, "silu", "mish", "relu", "hardswish")
SETTLED = 16.0  # this far out on such a side, the function is within two millionths of its limit
_PROBED = 2.0**14  # if the probes went further out than this, even the nearest to zero would miss the function's bend
_PROBES = np.geomspace(2.0**-20, 1, 1024)

PROPORTIONAL = ("linear", "relu", "leaky")  # scaling the input scales the output, so one table serves every scale
# A segment's error where SiLU bends depends on its width over the root of the scale.
_HARMLESS = {8: 1.0, 16: 8.0}  # by bits: at this ratio it errs by 1/24 of an 8-bit step, or under 3 16-bit steps
STEEPEST = 80  # steps of the output to a segment, which leaves the slope's field room for the steepest activation


@dataclass(frozen=True, eq=False)
class Table:
    """`level` stands for `origin + level * step`, before the activation. Both are by output channel."""

    entries: NDArray[np.float64]  # whole numbers: [TABLE_ENTRIES, 2], base and slope
    origin: NDArray[np.float64]
    step: NDArray[np.float64]
    residual_multiplier: int = 0
    limits: NDArray[np.int32] | None = None  # as in `QConv`
    multipliers: NDArray[np.float64] | None = None  # by channel: the multiplier that it must have, or 0 for any

    def saturated(self, levels: NDArray[np.float64]) -> NDArray[np.float64]:
        """`levels`, as [..., channel], held to each channel's part of the table."""
        if self.limits is not None and self.multipliers is not None:
            (side, knot), end = self.limits.T, np.where(self.multipliers, self.multipliers, FULL_LEVEL)
            levels = side * (side * levels).clip(side * knot * SEGMENT, end)
        return levels.clip(-FULL_LEVEL, FULL_LEVEL - 1)


def moving_reach(activation: Activation, below: float, above: float, settled: float = SETTLED) -> float:
    """How far from zero the input matters. A channel that training has switched off can lie thousands further out."""
    return max(
        min(below, settled) if activation.kind in _FLAT_BELOW else below,
        min(above, settled) if activation.kind in _FLAT_ABOVE else above,
    )


def probed_reach(activation: Activation, below: float, above: float) -> float:
    """The `reach` for `activation_table`, from how far calibration saw the input go on each side of zero."""
    return moving_reach(activation, below, above, _PROBED)


def identity_table(output: Map, bits: int = 8, rectify: bool = False) -> Table:
    """The same entries whatever the output's scale. To `rectify`, its zero point must be zero."""
    steps = 2**bits // TABLE_ENTRIES  # of the output, to an entry
    knots = (np.arange(TABLE_ENTRIES + 1, dtype=np.float64) - TABLE_ENTRIES // 2) * steps
    levels = knots.clip(0) if rectify else knots
    return Table(entries(levels, bits), -output.zero_point * output.scale, output.scale * steps / SEGMENT)


def sum_table(output: Map, residual: Map) -> Table:
    """For a linear layer of 8 bits with a residual. The zero points go into the bias, so they may be by channel."""
    multiplier = round(residual.scale[0] / output.scale[0] * 2 ** OUTPUT_SHIFT[8])
    ratio = multiplier / 2 ** OUTPUT_SHIFT[8]
    reach = 130 * (1 + ratio)  # beyond which the output saturates whatever the residual is
    origin = (residual.zero_point * ratio - output.zero_point) * output.scale
    return Table(entries(reach * KNOTS), origin, output.scale * reach / FULL_LEVEL, multiplier)


@dataclass(frozen=True)
class Curve:
    """An activation in steps of the output, with the zero points of the output and the residual."""

    activation: Activation
    scale: float
    offset: float
    multiplier: int
    limit: float  # beyond which the output saturates whatever the residual is

    @staticmethod
    def of(activation: Activation, output: Map, residual: Map | None, bits: int, channel: int = 0) -> "Curve":
        half, one, offset, multiplier = 2 ** (bits - 1), 2 ** OUTPUT_SHIFT[bits], output.zero_point[0], 0
        if residual is not None:
            multiplier = round(residual.scale[0] / output.scale[0] * one)
            offset -= residual.zero_point[0] * multiplier / one
        return Curve(activation, output.scale[channel], offset, multiplier, half + 1 + half * multiplier / one)

    def at(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(activate(self.activation, torch.tensor(inputs)).numpy() / self.scale + self.offset)

    def end(self, furthest: float) -> float:
        """How far towards that input the output can still change: short of saturation, and before it settles."""
        probes = furthest * _PROBES
        levels = self.at(probes).clip(-self.limit, self.limit)
        (moving,) = np.nonzero(abs(levels - levels[-1]) > FLAT)
        return float(probes[moving[-1] + 1]) if len(moving) else 0.0

    def aligned(self, width: float) -> float:
        """The next width of a segment that puts a knot on the bend."""
        bend = _BENDS.get(self.activation.kind, 0.0)
        return float(bend / np.floor(bend / width)) if bend > width > 0 else width

    def chords(self, knots: NDArray[np.float64]) -> NDArray[np.float64]:
        """Chords all err to one side of a curve, so their ends are moved to the other."""
        levels = self.at(knots)
        if self.activation.kind in _CURVES:
            levels[1:-1] -= np.diff(levels, 2) / 12
        return levels


def activation_table(activation: Activation, reach: float, output: Map, residual: Map | None, bits: int = 8) -> Table:
    """For the first channel's scale. `reach` is the largest magnitude that calibration saw before the activation."""
    curve = Curve.of(activation, output, residual, bits)
    furthest = HEADROOM * max(reach, 128 * curve.scale if bits == 8 else 2**15 * curve.scale / HEADROOM)
    low, high = curve.end(-furthest), curve.end(furthest)
    # Where the function has not settled or saturated by then, the table follows it further if that costs no precision.
    further = SETTLED + (curve.limit + abs(curve.offset)) * curve.scale
    lowest, highest = min(low, curve.end(-further)), max(high, curve.end(further))
    steepest = STEEPEST * 2 ** (OUTPUT_SHIFT[8] - OUTPUT_SHIFT[bits])
    if highest - lowest <= (TABLE_ENTRIES - 2) * min(_HARMLESS[bits] * curve.scale**0.5, steepest * curve.scale):
        low, high = lowest, highest
    width = curve.aligned(max(high - low, curve.scale) / (TABLE_ENTRIES - 2))
    knots = (np.floor(low / width) + np.arange(TABLE_ENTRIES + 1)) * width  # one lies on zero, where ReLUs bend
    origin, step = (np.full(output.channels, value) for value in (knots[TABLE_ENTRIES // 2], width / SEGMENT))
    return Table(entries(curve.chords(knots) if bits == 16 else curve.at(knots), bits), origin, step, curve.multiplier)


def entries(levels: NDArray[np.float64], bits: int = 8) -> NDArray[np.float64]:
    """From the output at each knot. One beyond `base`'s range saturates whatever the residual is, so it is clipped."""
    limit = 2 ** (TABLE_BASE_BITS - 1) - 1
    bases = ((levels + 0.5) * 2 ** OUTPUT_SHIFT[bits] / SEGMENT).round().clip(-limit, limit)
    return np.stack([bases[:-1], np.diff(bases)], axis=1)


SYMMETRIC = entries((128 * KNOTS).clip(-127))  # the identity, for a map that serves as weights and so cannot hold -128
