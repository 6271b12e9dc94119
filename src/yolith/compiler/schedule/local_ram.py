"""Shares out the local RAM while stage 4 orders the blocks. A buffer lives from its first write to its last read.

Blocks go by their number in the program, and -1 stands for none. An engine reads a block's input before it writes any
later block's output, so a block that overwrites something has to wait only for the other engine.
"""

from collections.abc import Sequence
from copy import copy
from functools import lru_cache

from yolith.compiler.block import Block
from yolith.compiler.circular_buffer import CircularBuffer, local_words
from yolith.compiler.schedule.buffers import Candidate, Request
from yolith.hardware import isa
from yolith.hardware.targets import Target


class LiveBuffer:
    """A circular buffer while it is in use."""

    def __init__(self, request: Request, units: range, earlier_users: list[int]) -> None:
        self.candidate, self.units, self.capacity = request.candidate, units, request.capacity
        self.wraps = self.capacity < self.candidate.group.height
        self.writable = self.capacity  # The rows from this one on would overwrite rows that are still needed.
        self.earlier_users = earlier_users  # each engine's last block to use this place for other maps
        self.row_users = [[-1] * self.candidate.group.height for _ in earlier_users]  # and its last to use each row

    def copy(self) -> "LiveBuffer":
        other = copy(self)
        other.row_users = [each.copy() for each in self.row_users]
        return other

    def use(self, block: Block, number: int) -> None:
        """Notes the rows that the block reads or writes."""
        maps, users = self.candidate.group.planes, self.row_users[block.engine]
        for name, first, stop in block.reads:
            if name in maps:
                users[first:stop] = [number] * (stop - first)
        for name in block.plan.operation.names:
            if name in maps:
                users[block.rows.start : block.rows.stop] = [number] * len(block.rows)


class LocalRam:
    def __init__(self, target: Target) -> None:
        self.buffers: dict[str, CircularBuffer] = {}  # of every map that is on chip, or has been
        self._live: dict[Candidate, LiveBuffer] = {}
        # The RAM is counted in units of the smallest buffer.
        self._unit = isa.local_unit(local_words(target))
        self._units = local_words(target) // self._unit
        self._taken = 0  # a bit for each unit
        self._last_users = [[-1] * self._units for _ in range(2)]  # each engine's last block to use each free unit

    def copy(self) -> "LocalRam":
        other = copy(self)
        other.buffers = self.buffers.copy()
        other._live = {candidate: each.copy() for candidate, each in self._live.items()}
        other._last_users = [each.copy() for each in self._last_users]
        return other

    def live(self, candidates: Sequence[Candidate]) -> list[LiveBuffer]:
        """The buffers of those candidates that have one now."""
        return [self._live[each] for each in candidates if each in self._live]

    def preview(self, block: Block, outputs: Sequence[LiveBuffer], requests: Sequence[Request]) -> tuple[int, int]:
        """What would happen if the block came next, and wrote to the buffers `outputs` and to the new ones `requests`.

        Returns the other engine's block that it would have to wait for, and the further bytes that would pass through
        the memory port because a new buffer finds no room.
        """
        other, taken, last, spilled = 1 - block.engine, self._taken, -1, 0
        for each in outputs:
            overwritten = max(0, block.rows.stop - each.capacity)
            last = max(last, each.earlier_users[other], *each.row_users[other][:overwritten])
        for request in requests:
            if units := _best_place(taken, request.size // self._unit, self._units):
                taken |= _bits(units)
                last = max(last, *self._last_users[other][units.start : units.stop])
            else:
                spilled += request.candidate.saved_bytes
        return last, spilled

    def place(self, request: Request) -> bool:
        """Gives the request its buffer, and says whether there was room."""
        units = _best_place(self._taken, request.size // self._unit, self._units)
        if units:
            self._taken |= _bits(units)
            group, earlier = request.candidate.group, [max(each[units.start : units.stop]) for each in self._last_users]
            self._live[request.candidate] = LiveBuffer(request, units, earlier)
            self.buffers |= dict.fromkeys(group.planes, CircularBuffer(group, units.start * self._unit, request.size))
        return bool(units)

    def release(self, buffer: LiveBuffer) -> None:
        """Frees a buffer's place, after the last block that uses it."""
        self._remove(buffer)
        for engine, users in enumerate(self._last_users):
            last = max(buffer.earlier_users[engine], *buffer.row_users[engine])
            users[buffer.units.start : buffer.units.stop] = [last] * len(buffer.units)

    def evict(self, buffer: LiveBuffer) -> None:
        """Sends the buffer's maps through memory after all, from their first row on, as if it had never existed."""
        self._remove(buffer)
        for name in buffer.candidate.group.planes:
            del self.buffers[name]

    def _remove(self, buffer: LiveBuffer) -> None:
        del self._live[buffer.candidate]
        self._taken &= ~_bits(buffer.units)


def _bits(units: range) -> int:
    return ((1 << len(units)) - 1) << units.start


@lru_cache(maxsize=4096)
def _best_place(taken: int, size: int, units: int) -> range | None:
    """As in a buddy allocator, a buffer starts at a multiple of its size, and goes into the smallest free piece."""

    def is_free(start: int, length: int) -> bool:
        """Whether the aligned piece of this length round `start` is free."""
        first = start - start % length
        return first + length <= units and not taken & _bits(range(first, first + length))

    def free_piece(start: int) -> int:
        length = size
        while is_free(start, 2 * length):
            length *= 2
        return length

    start = min((each for each in range(0, units, size) if is_free(each, size)), key=free_piece, default=None)
    return None if start is None else range(start, start + size)
