"""Keeps track of the activation tables that one engine holds, so that a table is fetched only when it is missing."""

from yolith.compiler.block import Tables
from yolith.compiler.operation import Operation
from yolith.hardware.isa import TABLE_SLOTS


class TableSlots:
    """A new table replaces the one that was used longest ago. An operation's two tables lie in consecutive slots."""

    def __init__(self) -> None:
        self._owners: list[Operation | None] = [None] * TABLE_SLOTS
        self._last_use = [0] * TABLE_SLOTS
        self._first_slot: dict[Operation, int] = {}
        self._uses = 0

    def copy(self) -> "TableSlots":
        other = TableSlots()
        other._owners, other._last_use = self._owners.copy(), self._last_use.copy()
        other._first_slot, other._uses = self._first_slot.copy(), self._uses
        return other

    def use(self, operation: Operation) -> Tables:
        owners, last_use, extra = self._owners, self._last_use, len(operation.tables) - 1
        first = self._first_slot.get(operation, 0)
        held = owners[first] is operation and owners[(first + extra) % TABLE_SLOTS] is operation
        if not held:
            first = min(range(TABLE_SLOTS), key=lambda at: max(last_use[at], last_use[(at + extra) % TABLE_SLOTS]))
            self._first_slot[operation] = first
        last = (first + extra) % TABLE_SLOTS
        self._uses += 1
        owners[first] = owners[last] = operation
        last_use[first] = last_use[last] = self._uses
        return Tables(first, 0 if held else extra + 1)
