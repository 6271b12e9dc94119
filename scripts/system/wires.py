"""The host's end of a simulated serial line or Ethernet cable, as the objects that the back end's own code drives."""

import random
import struct
import zlib
from collections import Counter
from ipaddress import IPv4Address

from scripts.system.simulator import Simulator
from yolith.hardware import gateway
from yolith.runtime.litex.uartbone import UartBone

# The time from a reply's last bit to the first of what the host sends next. These are assumptions: one USB frame, and
# a usual figure for Linux's network stack.
SERIAL_TURNAROUND, ETHERNET_TURNAROUND = 1e-3, 50e-6

PREAMBLE = b"\x55" * 7 + b"\xd5"
HOST_MAC, HOST_ADDRESS = bytes.fromhex("020000000001"), IPv4Address("192.168.1.100").packed
ARP, IPV4, UDP = b"\x08\x06", b"\x08\x00", 17
_ARP_OPENING = bytes.fromhex("0001 0800 0604")


class Faults:
    """Mistreats a share of the messages, each in one of the ways that `kinds` names."""

    def __init__(self, share: float = 0, kinds: tuple[str, ...] = ("lost", "repeated"), seed: int = 0) -> None:
        self.share, self._kinds, self._random = share, kinds, random.Random(seed)
        self.counts: Counter[str] = Counter()
        self._late: list[bytes] = []

    def __call__(self, message: bytes) -> list[bytes]:
        """A repeated message comes twice at once, and a third time with the next one that is repeated."""
        if self._random.random() >= self.share:
            return [message]
        kind, at = self._random.choice(self._kinds), self._random.randrange(len(message))
        self.counts[kind] += 1
        if kind == "repeated":
            late, self._late = self._late, [message]
            return [message, message, *late]
        flipped = bytes([message[at] ^ 1 << self._random.randrange(8)])
        return {"lost": [], "cut": [message[: at + 1]], "damaged": [message[:at] + flipped + message[at + 1 :]]}[kind]


class SerialLine:
    """Stands in for a `serial.Serial`."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self.faults, self._received = simulator, Faults(), b""
        self.baudrate = simulator.twin.link.baud
        self.timeout, self.turnaround = UartBone.patience(self.baudrate), SERIAL_TURNAROUND

    def write(self, data: bytes) -> None:
        for message in self.faults(data):
            self._simulator.send(message, self.turnaround)

    def flush(self) -> None:
        while self._simulator.sending:
            self._received += self._simulator.receive(self._simulator.cycles + 100) or b""

    def reset_input_buffer(self) -> None:
        self._received = b""

    def read(self, size: int) -> bytes:
        until = self._simulator.after(self.timeout)
        while len(self._received) < size and (byte := self._simulator.receive(until)):
            self._received += byte
        data, self._received = self._received[:size], self._received[size:]
        return b"".join(self.faults(data)[:1]) if data else data

    def close(self) -> None:
        pass


class Cable:
    """Stands in for a connected UDP socket, and for the host's ARP and IP below it."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self.faults, self._timeout = simulator, Faults(), 0.0
        self._board = IPv4Address(simulator.twin.link.address).packed
        self._board_mac, self._datagrams = b"\xff" * 6, list[bytes]()
        self._send_arp(1)
        until = simulator.after(0.001)
        while self._board_mac[0] & 1 and (frame := simulator.receive(until)):
            self._take(frame)

    def settimeout(self, seconds: float) -> None:
        self._timeout = seconds

    def send(self, data: bytes) -> int:
        udp = struct.pack(">4H", gateway.ETHERBONE_PORT, gateway.ETHERBONE_PORT, 8 + len(data), 0) + data
        header = struct.pack(">BxH2xHBB2x", 0x45, 20 + len(udp), 0x4000, 64, UDP) + HOST_ADDRESS + self._board
        checksum = 0xFFFF - int.from_bytes(header) % 0xFFFF
        self._send_frame(IPV4, header[:10] + (checksum % 0xFFFF).to_bytes(2) + header[12:] + udp)
        return len(data)

    def recv(self, size: int) -> bytes:
        until = self._simulator.after(self._timeout)
        while not self._datagrams:
            if (frame := self._simulator.receive(until)) is None:
                raise TimeoutError
            for each in self.faults(frame):
                self._take(each)
        return self._datagrams.pop(0)[:size]

    def close(self) -> None:
        pass

    def _take(self, frame: bytes) -> None:
        body, check = frame[len(PREAMBLE) : -4], frame[-4:]
        if not frame.startswith(PREAMBLE) or zlib.crc32(body) != int.from_bytes(check, "little"):
            return
        kind, payload = body[12:14], body[14:]
        if kind == ARP and payload[24:28] == HOST_ADDRESS:
            self._board_mac = body[6:12]
            if payload[7] == 1:
                self._send_arp(2)
        elif kind == IPV4 and body[:6] == HOST_MAC and payload[9] == UDP and int.from_bytes(payload[:20]) % 0xFFFF == 0:
            port, length = struct.unpack_from(">2H", payload, 22)
            if (payload[12:20], port) == (self._board + HOST_ADDRESS, gateway.ETHERBONE_PORT):
                self._datagrams.append(payload[28 : 20 + length])

    def _send_arp(self, operation: int) -> None:
        addresses = HOST_MAC + HOST_ADDRESS + self._board_mac + self._board
        self._send_frame(ARP, _ARP_OPENING + operation.to_bytes(2) + addresses, mistreat=False)

    def _send_frame(self, kind: bytes, payload: bytes, mistreat: bool = True) -> None:
        body = (self._board_mac + HOST_MAC + kind + payload).ljust(60, b"\0")
        frame = PREAMBLE + body + zlib.crc32(body).to_bytes(4, "little")
        for each in self.faults(frame) if mistreat else [frame]:
            self._simulator.send(each, ETHERNET_TURNAROUND)
