"""Brings back only the positions of a frame's outputs that can pass the threshold, from a board that can find them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from yolith.hardware import layout
from yolith.hardware.layout import WORD
from yolith.ir.program import Placement
from yolith.ir.qgraph import Integers
from yolith.ir.sieve import Sieve

_NEVER = 127  # no signed byte exceeds it


@runtime_checkable
class Sifter(Protocol):
    """A `Device` that can search its memory. A cell is one word of a map: a plane's channels at one position."""

    def scan(self, regions: Sequence[tuple[int, int, bytes]]) -> list[NDArray[np.bool_]]:
        """For each (address, cells, limits): which of the cells have a signed byte that exceeds its limit."""

    def gather(self, columns: Sequence[tuple[int, int, int]]) -> bytes:
        """For each (address, count, step): that many cells, which lie `step` cells apart."""


def read_sifted(
    device: Sifter, sieves: Sequence[Sieve], maps: Mapping[str, Placement], address_of: Callable[[str], int]
) -> dict[str, Integers]:
    """The maps of every sieve that rules something out."""
    scans = [(sieve, limits) for sieve in sieves if (limits := _limits(sieve, maps[sieve.scores]))]
    regions = [
        (address_of(sieve.scores) + plane * _cells(maps[sieve.scores]) * WORD, _cells(maps[sieve.scores]), each)
        for sieve, limits in scans
        for plane, each in limits.items()
    ]
    hits = iter(device.scan(regions))
    wanted: dict[str, NDArray[np.intp]] = {}
    for sieve, limits in scans:
        wanted |= dict.fromkeys(sieve.maps, np.flatnonzero(np.any([next(hits) for _ in limits], axis=0)))

    planes = {name: layout.planes(maps[name].channels, maps[name].bits) for name in wanted}
    columns = [
        (address_of(name) + position * WORD, planes[name], _cells(maps[name]))
        for name, positions in wanted.items()
        for position in positions.tolist()
    ]
    data, at, outputs = device.gather(columns), 0, {}
    for name, positions in wanted.items():
        placement, size = maps[name], len(positions) * planes[name] * WORD
        kind = np.dtype(f"<i{placement.bits // 8}")
        values = np.full((placement.channels, _cells(placement)), np.iinfo(kind).min, kind)
        found = np.frombuffer(data[at : at + size], kind).reshape(len(positions), planes[name] * WORD // kind.itemsize)
        values[:, positions] = found[:, : placement.channels].T
        outputs[name], at = values.reshape(-1, placement.height, placement.width), at + size
    return outputs


def _cells(placement: Placement) -> int:
    return placement.height * placement.width


def _limits(sieve: Sieve, placement: Placement) -> dict[int, bytes]:
    """The limits of each plane that has a score, or none if any value may pass. A 16-bit one goes by its high byte."""
    size = placement.bits // 8
    limits = np.full(layout.planes(placement.channels, placement.bits) * WORD, _NEVER)
    for channel, floor in sieve.floors.items():
        limits[size * channel + size - 1] = min(floor >> placement.bits - 8, _NEVER) - 1
    if limits.min() < -128:
        return {}
    by_plane = limits.astype(np.int8).reshape(-1, WORD)
    return {plane: each.tobytes() for plane, each in enumerate(by_plane) if each.min() < _NEVER}
