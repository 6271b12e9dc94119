"""Reads and writes a board's words over a serial line, in checksummed frames with retry: see docs/standalone.md."""

import random
import struct
import zlib
from collections.abc import Iterator
from enum import IntEnum
from typing import Protocol

from yolith.errors import HardwareFault

MAX_BYTES = 1024  # the most data in one frame
LONGEST_FRAME = 2 * (MAX_BYTES + 12) + 2  # the bytes on the line, if every byte is escaped
ATTEMPTS = 20
END, ESCAPE = b"\xc0", b"\xdb"  # SLIP's
_ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"


class Operation(IntEnum):
    READ = 0
    WRITE = 1


class Verdict(IntEnum):
    OKAY = 0
    REFUSED = 1
    DAMAGED = 2


class Refused(HardwareFault):
    """The request arrived whole, but nothing at its address takes it."""


class Port(Protocol):
    """The part of pyserial's `Serial` that a link uses. `read` gives nothing once its timeout has passed."""

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> object: ...

    def close(self) -> None: ...


def encode(contents: bytes) -> bytes:
    checked = contents + struct.pack("<I", zlib.crc32(contents))
    return END + checked.replace(ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


def decode(frame: bytes) -> bytes | None:
    """The contents of what lay between two ENDs, or None if it is damaged."""
    checked = frame.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, ESCAPE)
    contents = checked[:-4]
    return contents if len(contents) >= 4 and checked[-4:] == struct.pack("<I", zlib.crc32(contents)) else None


class Link:
    """A serial connection to a board. Addresses and sizes are multiples of 4.

    Each write is done exactly once, even if it has to be sent again. A new link must begin with a read, because the
    board ignores a write that repeats the last sequence number that it saw, even if that came from an earlier link.
    """

    def __init__(self, port: Port, name: str) -> None:
        self.name = name
        self.retries = 0
        self._port = port
        self._sequence = random.getrandbits(16)  # so that a reply to an earlier link is not taken for ours
        self._received = b""

    def read(self, address: int, size: int) -> bytes:
        starts = range(0, size, MAX_BYTES)
        return b"".join(self._exchange(Operation.READ, address + at, min(MAX_BYTES, size - at)) for at in starts)

    def write(self, address: int, data: bytes) -> None:
        for at in range(0, len(data), MAX_BYTES):
            piece = data[at : at + MAX_BYTES]
            self._exchange(Operation.WRITE, address + at, len(piece), piece)

    def read_word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little")

    def write_words(self, address: int, *values: int) -> None:
        """A negative value goes as its two's complement."""
        self.write(address, b"".join(struct.pack("<i" if value < 0 else "<I", value) for value in values))

    def close(self) -> None:
        self._port.close()

    def _exchange(self, operation: Operation, address: int, size: int, data: bytes = b"") -> bytes:
        self._sequence = (self._sequence + 1) % 2**16
        request = encode(struct.pack("<HBBI", self._sequence, size // 4 - 1, operation, address) + data)
        heard = False
        # A retry waits until the line is quiet. The board does not receive while it replies, so an earlier retry could
        # be damaged by the reply to the attempt before it, and so could every retry after that.
        for _ in range(ATTEMPTS):
            for reply in self._replies(request):
                heard = True
                if reply is None:
                    continue
                sequence, verdict = struct.unpack("<HH", reply[-4:])
                if verdict == Verdict.DAMAGED or sequence != self._sequence:
                    continue
                if verdict == Verdict.REFUSED:
                    raise Refused(f"{self.name}: the board refused to {operation.name.lower()} at 0x{address:x}")
                return reply[:-4]
            self.retries += 1
        if heard:
            raise HardwareFault(f"{self.name}: {ATTEMPTS} damaged frames in a row; check the baud rate and the cable")
        raise HardwareFault(f"{self.name}: no answer; check that the board is on, programmed and at this baud rate")

    def _replies(self, request: bytes) -> Iterator[bytes | None]:
        """Sends a request, and yields the frames that arrive, with None for a damaged one.

        It stops when the line is quiet, or when more bytes have come than any reply could need.
        """
        try:
            self._port.write(request)
            allowance = 4 * LONGEST_FRAME
            while allowance > 0:
                while END in self._received:
                    frame, _, self._received = self._received.partition(END)
                    if frame:
                        yield decode(frame)
                more = self._port.read(max(1, self._port.in_waiting))
                if not more:
                    break
                self._received += more
                allowance -= len(more)
        except OSError as error:
            raise HardwareFault(f"{self.name}: the serial port failed ({error})") from error
        if self._received:
            self._received = b""
            yield None
