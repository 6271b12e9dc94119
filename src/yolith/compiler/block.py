"""The pieces of an operation's output. A block is a range of its rows, and a tile is one strip of a block."""

from dataclasses import dataclass
from typing import NamedTuple

from yolith.compiler.plan import BlockCost, Plan, TileCost
from yolith.hardware.accesses import TABLE_WORDS
from yolith.hardware.layout import WORD


class Block:
    """The rows that the scheduler gives to one engine in one step."""

    __slots__ = ("cost", "engine", "plan", "reads", "rows")

    def __init__(self, plan: Plan, rows: range) -> None:
        self.plan, self.rows, self.engine = plan, rows, plan.index
        self.cost: BlockCost = plan.block_cost(len(rows))
        self.reads = plan.operation.rows_read(rows)


class ScheduledBlock(NamedTuple):
    """A block at its place in the program. Blocks are numbered in that order."""

    block: Block
    # The number of the other engine's block that must retire before this one writes, or -1. That block is the last
    # to use the words of the local RAM that this one overwrites.
    write_after: int


class Tables(NamedTuple):
    """Which of its engine's slots holds an operation's first activation table, and how many tables must be fetched."""

    slot: int
    fetched: int

    @property
    def bytes(self) -> int:
        return self.fetched * TABLE_WORDS * WORD


@dataclass(frozen=True)
class Tile:
    """The work of one instruction."""

    plan: Plan
    rows: range
    columns: range
    first: bool  # The engine's previous tile has other weights.
    last: bool  # The engine's next tile has other weights.
    tables: Tables
    waits: tuple[int, int]  # How many instructions each engine must have retired before this one reads.
    write_wait: int  # How many the other engine must have retired before this one writes.

    @property
    def cost(self) -> TileCost:
        return self.plan.tile_cost(len(self.rows), len(self.columns))

    @property
    def weight_loads(self) -> int:
        return int(self.first) if self.plan.resident else self.cost.bands
