"""Brings an image's samples, of any type, to 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yolith.errors import YolithError
from yolith.vision.letterbox import Pixels

BITS = range(8, 33)


def check_bits(bits: int | None) -> None:
    if bits is not None and bits not in BITS:
        raise YolithError(f"bits must be a whole number from {BITS[0]} to {BITS[-1]}, not {bits!r}")


def to_bytes(samples: NDArray[Any], bits: int | None = None) -> Pixels:
    """Floats run from 0 to 1.

    Integers use `bits` bits, or else their whole type, and zero is mid-grey if they are signed.
    """
    if samples.dtype == np.uint8:
        return samples
    kind, low, high = samples.dtype, samples.min().item(), samples.max().item()
    if kind.kind == "f":
        if not (low >= 0 and high <= 1):
            span = f"floating-point samples ({kind}) from {low:g} to {high:g}"
            raise YolithError(f"{span}; scale them to lie from 0 to 1, or save them as 8-bit integers")
        return np.asarray(np.rint(samples * 255), np.uint8)
    if kind.kind == "i" and low >= 0:
        raise YolithError(
            f"signed samples ({kind}), none below zero, so zero may mean black or grey; save them as unsigned"
        )
    bits = min(bits or BITS[-1], 8 * kind.itemsize)
    if bits_used(samples) > bits:
        raise YolithError(f"its {kind} samples run from {low} to {high}, which is beyond --bits {bits}")
    return np.asarray((samples >> (bits - 8)).astype(np.int16) + 128 * (kind.kind == "i"), np.uint8)


def underfilled(samples: NDArray[Any]) -> int | None:
    """The number of bits that the camera seems to have used, if that is well short of the samples' type."""
    if samples.dtype.kind == "f" or not samples.any():
        return None
    used = max(bits_used(samples), BITS[0])
    used += used % 2  # cameras have an even number of bits
    return used if used < 8 * samples.itemsize else None


def bits_used(samples: NDArray[Any]) -> int:
    return max(int(samples.max()), ~int(samples.min())).bit_length() + int(samples.dtype.kind == "i")
