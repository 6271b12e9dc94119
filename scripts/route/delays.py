"""The timing graph of a placed design, from the SDF file that nextpnr writes. All times are in ns."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]

NEVER = -1000.0


@dataclass(frozen=True)
class Graph:
    cells: list[str]  # the cell that each pin belongs to
    tails: Indices  # the pin at which each arc starts; an arc runs through a cell or along a wire
    heads: Indices
    delays: Floats
    launches: Floats  # each pin's delay from the clock, or NEVER
    setups: Floats

    @cached_property
    def _stages(self) -> list[Indices]:
        """The arcs, grouped so that each comes after all that lead to it."""
        depth = np.zeros(len(self.cells), np.intp)
        while (late := depth[self.heads] <= depth[self.tails]).any():
            np.maximum.at(depth, self.heads[late], depth[self.tails[late]] + 1)
        return [np.flatnonzero(depth[self.tails] == level) for level in range(depth.max())]

    def longest_through(self, delays: Floats) -> Floats:
        """For each arc, the longest path from register to register that takes it."""
        before, after = self.launches.copy(), self.setups.copy()
        for arcs in self._stages:
            np.maximum.at(before, self.heads[arcs], before[self.tails[arcs]] + delays[arcs])
        for arcs in reversed(self._stages):
            np.maximum.at(after, self.tails[arcs], after[self.heads[arcs]] + delays[arcs])
        return before[self.tails] + delays + after[self.heads]


def read(sdf: str) -> Graph:
    """Cells are named without their backslashes."""
    pins: dict[str, int] = {}
    arcs, launches, setups = [], {}, {}

    def pin(name: str) -> int:
        return pins.setdefault(name, len(pins))

    def slowest(triple: str) -> float:
        return float(triple.strip("()").split(":")[-1]) / 1000

    cell = ""
    for line in sdf.replace("\\", "").splitlines():
        match line.split():
            case ["(INSTANCE", name]:
                cell = name[:-1]
            case ["(INTERCONNECT", tail, head, delay, *_]:
                arcs.append((pin(tail), pin(head), slowest(delay)))
            case ["(IOPATH", tail, head, delay, *_] if re.fullmatch(r"CLK\w?|WCK", tail):
                launches[pin(f"{cell}/{head}")] = slowest(delay)
            case ["(IOPATH", tail, head, delay, *_]:
                arcs.append((pin(f"{cell}/{tail}"), pin(f"{cell}/{head}"), slowest(delay)))
            case ["(SETUPHOLD", _, port, _, _, delay, *_]:
                setups[pin(f"{cell}/{port[:-1]}")] = slowest(delay)
    tails, heads, delays = map(np.array, zip(*arcs, strict=True))
    starts, ends = (np.array([times.get(i, NEVER) for i in pins.values()]) for times in (launches, setups))
    return Graph([name.rpartition("/")[0] for name in pins], tails, heads, delays, starts, ends)
