"""A placed ECP5 design's logic tiles, and the rules by which cells may share one.

A tile has four slices, each of two LUTs and two flip-flops. Cells that a dedicated wire joins move as one piece.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from scripts.route.floorplan import Cells

LUT, FLIP_FLOP = "TRELLIS_COMB", "TRELLIS_FF"
DEDICATED = {LUT: r"FCI|F1|FX[AB]|WA?D\d?", FLIP_FLOP: "DI"}  # inputs that no general wire reaches
SLOTS = 8  # a tile has so many LUTs, and so many flip-flops

type Tile = tuple[int, int]


class Cell(NamedTuple):
    name: str
    kind: str
    takes_m: bool  # it uses M, the input that a LUT's multiplexer and its flip-flop share
    controlled: bool  # it has an enable or a reset
    of_slice: Any  # the settings that both cells of its kind in a slice must share
    of_tile: Any  # the settings that all cells of its kind in a tile must share


@dataclass(eq=False)
class Piece:
    cells: list[tuple[Cell, int, int, int]]  # each with its x, y and slot, counted from the piece's
    x: int
    y: int
    slot: int
    fixed: bool

    @cached_property
    def small(self) -> bool:
        return not self.fixed and all(x == y == 0 and slot < 2 for _, x, y, slot in self.cells) and not self._carries

    @cached_property
    def plain(self) -> bool:
        """Whether the piece is small and has no enable or reset, so that it fits almost anywhere."""
        return self.small and not any(cell.controlled for cell, *_ in self.cells)

    @property
    def slots(self) -> range:
        """The slots at which the piece may start."""
        if not self.small:
            return range(self.slot, self.slot + 1)
        return range(0, SLOTS, 2 if any(slot for *_, slot in self.cells) else 1)

    @property
    def _carries(self) -> bool:
        return any(cell.of_slice == "CCU2" for cell, *_ in self.cells)

    def spread(self) -> Iterator[tuple[Cell, Tile, int]]:
        return ((cell, (self.x + x, self.y + y), self.slot + slot) for cell, x, y, slot in self.cells)


def pieces(cells: Cells) -> list[Piece]:
    """RAMs, multipliers and pins are fixed."""
    drivers = {
        bit: name
        for name, cell in cells.items()
        for port, bits in cell["connections"].items()
        if cell["port_directions"][port] == "output"
        for bit in bits
    }
    joined = DisjointSet(cells)
    for name, cell in cells.items():
        for port, bits in cell["connections"].items():
            if bits and bits[0] in drivers and re.fullmatch(DEDICATED.get(cell["type"], ""), port):
                joined.merge(name, drivers[bits[0]])
    members = defaultdict(list)
    for name, cell in cells.items():
        members[joined[name]].append((_cell(name, cell), *_place(cell["attributes"]["NEXTPNR_BEL"])))
    found = []
    for group in members.values():
        x0, y0, slot0 = min(each[1:] for each in group)
        fixed = any(cell.kind not in DEDICATED or cell.of_slice in ("DPRAM", "RAMW_BLOCK") for cell, *_ in group)
        found.append(Piece([(cell, x - x0, y - y0, slot - slot0) for cell, x, y, slot in group], x0, y0, slot0, fixed))
    return found


def record(moved: Iterable[Piece], cells: Cells) -> None:
    for piece in moved:
        for cell, (x, y), slot in () if piece.fixed else piece.spread():
            site = f"SLICE{'ABCD'[slot // 2]}.{'K' if cell.kind == LUT else 'FF'}{slot % 2}"
            cells[cell.name]["attributes"]["NEXTPNR_BEL"] = f"X{x}/Y{y}/{site}"


class Fabric:
    def __init__(self, tiles: Iterable[Tile], placed: Iterable[Piece]) -> None:
        self._tiles: dict[Tile, dict[tuple[str, int], tuple[Cell, Piece]]] = {tile: {} for tile in tiles}
        for piece in placed:
            if piece.fixed:  # a LUT RAM takes its tile's control wires, so nothing else is put there
                for _, tile, _ in piece.spread():
                    self._tiles.pop(tile, None)
            self.put(piece)

    def put(self, piece: Piece) -> None:
        for cell, tile, slot in piece.spread():
            self._tiles.get(tile, {})[cell.kind, slot] = cell, piece

    def lift(self, piece: Piece) -> None:
        for cell, tile, slot in piece.spread():
            self._tiles.get(tile, {}).pop((cell.kind, slot), None)

    def in_the_way(self, piece: Piece, yields: Callable[[Piece], bool]) -> list[Piece] | None:
        """The pieces that must move to make room for this one, or None if room cannot be made."""
        found = []
        for cell, tile, slot in piece.spread():
            if tile not in self._tiles:
                return None
            for (kind, at), (other, owner) in self._tiles[tile].items():
                if kind != cell.kind:
                    clash = at == slot and cell.takes_m and other.takes_m
                else:
                    same_slice = at // 2 == slot // 2
                    clash = (
                        at == slot or other.of_tile != cell.of_tile or (same_slice and other.of_slice != cell.of_slice)
                    )
                if clash and not yields(owner):
                    return None
                if clash and owner not in found:
                    found.append(owner)
        return found


def _cell(name: str, cell: dict[str, Any]) -> Cell:
    wires, settings = cell["connections"], cell["parameters"]
    if cell["type"] != FLIP_FLOP:
        return Cell(name, cell["type"], bool(wires.get("M")), False, settings.get("MODE", "LOGIC"), None)
    of_slice = wires.get("CE") or None, *map(settings.get, ("CEMUX", "GSR"))
    of_tile = wires.get("CLK"), wires.get("LSR") or None, *map(settings.get, ("CLKMUX", "LSRMUX", "SRMODE"))
    return Cell(name, FLIP_FLOP, bool(wires.get("M")), bool(wires.get("CE") or wires.get("LSR")), of_slice, of_tile)


def _place(site: str) -> tuple[int, int, int]:
    x, y, name = site.split("/")
    in_slice = re.fullmatch(r"SLICE([A-D])\.(?:K|FF)([01])", name)
    return int(x[1:]), int(y[1:]), 2 * "ABCD".index(in_slice[1]) + int(in_slice[2]) if in_slice else 0
