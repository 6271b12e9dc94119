"""The `xdma` back end: a PCIe card, through the device nodes of Xilinx's XDMA driver."""

import mmap
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from yolith.errors import HardwareFault
from yolith.hardware.registers import Register
from yolith.runtime.nodes import lock, open_node, take_event

DEFAULT_PATH = "/dev/xdma0"
MEMORY = range(1 << 30)  # the card's DRAM, at the same addresses for XDMA and for the core
PIECE = 4 << 20  # bytes in one transfer
ATTEMPTS = 2  # the driver stops its engine after a failure, and starts it afresh for the next call
NO_ANSWER = 0xFFFF_FFFF  # what a PCIe read gives when nothing completes it

_NO_DRIVER = "`lspci -d 10ee:` must show the card, and Xilinx's XDMA driver must be loaded; see docs/boards.md"
_OTHER_DESIGN = "the card's bitstream is not one from `make vivado`"


class XdmaDevice:
    """`path` is what the nodes' names start with, such as /dev/xdma1, or any one of them."""

    memory = MEMORY

    def __init__(self, path: str | None = None) -> None:
        self._prefix = re.sub(r"_(user|control|(h2c|c2h|events)_\d+)$", "", path or DEFAULT_PATH)
        with ExitStack() as stack:
            self._to_card = stack.enter_context(open_node(Path(f"{self._prefix}_h2c_0"), "r+", _NO_DRIVER))
            self._from_card, self._user, self._events = (
                stack.enter_context(open_node(Path(f"{self._prefix}_{name}"), mode, _OTHER_DESIGN))
                for name, mode in (("c2h_0", "r"), ("user", "r+"), ("events_0", "r"))
            )
            lock(self._user)
            self._opened = stack.pop_all()
        # The XDMA driver needs a writable buffer for transfers in both directions, and the buffer's offset within a
        # page must equal that of the card's address.
        self._buffer = memoryview(mmap.mmap(-1, PIECE, mmap.MAP_PRIVATE))

    def read_register(self, offset: int) -> int:
        value = self._read_word(offset)
        if value == NO_ANSWER and self._read_word(Register.IDENTITY) == NO_ANSWER:
            raise HardwareFault(f"{self._prefix}: the card does not answer; after programming it, rescan the PCIe bus")
        return value

    def write_register(self, offset: int, value: int) -> None:
        os.pwrite(self._user.fileno(), value.to_bytes(4, "little"), offset)

    def read_memory(self, address: int, size: int) -> bytes:
        parts = []
        for start, piece in self._pieces(address, size):
            self._transfer(self._read_piece, piece, start, "read")
            parts.append(piece.tobytes())
        return b"".join(parts)

    def write_memory(self, address: int, data: bytes) -> None:
        for start, piece in self._pieces(address, len(data)):
            piece[:] = memoryview(data)[start - address :][: len(piece)]
            self._transfer(self._write_piece, piece, start, "write")

    def wait_interrupt(self, cycles: int) -> bool:
        return take_event(self._events, cycles)

    def close(self) -> None:
        self._opened.close()

    def _read_word(self, offset: int) -> int:
        return int.from_bytes(os.pread(self._user.fileno(), 4, offset), "little")

    def _read_piece(self, piece: memoryview, address: int) -> int:
        # Not os.preadv: vectored calls take the driver's asynchronous path, which loses the address.
        self._from_card.seek(address)
        return self._from_card.readinto(piece) or 0

    def _write_piece(self, piece: memoryview, address: int) -> int:
        return os.pwrite(self._to_card.fileno(), piece, address)

    def _pieces(self, address: int, size: int) -> Iterator[tuple[int, memoryview]]:
        end = address + size
        while address < end:
            piece = self._buffer[address % mmap.PAGESIZE :][: end - address]
            yield address, piece
            address += len(piece)

    def _transfer(self, move: Callable[[memoryview, int], int], piece: memoryview, address: int, verb: str) -> None:
        """Moves all of a piece.

        A short transfer is continued, and if an error caused it, the next call reports that error.
        """
        done = failures = 0
        while done < len(piece):
            try:
                moved, cause = move(piece[done:], address + done), "no bytes moved"
            except OSError as error:
                moved, cause = 0, str(error.strerror)
            done += moved
            failures = 0 if moved else failures + 1
            if failures == ATTEMPTS:
                raise HardwareFault(
                    f"{self._prefix}: a DMA {verb} at 0x{address + done:x} failed or timed out ({cause}); "
                    "see `dmesg`, and check that the card's DRAM has calibrated"
                )
