"""The driver's `Device`, as commands for a board's gateway."""

import logging
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from yolith.errors import HardwareFault
from yolith.hardware import gateway
from yolith.hardware.gateway import CELLS_PER_SCAN_WORD, Flag, Operation, Status
from yolith.hardware.layout import WORD, align
from yolith.hardware.registers import Register
from yolith.runtime.litex.packets import MAX_REPLY_WORDS, Channel, Commands, command, merged

BOOT_SECONDS = 40  # for the BIOS to calibrate and test the DRAM, by the board's own clock
WAITS_PER_SECOND = 10  # a long wait is asked for in parts, so that a board which has gone is soon noticed
DATA_BYTES = 4 * (gateway.MAX_COMMAND_WORDS - 2)  # the most in one command
READ_CELLS = 4 * MAX_REPLY_WORDS // WORD
SCAN_CELLS = MAX_REPLY_WORDS * CELLS_PER_SCAN_WORD
PROGRESS_PACKETS = 512

log = logging.getLogger(__name__)


class LitexDevice:
    """Writes to registers are held back until a command or a read, since each exchange costs a round trip.

    An exchange that fails may have run in part. The next one therefore begins by clearing SCRATCH, which makes any
    driver load its program again.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._writes: list[tuple[int, list[int]]] = []  # runs of consecutive registers
        self._in_step = True
        status = self._booted()
        self.memory = range(status[Status.MEMORY_BYTES])
        self._longest_wait = status[Status.CLOCK_HZ] // WAITS_PER_SECOND

    def read_register(self, offset: int) -> int:
        return int.from_bytes(self._run([Commands(command(Operation.READ_REGISTERS, offset, 1), 1)]), "little")

    def write_register(self, offset: int, value: int) -> None:
        start, values = self._writes[-1] if self._writes else (None, [])
        if offset - 4 * len(values) == start and 4 * len(values) < DATA_BYTES:
            values.append(value)
        else:
            self._writes.append((offset, [value]))
        if offset in (Register.COMMAND, Register.SCRATCH):
            self._run([])

    def read_memory(self, address: int, size: int) -> bytes:
        first, stop = self._cells(address, size)
        return self._run(list(_reads(first, stop - first, 1)))[address % WORD :][:size]

    def write_memory(self, address: int, data: bytes) -> None:
        first, stop = self._cells(address, len(data))
        end = address + len(data)
        data = self.read_memory(first * WORD, address % WORD) + data + self.read_memory(end, -end % WORD)
        # Reading the last cell back makes sure that the writes have reached the DRAM before the core can look there.
        packets = [*_writes(first, data), *_reads(stop - 1, 1, 1)] if data else []
        with tqdm(desc="sending", total=len(packets), unit="packet", leave=False, delay=2, disable=None) as progress:
            for at in range(0, len(packets), PROGRESS_PACKETS):
                self._run(part := packets[at : at + PROGRESS_PACKETS])
                progress.update(len(part))

    def scan(self, regions: Sequence[tuple[int, int, bytes]]) -> list[NDArray[np.bool_]]:
        commands = []
        for address, cells, limits in regions:
            first, _ = self._cells(address, cells * WORD)
            for at in range(0, cells, SCAN_CELLS):
                count = align(min(SCAN_CELLS, cells - at), CELLS_PER_SCAN_WORD)
                words = command(Operation.SCAN, first + at, count, 1, limits)
                commands.append(Commands(words, count // CELLS_PER_SCAN_WORD))
        bits = np.unpackbits(np.frombuffer(self._run(commands), np.uint8), bitorder="little").astype(bool)
        starts = np.cumsum([0, *(align(cells, CELLS_PER_SCAN_WORD) for _, cells, _ in regions)])
        return [bits[start : start + cells] for start, (_, cells, _) in zip(starts, regions, strict=False)]

    def gather(self, columns: Sequence[tuple[int, int, int]]) -> bytes:
        return self._run([each for address, count, step in columns for each in _reads(address // WORD, count, step)])

    def wait_interrupt(self, cycles: int) -> bool:
        parts = (min(left, self._longest_wait) for left in range(cycles, 0, -self._longest_wait))
        return any(any(self._run([Commands(command(Operation.WAIT, part), 1)])) for part in parts)

    def close(self) -> None:
        try:
            with suppress(HardwareFault):
                self._run([])
        finally:
            self._channel.close()

    def _booted(self) -> dict[Status, int]:
        status, waited = self._channel.status(), 0
        if not status[Status.FLAGS]:
            log.info("waiting for the board to test its DRAM")
        while not status[Status.FLAGS] & Flag.DRAM_TESTED and waited < BOOT_SECONDS * status[Status.CLOCK_HZ]:
            ticks, status = status[Status.TICKS], self._channel.status()
            waited += min((status[Status.TICKS] - ticks) % 2**32, status[Status.CLOCK_HZ])
        if status[Status.FLAGS] != Flag.DRAM_TESTED:
            cause = "has failed its test" if status[Status.FLAGS] else "is never reported ready"
            raise HardwareFault(
                f"{self._channel.name}: the board's DRAM {cause}; check its options for its revision and its chip"
            )
        return status

    def _run(self, commands: Sequence[Commands]) -> bytes:
        writes, self._writes = self._writes, []
        if not writes and not commands:
            return b""
        if not self._in_step:
            self._booted()
            writes.insert(0, (Register.SCRATCH, [0]))
        held = (
            Commands(command(Operation.WRITE_REGISTERS, offset, len(run), data=struct.pack(f"<{len(run)}I", *run)))
            for offset, run in writes
        )
        self._in_step = False
        replies = self._channel.exchange(list(merged([*held, *commands])))
        self._in_step = True
        return replies

    def _cells(self, address: int, size: int) -> tuple[int, int]:
        """The span of whole cells that holds these bytes."""
        if address < 0 or address + size > len(self.memory):
            raise HardwareFault(f"{size} bytes at 0x{address:x} lie outside the board's memory")
        return address // WORD, align(address + size, WORD) // WORD if size else address // WORD


def _reads(first: int, count: int, step: int) -> Iterator[Commands]:
    fits = step < 1 << gateway.STEP[1]
    most = READ_CELLS if fits else 1
    for at in range(0, count, most):
        cells = min(most, count - at)
        yield Commands(command(Operation.READ_MEMORY, first + at * step, cells, step * fits), cells * WORD // 4)


def _writes(first: int, data: bytes) -> Iterator[Commands]:
    """A picture has four bytes for each pixel, of which the last one or three are zero, and are not sent."""
    words = np.frombuffer(data, np.uint8).reshape(-1, 4)
    used = int(np.bitwise_or.reduce(words.view("<u4"), axis=None))
    kept = next(count for count in (1, 3, 4) if used < 1 << 8 * count)
    packed, cell_bytes = words[:, :kept].tobytes(), kept * WORD // 4
    most = DATA_BYTES // cell_bytes
    for at in range(0, len(data) // WORD, most):
        piece = packed[at * cell_bytes : (at + most) * cell_bytes]
        yield Commands(command(Operation.WRITE_MEMORY, first + at, len(piece) // cell_bytes, kept, piece))
