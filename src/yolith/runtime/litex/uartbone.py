"""LiteX's UART bridge. A command is a code, a number of words and a word's address, and all is big-endian."""

import struct
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import serial

from yolith.errors import HardwareFault
from yolith.runtime.litex.window import swapped

_COMMAND = struct.Struct(">BBI")
_WRITE, _READ = 1, 2
BRIDGE_TIMEOUT = 0.1  # seconds, after which the bridge abandons a command
MAX_SILENCES = 6


class UartBone:
    """The bridge cannot listen while it speaks, so each read is answered before the next command is sent.

    A lost byte puts the bridge out of step. A read then times out, by when the bridge has abandoned its command too.
    """

    def __init__(self, port: serial.Serial, name: str) -> None:
        self._port, self.name = port, name
        self._silences = 0

    @staticmethod
    def patience(baud: int) -> float:
        """The seconds that a read may take, behind the bytes that an adapter may still hold."""
        return 2 * BRIDGE_TIMEOUT + 10 * 8192 / baud

    def write(self, address: int, data: bytes) -> None:
        with self._reporting():
            self._port.write(_COMMAND.pack(_WRITE, len(data) // 4, address) + swapped(data))

    def read(self, spans: Sequence[tuple[int, int]]) -> list[bytes | None]:
        replies: list[bytes | None] = []
        with self._reporting():
            for address, words in spans:
                self._port.flush()
                self._port.reset_input_buffer()
                self._port.write(_COMMAND.pack(_READ, words, address))
                data = self._port.read(4 * words)
                self._silences = 0 if data else self._silences + 1
                if self._silences >= MAX_SILENCES:
                    raise HardwareFault(
                        f"{self.name}: the board does not answer at {self._port.baudrate} baud; check its cable and "
                        "its bitstream, and give any other rate that it was built for as PORT@BAUD"
                    )
                replies.append(swapped(data) if len(data) == 4 * words else None)
        return replies

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error) as error:
            raise HardwareFault(f"{self.name}: the serial port has gone; check its cable") from error
