"""Packets for a board's gateway, and their replies. `hardware.gateway` describes the protocol."""

import secrets
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from yolith.errors import HardwareFault
from yolith.hardware import gateway
from yolith.hardware.gateway import Operation, Status

MAX_REPLY_WORDS = 255  # for one packet, so that several fit the outbox


class Commands(NamedTuple):
    """Some whole commands, and the number of words that they read."""

    words: bytes
    reads: int = 0


class Channel(Protocol):
    """Carries packets to a gateway. After any exception, `status` must be called before the next `exchange`."""

    name: str

    def status(self) -> dict[Status, int]: ...

    def exchange(self, packets: Sequence[Commands]) -> bytes:
        """Has each packet run once, in order, and returns all that they read."""

    def close(self) -> None: ...


def command(operation: Operation, address: int, count: int = 0, step: int = 0, data: bytes = b"") -> bytes:
    first = operation << gateway.OPERATION[0] | count << gateway.COUNT[0] | step << gateway.STEP[0]
    return struct.pack("<2I", first, address) + data


def merged(commands: Iterable[Commands]) -> Iterator[Commands]:
    """Joins commands into as few packets as will hold them."""
    words, reads = b"", 0
    for each in commands:
        if len(words) + len(each.words) > 4 * gateway.MAX_COMMAND_WORDS or reads + each.reads > MAX_REPLY_WORDS:
            yield Commands(words, reads)
            words, reads = b"", 0
        words, reads = words + each.words, reads + each.reads
    if words:
        yield Commands(words, reads)


class Sealed:
    """A packet as it is sent. Its salt keeps a reply that was left from before a reset from passing for its own."""

    def __init__(self, commands: Commands, position: int, offset: int) -> None:
        salt = secrets.randbits(gateway.SALT[1])
        header = len(commands.words) // 4 | salt << gateway.SALT[0] | offset << gateway.REPLY_OFFSET[0]
        body = header.to_bytes(4, "little") + commands.words
        self._check = zlib.crc32(body) ^ position % 2**32
        self.data = body + self._check.to_bytes(4, "little")
        self.offset, self.reply_words = offset, commands.reads + 1

    def opened(self, reply: bytes) -> bytes | None:
        """What the packet read, if `reply` is its reply, and is whole."""
        whole = zlib.crc32(reply[:-4]) ^ self._check == int.from_bytes(reply[-4:], "little")
        return reply[:-4] if whole else None


def read_status(data: bytes) -> dict[Status, int]:
    return dict(zip(Status, struct.unpack_from(f"<{len(Status)}I", data), strict=True))


def check_identity(name: str, status: dict[Status, int]) -> None:
    if status[Status.IDENTITY] != gateway.IDENTITY:
        raise HardwareFault(
            f"{name}: the board answers, but its bitstream is not one from this release's `yolith build` "
            f"(its identity reads 0x{status[Status.IDENTITY]:08x})"
        )
