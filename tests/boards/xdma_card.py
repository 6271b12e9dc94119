"""A PCIe card behind the XDMA driver's nodes, with the Verilated core on it. PCIe itself is not simulated."""

import ctypes
import errno
import mmap
import os
from collections import deque
from typing import NamedTuple

from yolith.hardware.registers import Register, Status
from yolith.runtime import xdma
from yolith.runtime.rtl import RtlDevice

ERESTARTSYS = 512  # what the driver gives when a transfer times out
TRANSFER_CYCLES = 50  # the core runs on while the host moves data


class Transfer(NamedTuple):
    writes: bool
    address: int
    size: int
    core_busy: bool


class Card:
    """The attributes of the first group inject faults."""

    def __init__(self, kernel, folder, target):
        self.longest = 0x7FFFF000  # bytes that one DMA call moves
        self.outcomes = deque()  # of the next DMA calls: an errno, 0 for no bytes, or None for success
        self.stale_events = 0
        self.event_is_lost = self.core_is_stuck = self.link_is_down = False
        self.decode = lambda address: address
        self.corrupt = lambda data: data
        self.registers = {}  # that read as given

        self.core = RtlDevice(target, memory=xdma.MEMORY)
        self.path = str(folder / "xdma0")
        self.transfers = []
        self._position = 0
        self._level = self._event = False
        kernel.add(folder / "xdma0_user", pread=self._read_register, pwrite=self._write_register)
        kernel.add(folder / "xdma0_h2c_0", pwrite=self._write)
        kernel.add(folder / "xdma0_c2h_0", seek=self._seek, readinto=self._read)
        kernel.add(folder / "xdma0_events_0", poll=self._poll, read=self._read_event)

    def _read_register(self, count, offset):
        value = 0xFFFF_FFFF if self.link_is_down else self.registers.get(offset, self.core.read_register(offset))
        return value.to_bytes(4, "little")

    def _write_register(self, data, offset):
        self.core.write_register(offset, int.from_bytes(data[:4], "little"))
        self._run(4)
        return 4

    def _seek(self, position):
        self._position = position

    def _read(self, buffer):
        """The position stays where it was."""
        count = self._transfer(False, buffer, self._position)
        buffer[:count] = self.core.read_memory(self.decode(self._position), count)
        return count

    def _write(self, buffer, address):
        count = self._transfer(True, buffer, address)
        self.core.write_memory(self.decode(address), self.corrupt(bytes(buffer[:count])))
        return count

    def _transfer(self, writes, buffer, address):
        host_address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))  # which refuses an empty or read-only one
        if host_address % mmap.PAGESIZE != address % mmap.PAGESIZE:
            raise OSError(errno.EINVAL, "misaligned")
        outcome = self.outcomes.popleft() if self.outcomes else None
        if outcome:
            raise OSError(outcome, os.strerror(outcome))
        count = 0 if outcome == 0 else min(len(buffer), self.longest)
        busy = bool(self.core.read_register(Register.STATUS) & Status.BUSY)
        self.transfers.append(Transfer(writes, address, count, busy))
        self._run(TRANSFER_CYCLES)
        return count

    def _run(self, cycles):
        """An MSI is sent when the line rises, and the driver keeps one flag for any number of them."""
        if self.core_is_stuck:
            return
        if self._level:
            self.core.read_register(Register.IDENTITY)  # time enough for a cleared line to fall
            self._level = self.core.wait_interrupt(1)
        if not self._level and self.core.wait_interrupt(cycles):
            self._level, self._event = True, not self.event_is_lost

    def _poll(self, cycles):
        if self.stale_events and not self._event:
            self.stale_events -= 1
            self._event = True
        if not self._event:
            self._run(cycles)
        return self._event

    def _read_event(self, count):
        if count != 4:
            raise OSError(errno.EPROTO, "the count must be 4")
        assert self._event, "this read would block for ever"
        self._event = False
        return (1).to_bytes(4, "little")
