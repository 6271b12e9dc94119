"""Delivers packets through a bridge that may lose, repeat or damage them: LiteX's UART bridge, or Etherbone."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from yolith.errors import HardwareFault
from yolith.hardware import gateway
from yolith.hardware.gateway import Status
from yolith.runtime.litex.packets import Commands, Sealed, check_identity, read_status

LONGEST_READ = 255  # words
LARGEST_BURST = 64  # the most packets that are sent before their replies are read
MAX_FAILURES = 30  # in a row
STALL_SECONDS = 2  # by the board's own clock, so that it holds however slow the link is
_STATUS = gateway.STATUS, len(Status)


class Bridge(Protocol):
    """Reads and writes the words of a board's bus. Their bytes are little-endian here."""

    name: str

    def write(self, address: int, data: bytes) -> None: ...

    def read(self, spans: Sequence[tuple[int, int]]) -> list[bytes | None]:
        """Reads each (address, words), with None for one that was lost. It raises if the board stays silent."""

    def close(self) -> None: ...


def swapped(words: bytes) -> bytes:
    """Both bridges send their words big-endian."""
    return np.frombuffer(words, np.uint32).byteswap().tobytes()


class WindowChannel:
    """Only a reply's own check shows that a packet has run. The status, which has no check, says what to send again."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self.name = bridge, bridge.name
        self._position, self._clock_hz, self._burst = 0, 0, LARGEST_BURST

    def status(self) -> dict[Status, int]:
        """Reads it until two readings agree."""
        earlier = None
        for _ in range(MAX_FAILURES):
            if (data := self._bridge.read([_STATUS])[0]) is None:
                continue
            status = read_status(data)
            if (steady := status | {Status.TICKS: 0}) == earlier:
                check_identity(self.name, status)
                self._position, self._clock_hz = status[Status.POSITION], status[Status.CLOCK_HZ]
                return status
            earlier = steady
        raise HardwareFault(f"{self.name}: the board's answers are garbled; check its bitstream, and the link's speed")

    def exchange(self, packets: Sequence[Commands]) -> bytes:
        replies: list[bytes] = []
        while len(replies) < len(packets):
            burst, offset = [], 0
            for number, commands in enumerate(packets[len(replies) : len(replies) + self._burst]):
                if offset + commands.reads >= gateway.OUTBOX_WORDS:
                    break
                burst.append(Sealed(commands, self._position + number, offset))
                offset += burst[-1].reply_words
            replies += self._deliver(burst)
            self._position += len(burst)
        return b"".join(replies)

    def close(self) -> None:
        self._bridge.close()

    def _deliver(self, burst: list[Sealed]) -> list[bytes]:
        replies: list[bytes] = []
        unsent, failures, strays = burst, 0, 0
        waited, ticks = 0, None  # the cycles since the last progress, and the board's clock at the last reading
        while True:
            for packet in unsent[: self._burst]:
                self._bridge.write(gateway.INBOX, packet.data)
            sent = len(burst) - len(unsent[self._burst :])
            new, status = self._collect(burst[len(replies) : sent])
            replies += new
            if len(replies) == len(burst):
                self._burst = min(self._burst + 1, LARGEST_BURST)
                return replies
            if new:
                failures = waited = 0
            if status is None:
                unsent, failures = [], failures + 1
            elif not len(replies) <= (accepted := (status[Status.POSITION] - self._position) % 2**32) <= len(burst):
                unsent, strays = [], strays + 1
            else:
                unsent, strays = burst[accepted:], 0
                if accepted < sent:
                    self._burst, failures = max(1, self._burst // 2), failures + 1
                # One reading may be damaged, so none counts for more than a part of the limit.
                waited += min((status[Status.TICKS] - ticks) % 2**32, self._clock_hz // 4) if ticks else 0
                ticks = status[Status.TICKS]
            self._check_progress(failures, strays, waited)

    def _collect(self, packets: list[Sealed]) -> tuple[list[bytes], dict[Status, int] | None]:
        """The replies of these packets, up to the first that is not there, and the status as it was afterwards."""
        start, stop = (packets[0].offset, packets[-1].offset + packets[-1].reply_words) if packets else (0, 0)
        spans = [(gateway.OUTBOX + at, min(LONGEST_READ, stop - at)) for at in range(start, stop, LONGEST_READ)]
        *parts, status = self._bridge.read([*spans, _STATUS])
        outbox = b"".join(part or bytes(4 * words) for part, (_, words) in zip(parts, spans, strict=True))
        replies = []
        for packet in packets:
            at = 4 * (packet.offset - start)
            if (reply := packet.opened(outbox[at : at + 4 * packet.reply_words])) is None:
                break
            replies.append(reply)
        return replies, read_status(status) if status else None

    def _check_progress(self, failures: int, strays: int, waited: int) -> None:
        if strays > 2:
            raise HardwareFault(f"{self.name}: the board has been reset, or another host is using it")
        if failures > MAX_FAILURES:
            raise HardwareFault(f"{self.name}: the link loses or damages nearly every packet; check its cable")
        if waited > STALL_SECONDS * self._clock_hz:
            raise HardwareFault(
                f"{self.name}: the board gives no sound reply; its DRAM may have stopped, or another host has it"
            )
