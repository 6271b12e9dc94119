"""Shortens the slowest paths of a placed design, before it is routed.

nextpnr's placer looks mostly at the total length of wire, and lets a small control loop stretch across the chip between
two wide buses. Here each wire pulls on its two ends, exponentially harder as its longest path grows. First all cells
drift under those forces together, and take the nearest legal places; then each critical cell moves to its best place.
"""

from collections import deque
from collections.abc import Iterable
from itertools import product

import numpy as np
from scipy import sparse

from scripts.route import tiles
from scripts.route.delays import Floats, Graph
from scripts.route.floorplan import Cells
from scripts.route.tiles import Fabric, Piece, Tile
from yolith.errors import YolithError

GOAL = 0.85  # the share of the period to aim for; the rest is left for the router's detours
SOFTNESS_NS = 0.3  # a path that is this much longer pulls e times as hard
SLACK_TILES = 3  # a drifting wire's pull fades below this length, so that neighbours can move together
CALM_NS = 1.5  # a cell whose paths are this much shorter than another's makes way for it
ROUNDS, DRIFTS, POLISHES = 4, 150, 12
NEAREST_FIRST = sorted(product(range(-127, 128), range(-95, 96)), key=lambda step: abs(step[0]) + abs(step[1]))
NEARBY = np.array(NEAREST_FIRST[:145]).T  # up to eight tiles away


def wire_ns(spans: Floats) -> Floats:
    """nextpnr's estimate for speed 6, from a wire's x and y in tiles."""
    return np.asarray(0.08 * (6 + (np.abs(spans) + np.minimum(np.abs(spans), 5)).sum(axis=0)))


def tighten(cells: Cells, graph: Graph, logic_tiles: list[Tile], period_ns: float) -> float:
    """Moves `cells` to the best placement that it finds, and gives that one's estimated period."""
    placement = _Placement(tiles.pieces(cells), graph, logic_tiles, GOAL * period_ns)
    best = placement.worst
    for step in ([placement.drift] + [placement.polish] * POLISHES) * ROUNDS:
        step()
        if placement.worst < best:
            best = placement.worst
            tiles.record(placement.pieces, cells)
    return best


class _Placement:
    def __init__(self, pieces: list[Piece], graph: Graph, logic_tiles: list[Tile], goal: float) -> None:
        self.pieces, self.graph, self.goal = pieces, graph, goal
        self.fabric = Fabric(logic_tiles, pieces)
        self.number = {piece: i for i, piece in enumerate(pieces)}
        self.places = np.array([(piece.x, piece.y) for piece in pieces], float).T
        members = {cell.name.replace("\\", ""): (i, x, y) for p, i in self.number.items() for cell, x, y, _ in p.cells}
        pins = np.array([members[name] for name in graph.cells]).T
        self.arcs = np.flatnonzero(pins[0, graph.tails] != pins[0, graph.heads])  # the wires, from piece to piece
        tails, heads = pins[:, graph.tails[self.arcs]], pins[:, graph.heads[self.arcs]]
        self.tails, self.heads, self.offsets = tails[0], heads[0], heads[1:] - tails[1:]
        wires = np.arange(len(self.arcs))
        # For each piece and wire: 1 if the wire ends there, and -1 if it starts there.
        self.ends = sparse.csr_array(
            (np.repeat([1.0, -1.0], len(wires)), (np.r_[self.heads, self.tails], np.r_[wires, wires])),
            shape=(len(pieces), len(wires)),
        )
        self._measure(self.places)

    def drift(self) -> None:
        places, touches = self.places.copy(), abs(self.ends)
        free = np.array([not piece.fixed for piece in self.pieces])
        goal = max(self.goal, min(self.worst - 1, self.goal + 0.5))
        for stride in np.geomspace(3, 0.5, DRIFTS):
            force = np.exp((self.through - goal) / SOFTNESS_NS) * (self.through > goal - SOFTNESS_NS)
            pulls = force * self.spans / np.hypot(self.spans, SLACK_TILES)
            places -= stride * free * (self.ends @ pulls.T).T / (touches @ force + 3)
            self._measure(places)
        moved = np.flatnonzero(np.abs(places - self.places).sum(axis=0) >= 3)
        order = [self.pieces[i] for i in sorted(moved, key=lambda i: (self.pieces[i].small, -self.urgency[i]))]
        for piece in order:
            self.fabric.lift(piece)
            piece.x, piece.y = map(round, places[:, self.number[piece]])
        self._settle(order)
        self._measure(self.places)

    def polish(self) -> None:
        # The delay of each wire's longest path, without the wire itself.
        rest = self.through - wire_ns(self.spans) - self.worst
        urgent = np.flatnonzero(self.urgency > max(self.goal, self.worst - 2))
        for i in sorted(urgent, key=lambda i: -self.urgency[i]):
            if (piece := self.pieces[i]).fixed:
                continue
            row = slice(*self.ends.indptr[i : i + 2])
            wires, signs = self.ends.indices[row], self.ends.data[row]
            spans = self.places[:, self.heads[wires]] - self.places[:, self.tails[wires]] + self.offsets[:, wires]
            lengths = rest[wires] + wire_ns(spans[:, None] + NEARBY[:, :, None] * signs)
            costs = np.log(np.exp(lengths / SOFTNESS_NS).sum(axis=1)).round(3)
            better = [NEAREST_FIRST[j] for j in np.argsort(costs, kind="stable") if costs[j] < costs[0]]
            if better:
                self.fabric.lift(piece)
                if (others := self._move(piece, better)) is None:
                    self.fabric.put(piece)
                self._settle(others or [])
        self._measure(self.places)

    def _settle(self, lifted: Iterable[Piece]) -> None:
        waiting = deque(lifted)
        while waiting:
            if (others := self._move(waiting.popleft(), NEAREST_FIRST)) is None:
                raise YolithError("the part is too full for its cells to be moved; `yolith size` finds a smaller core")
            waiting += others

    def _move(self, piece: Piece, steps: Iterable[Tile]) -> list[Piece] | None:
        """Places an unplaced piece at the first of `steps` that it can take, and unplaces any pieces in its way."""
        x, y, slot = piece.x, piece.y, piece.slot
        limit = self.urgency[self.number[piece]] - CALM_NS

        def yields(other: Piece) -> bool:
            return other.small and self.urgency[self.number[other]] < limit

        for (dx, dy), at in ((step, at) for step in steps for at in piece.slots):
            piece.x, piece.y, piece.slot = x + dx, y + dy, at
            if (others := self.fabric.in_the_way(piece, yields)) is not None:
                for other in others:
                    self.fabric.lift(other)
                self.fabric.put(piece)
                self.places[:, self.number[piece]] = piece.x, piece.y
                return others
        piece.x, piece.y, piece.slot = x, y, slot
        return None

    def _measure(self, places: Floats) -> None:
        self.spans = places.take(self.heads, axis=1) - places.take(self.tails, axis=1) + self.offsets
        delays = self.graph.delays.copy()
        delays[self.arcs] = wire_ns(self.spans)
        self.through = self.graph.longest_through(delays)[self.arcs].round(3)
        self.worst = float(self.through.max())
        self.urgency = np.zeros(len(self.pieces))  # the longest path through each piece
        for ends in (self.tails, self.heads):
            np.maximum.at(self.urgency, ends, self.through)
