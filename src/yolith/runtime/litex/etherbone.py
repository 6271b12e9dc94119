"""LiteEth's Etherbone: one record of writes or of reads in each UDP datagram."""

import errno
import ipaddress
import secrets
import socket
import struct
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Protocol

import numpy as np

from yolith.errors import HardwareFault, YolithError
from yolith.runtime.litex.window import swapped

# The packet's header says version 1, with 32-bit addresses and data. The record's has its flags, its byte enables,
# and its numbers of writes and reads. Then comes the address of the writes, or the one that the reply is to bear.
_HEADERS = struct.Struct(">HBB4xBBBBI")
_OPENING = 0x4E6F, 0x10, 0x44, 0, 0x0F
FIRST_WAIT, WAITS = 0.001, 12  # seconds. Each wait is twice the last, so a board may be silent for 4 seconds.


class Socket(Protocol):
    def send(self, data: bytes, /) -> int: ...

    def recv(self, size: int, /) -> bytes: ...

    def settimeout(self, seconds: float, /) -> None: ...

    def close(self) -> None: ...


def connect(address: str, port: int) -> socket.socket:
    """A socket that takes datagrams from the board's address and port alone, on the interface that leads to it.

    LiteEth replies to its own port's number, whichever port asked.
    """
    try:
        board = ipaddress.IPv4Address(address)
    except ValueError:
        raise YolithError(f"{address} is not an IPv4 address") from None
    if board.is_multicast or board.is_unspecified or board.is_reserved or not 0 < port < 2**16:
        raise YolithError(f"{address}:{port} is not the address of one board")
    with ExitStack() as on_failure, socket.socket(type=socket.SOCK_DGRAM) as scout:
        link = on_failure.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        try:
            scout.connect((address, port))  # which sends nothing, but chooses the interface
            link.bind((scout.getsockname()[0], port))
            link.connect((address, port))
        except OSError as error:
            cause = f"another program is using UDP port {port}" if error.errno == errno.EADDRINUSE else error.strerror
            raise YolithError(f"{address}: {cause}") from error
        on_failure.pop_all()
    return link


class Etherbone:
    def __init__(self, link: Socket, name: str) -> None:
        self._link, self.name = link, name
        self._tag = secrets.randbits(30)  # numbers the reads, so that a late or repeated reply is known

    def write(self, address: int, data: bytes) -> None:
        self._send(_HEADERS.pack(*_OPENING, len(data) // 4, 0, 4 * address) + swapped(data))

    def read(self, spans: Sequence[tuple[int, int]]) -> list[bytes | None]:
        """The board answers in order, so the last reply shows that any which are missing have been lost."""
        tags = [self._ask(*span) for span in spans]
        replies: dict[int, bytes] = {}
        closing = [tags[-1]]
        for wait in range(WAITS):
            self._link.settimeout(FIRST_WAIT * 2**wait)
            with suppress(OSError):  # a timeout, or the network's report that nobody is there
                while not any(tag in replies for tag in closing):
                    self._receive(replies)
                found = (*map(replies.get, tags[:-1]), next(replies[tag] for tag in closing if tag in replies))
                return [
                    data if data and len(data) == 4 * n else None for data, (_, n) in zip(found, spans, strict=True)
                ]
            closing.append(self._ask(*spans[-1]))
        raise HardwareFault(
            f"{self.name}: the board does not answer; check its cable and its bitstream, "
            "and that this host has an address on its subnet"
        )

    def close(self) -> None:
        self._link.close()

    def _ask(self, address: int, words: int) -> int:
        self._tag = (self._tag + 1) % 2**30
        addresses = 4 * np.arange(address, address + words)
        self._send(_HEADERS.pack(*_OPENING, 0, words, 4 * self._tag) + addresses.astype(">u4").tobytes())
        return self._tag

    def _receive(self, replies: dict[int, bytes]) -> None:
        datagram = self._link.recv(2048)
        if len(datagram) >= _HEADERS.size and len(datagram) % 4 == 0:
            replies[_HEADERS.unpack_from(datagram)[-1] // 4] = swapped(datagram[_HEADERS.size :])

    def _send(self, datagram: bytes) -> None:
        self._link.settimeout(1)
        with suppress(OSError):  # A cable that is out loses the datagram, as the wire itself might.
            self._link.send(datagram)
