"""A piece of an operation's output, and the memory traffic that it causes."""

from dataclasses import dataclass
from functools import cached_property

from yolith.compiler.plan import Cost, Plan
from yolith.hardware.layout import BEAT, WORD

TABLE_WORDS = 128


@dataclass(frozen=True)
class Tile:
    """One instruction."""

    plan: Plan
    rows: range
    columns: range
    first: bool  # of a run of tiles that share their weights and tables
    last: bool
    waits: tuple[int, int] = (0, 0)

    @cached_property
    def cost(self) -> Cost:
        return self.plan.cost(len(self.rows), len(self.columns))

    @property
    def weight_loads(self) -> int:
        return int(self.first) if self.plan.resident else self.cost.bands

    @property
    def table_words(self) -> int:
        return TABLE_WORDS * len(self.plan.operation.tables) if self.first else 0

    @property
    def read_bytes(self) -> int:
        return self.cost.read_bytes + self.weight_loads * self.plan.weight_beats * BEAT + self.table_words * WORD

    @property
    def traffic(self) -> int:
        """Bytes that memory charges for."""
        return self.read_bytes + self.cost.written_bytes
