"""The `uart` back end: the `k325t` stand-alone system, through its serial port."""

from collections.abc import Iterator
from contextlib import ExitStack

from yolith.errors import HardwareFault, YolithError
from yolith.hardware import board_registers
from yolith.hardware.board_registers import Board, BoardStatus
from yolith.hardware.registers import INSTRUCTION_WINDOW, TRACE_WINDOW
from yolith.runtime.serial_port import open_port
from yolith.runtime.uart_link import LONGEST_FRAME, Link

BAUD = 921_600
PATIENCE = 0.2  # seconds for a reply to begin, beyond the time that the request takes on the line


def open_link(path: str | None) -> Link:
    """`path` is a serial port, followed by @BAUD if the board was built for another rate."""
    if not path:
        raise YolithError("give the board's serial port, such as --device /dev/ttyUSB0")
    return Link(*open_port(path, BAUD, lambda baud: PATIENCE + 10 * LONGEST_FRAME / baud))


def check_board(link: Link) -> None:
    identity = link.read_word(Board.IDENTITY)
    if identity != board_registers.IDENTITY:
        raise HardwareFault(
            f"{link.name}: the board reads 0x{identity:08x}; rebuild it with `make vivado TARGET=k325t`"
        )


def polls(link: Link, cycles: int) -> Iterator[None]:
    """Yields once for each poll that the caller should make, until `cycles` of the board's own clock have passed.

    The time limit therefore holds however slow the line or a simulator is. The last poll comes after the limit.
    """
    yield
    then = link.read_word(Board.TICKS)
    while cycles > 0:
        now = link.read_word(Board.TICKS)
        cycles, then = cycles - (now - then) % 2**32, now
        yield


class UartDevice:
    """A core behind a serial link.

    Opening it stops the board's frame loop and its camera, which would otherwise use the core. Closing it closes the
    link.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        with ExitStack() as on_failure:
            on_failure.callback(link.close)
            check_board(link)
            link.write_words(Board.CONTROL, 0)
            self.memory = range(link.read_word(Board.MEMORY))
            on_failure.pop_all()
        self._held_offset = 0
        self._held: list[int] = []

    def read_register(self, offset: int) -> int:
        self._flush()
        return self.link.read_word(board_registers.CORE_WINDOW + offset)

    def write_register(self, offset: int, value: int) -> None:
        """An instruction's words are held back and sent together, because each round trip costs a millisecond."""
        if offset != self._held_offset + 4 * len(self._held):
            self._flush()
            self._held_offset = offset
        self._held.append(value)
        if not INSTRUCTION_WINDOW <= offset < TRACE_WINDOW:
            self._flush()

    def read_memory(self, address: int, size: int) -> bytes:
        start, stop = self._words(address, size)
        return self.link.read(board_registers.MEMORY_WINDOW + start, stop - start)[address - start :][:size]

    def write_memory(self, address: int, data: bytes) -> None:
        start, stop = self._words(address, len(data))
        end = address + len(data)
        before = self.read_memory(start, address - start)
        after = self.read_memory(end, stop - end)
        self.link.write(board_registers.MEMORY_WINDOW + start, before + data + after)

    def wait_interrupt(self, cycles: int) -> bool:
        self._flush()
        return any(self.link.read_word(Board.STATUS) & BoardStatus.IRQ for _ in polls(self.link, cycles))

    def close(self) -> None:
        self.link.close()

    def _flush(self) -> None:
        offset, held = self._held_offset, self._held
        self._held_offset, self._held = 0, []
        self.link.write_words(board_registers.CORE_WINDOW + offset, *held)

    def _words(self, address: int, size: int) -> tuple[int, int]:
        """The span of whole words that holds these bytes."""
        if address < 0 or address + size > len(self.memory):
            raise HardwareFault(f"{size} bytes at 0x{address:x} lie outside the board's memory")
        return address - address % 4, address + size + -(address + size) % 4
