"""Reads a Darknet .weights file: a header, then each convolution's numbers with nothing to mark where they end."""

import math
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yolith.errors import YolithError

_VERSION = struct.Struct("<3i")  # major, minor, revision
_FORK_REVISION = 5  # AlexeyAB's fork and its successors write this one, and the original Darknet writes 0


class Stored(NamedTuple):
    """The numbers of one convolution."""

    weight: NDArray[np.float32]
    bias: NDArray[np.float32]
    norm: tuple[NDArray[np.float64], ...]  # the scale, bias, mean and deviation of its batch norm, if it has one


class Filters(NamedTuple):
    """What the file holds for one convolution."""

    shape: tuple[int, int, int, int]
    batch_norm: bool

    @property
    def vectors(self) -> int:
        """How many vectors come before the weights: the biases, and then batch norm's scales, means and variances."""
        return 4 if self.batch_norm else 1

    @property
    def numbers(self) -> int:
        return self.vectors * self.shape[0] + math.prod(self.shape)


class Weights(NamedTuple):
    convolutions: dict[str, Stored]
    forked: bool  # AlexeyAB's fork wrote them


def read(path: Path, filters: Mapping[str, Filters]) -> Weights:
    with path.open("rb") as file:
        major, minor, revision = _VERSION.unpack(file.read(_VERSION.size).ljust(_VERSION.size, b"\0"))
        # The count of images that training has seen grew to 64 bits in version 0.2.
        header = _VERSION.size + (8 if major * 10 + minor >= 2 and max(major, minor) < 1000 else 4)
        found, expected = path.stat().st_size, header + 4 * sum(each.numbers for each in filters.values())
        if found != expected:
            raise YolithError(
                f"holds {found:,} bytes, and its cfg calls for {expected:,}; it is truncated, or of another network"
            )
        file.seek(header)
        forked = revision == _FORK_REVISION
        numbers = {name: np.fromfile(file, "<f4", each.numbers) for name, each in filters.items()}
    return Weights({name: _split(name, numbers[name], each, forked) for name, each in filters.items()}, forked)


def _split(name: str, numbers: NDArray[np.float32], filters: Filters, forked: bool) -> Stored:
    start = filters.vectors * filters.shape[0]
    vectors, weight = numbers[:start].reshape(filters.vectors, -1), numbers[start:].reshape(filters.shape)
    if not np.isfinite(numbers).all() or (vectors[3:] < 0).any():
        raise YolithError(f"{name} holds NaN, infinity or a negative variance; did its training diverge?")
    if not filters.batch_norm:
        return Stored(weight, vectors[0], ())
    bias, scale, mean, variance = vectors.astype(np.float64)
    # The two differ tenfold for a channel whose variance has all but died, at 1e-7.
    deviation = np.sqrt(variance + 1e-5) if forked else np.sqrt(variance) + 1e-6
    return Stored(weight, np.zeros(len(weight), np.float32), (scale, bias, mean, deviation))
