"""Puts a layer's numbers into the fields of a `QConv`, and refuses by the layer's name what does not fit."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yolith.errors import UnsupportedModel
from yolith.ir import qgraph

# From `total` to `level` is a gain of multiplier / 2 ** (shift + 8).
_GAIN_EXPONENT = 8
_SHIFT_BITS = {8: qgraph.SHIFT_BITS, 16: qgraph.WIDE_SHIFT_BITS}

type Field = NDArray[np.int32]


def least_gain(bits: int) -> float:
    """The smallest gain from `total` to `level` that the multiplier and shift can hold, with room to spare."""
    return float(2.0 ** (qgraph.MULTIPLIER_BITS - _GAIN_EXPONENT - (2 ** _SHIFT_BITS[bits] - 1)))


def drain_fields(
    name: str,
    gain: NDArray[np.float64],
    entries: NDArray[np.float64],
    bits: int,
    fixed: NDArray[np.float64] | None = None,
) -> tuple[Field, Field, Field]:
    """Multiplier, shift and table. The multiplier's top bit is set, so `normal` saturates only where `level` would.

    Where `fixed` is not zero, it is the multiplier instead, and the gain must be that times a power of two.
    """
    fraction, exponent = np.frexp(gain)
    multiplier = np.minimum((fraction * 2**qgraph.MULTIPLIER_BITS).round(), 2**qgraph.MULTIPLIER_BITS - 1)
    shift = qgraph.MULTIPLIER_BITS - _GAIN_EXPONENT - exponent
    if fixed is not None:
        multiplier = np.where(fixed, fixed, multiplier)
        shift = np.where(fixed, np.log2(multiplier / gain).round() - _GAIN_EXPONENT, shift)
    check_field(name, "table base", entries[:, 0], qgraph.TABLE_BASE_BITS, signed=True)
    check_field(name, "table slope", entries[:, 1], qgraph.TABLE_SLOPE_BITS, signed=True)
    check_field(name, "multiplier", multiplier, qgraph.MULTIPLIER_BITS, signed=False)
    check_field(name, "shift", shift, _SHIFT_BITS[bits], signed=False)
    return multiplier.astype(np.int32), shift.astype(np.int32), entries.astype(np.int32)


def check_field(name: str, what: str, values: ArrayLike, bits: int, signed: bool) -> None:
    values = np.asarray(values)
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    outside = values[~((values >= low) & (values <= high))]
    if outside.size:
        raise UnsupportedModel(
            f"{name}: its {what} would be {outside[0]:.0f}, outside {low}..{high}; "
            "its weights are out of all proportion to the output that the calibration images gave"
        )
