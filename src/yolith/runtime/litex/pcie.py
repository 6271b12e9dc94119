"""Delivers packets through LitePCIe's DMA, by way of its Linux driver's node and its two rings of buffers."""

import fcntl
import mmap
import select
import struct
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Protocol

from yolith.errors import HardwareFault, YolithError
from yolith.hardware import gateway
from yolith.hardware.gateway import DMA_BUFFER_BYTES, Status
from yolith.hardware.layout import align, ceil_div
from yolith.runtime.litex.packets import Commands, Sealed, check_identity, read_status
from yolith.runtime.nodes import open_node

BUFFERS = 256
LARGEST_BATCH = 1024  # packets, which fill at most half of a ring, as do their replies
WAIT_MS, WAITS = 2, 1000  # The driver can miss an interrupt, so no wait is long.
DRAINING_MS = 150  # longer than any batch takes
# The driver wakes a reader once its count is three ahead of ours, and that count is one less than the full buffers.
WAKING_LEAD = 4


class Request(Enum):
    """The driver's ioctls, from its litepcie.h: the direction, the number, and the fields of the argument."""

    REGISTER = 3, 0, "IIB3x"  # address, value, whether to write
    LOOPBACK = 1, 20, "B"
    WRITER = 3, 21, "Bqq"  # whether the card writes to the host, and two counts
    READER = 3, 22, "Bqq"
    RINGS = 2, 24, "6Q"  # the offset, the buffers' size and their number: to the card, and from it
    LOCK = 3, 25, "6B"  # take the reader and the writer, release them, and whether each was free
    WRITER_COUNT = 1, 26, "q"

    @property
    def layout(self) -> struct.Struct:
        return struct.Struct(self.value[2])

    @property
    def code(self) -> int:
        direction, number, _ = self.value
        return int(direction << 30 | self.layout.size << 16 | ord("S") << 8 | number)


class Node(Protocol):
    def ioctl(self, code: int, argument: bytes) -> bytes: ...

    def map(self, offset: int, size: int) -> mmap.mmap: ...

    def wait(self, milliseconds: int) -> bool:
        """Sleeps until the node can be read, and says whether it can."""

    def close(self) -> None: ...


class KernelNode:
    def __init__(self, path: Path) -> None:
        self._file = open_node(path, "r+", "build and load the driver that `yolith build` wrote; see docs/litex.md")
        self._poller = select.poll()
        self._poller.register(self._file, select.POLLIN)

    def ioctl(self, code: int, argument: bytes) -> bytes:
        try:
            return fcntl.ioctl(self._file, code, argument)
        except OSError as error:
            raise YolithError(f"{self._file.name}: not a node of LitePCIe's driver ({error.strerror})") from error

    def map(self, offset: int, size: int) -> mmap.mmap:
        return mmap.mmap(self._file.fileno(), size, offset=offset)

    def wait(self, milliseconds: int) -> bool:
        return bool(self._poller.poll(milliseconds))

    def close(self) -> None:
        self._file.close()


class DmaChannel:
    """It touches no register until the card has greeted it, since the driver checks no address."""

    def __init__(self, node: Node, name: str) -> None:
        self._node, self.name = node, name
        self._rings: list[mmap.mmap] = []  # to the card, and from it
        self._position = self._doorbell = 0
        self._sent = self._received = 0  # the buffers that have been used, since the DMA was started
        self._is_owed = False  # whether a batch has been sent whose replies have not come

    def status(self) -> dict[Status, int]:
        if not self._rings:
            self._open()
        for request in (Request.READER, Request.WRITER):
            self._ask(request, 0, 0, 0)
        if self._is_owed:  # The card discards its replies while the DMA is stopped.
            self._node.wait(DRAINING_MS)
        self._rings[1][:DMA_BUFFER_BYTES] = bytes(DMA_BUFFER_BYTES)
        for request in (Request.WRITER, Request.READER):
            self._ask(request, 1, 0, 0)
        self._sent, self._received, self._is_owed = 0, 1, False
        self._ask(Request.WRITER_COUNT, 0)
        for _ in range(WAITS):
            self._node.wait(WAIT_MS)
            if (status := read_status(self._rings[1][: 4 * len(Status)]))[Status.DOORBELL]:
                check_identity(self.name, status)
                self._position, self._doorbell = status[Status.POSITION], status[Status.DOORBELL]
                return status
        raise HardwareFault(
            f"{self.name}: the card does not answer; its bitstream and its driver must both be from `yolith build`"
        )

    def exchange(self, packets: Sequence[Commands]) -> bytes:
        return b"".join(self._batch(packets[at : at + LARGEST_BATCH]) for at in range(0, len(packets), LARGEST_BATCH))

    def close(self) -> None:
        """Closing the node makes the driver stop the DMA. The rings keep the node open."""
        for ring in self._rings:
            ring.close()
        self._node.close()

    def _open(self) -> None:
        if not all(self._ask(Request.LOCK, 1, 1, 0, 0, 0, 0)[4:]):
            raise YolithError(f"{self.name}: in use by another process, or by a Detector that is still open")
        rings = self._ask(Request.RINGS, *[0] * 6)
        if {rings[1:3], rings[4:6]} != {(DMA_BUFFER_BYTES, BUFFERS)}:
            raise YolithError(f"{self.name}: its driver has other buffers; load the one that `yolith build` wrote")
        self._rings = [self._node.map(offset, BUFFERS * DMA_BUFFER_BYTES) for offset in rings[::3]]
        self._ask(Request.LOOPBACK, 0)

    def _batch(self, packets: Sequence[Commands]) -> bytes:
        # An offset of 1 marks the last packet, after whose reply the card fills its buffer.
        sealed = [Sealed(each, self._position + n, n == len(packets) - 1) for n, each in enumerate(packets)]
        data = b"".join(each.data for each in sealed)
        data = data.ljust(align(len(data), gateway.DOORBELL_BYTES), b"\0")
        self._sent += gateway.DMA_GAP_BUFFERS
        for at in range(0, len(data), DMA_BUFFER_BYTES):
            piece, start = data[at : at + DMA_BUFFER_BYTES], self._sent % BUFFERS * DMA_BUFFER_BYTES
            self._rings[0][start : start + len(piece)] = piece
            self._sent += 1
        first = self._received
        self._received += ceil_div(4 * sum(each.reply_words for each in sealed), DMA_BUFFER_BYTES)
        self._ask(Request.WRITER_COUNT, self._received - WAKING_LEAD)
        self._is_owed = True
        self._ask(Request.REGISTER, self._doorbell, len(data) // gateway.DOORBELL_BYTES, 1)
        for _ in range(WAITS):
            self._node.wait(WAIT_MS)
            if (replies := self._replies(sealed, first)) is not None:
                self._position, self._is_owed = self._position + len(sealed), False
                return replies
        raise HardwareFault(
            f"{self.name}: the card gives no sound reply; it may have been reset, so load its driver again"
        )

    def _replies(self, sealed: list[Sealed], first: int) -> bytes | None:
        starts = (number % BUFFERS * DMA_BUFFER_BYTES for number in range(first, self._received))
        stream = b"".join(self._rings[1][start : start + DMA_BUFFER_BYTES] for start in starts)
        replies, at = [], 0
        for packet in sealed:
            if (reply := packet.opened(stream[at : at + 4 * packet.reply_words])) is None:
                return None
            replies.append(reply)
            at += 4 * packet.reply_words
        return b"".join(replies)

    def _ask(self, request: Request, *fields: int) -> tuple[int, ...]:
        return request.layout.unpack(self._node.ioctl(request.code, request.layout.pack(*fields)))
