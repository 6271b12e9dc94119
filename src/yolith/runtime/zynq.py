"""The `zynq` back end: Linux on a Zynq's or a Kria's ARM, with UIO for registers and interrupt, u-dma-buf for memory.

The core reaches memory through the HP ports, which are not coherent with the ARM's caches. So the cache is flushed
after every write, and invalidated before every read.
"""

import mmap
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from yolith.errors import HardwareFault, YolithError
from yolith.hardware import layout, registers
from yolith.hardware.registers import Register
from yolith.runtime.driver import Driver
from yolith.runtime.nodes import lock, open_node, take_event

REGISTERS = 0x4000_0000  # on a Zynq-7000's GP0 port
KRIA_REGISTERS = 0xA000_0000  # on a Zynq UltraScale+'s HPM0 port
UIO_NAME = "yolith"  # both are given by the overlays, vivado/*.dtso
BUFFER_NAME = "yolith-memory"
DEVICES = Path("/dev")
CLASSES = Path("/sys/class")
CACHE_LINE = 64  # a Cortex-A53's, and two of a Cortex-A9's
TO_DEVICE, FROM_DEVICE = 1, 2

_NO_UIO = "load the device-tree overlay and uio_pdrv_genirq, as in docs/board-zynq.md or board-kv260.md"
_NO_BUFFER = "load the device-tree overlay and u-dma-buf, as in docs/board-zynq.md or board-kv260.md"


class ZynqDevice:
    """`path` is the core's UIO node, such as /dev/uio1. Without it, the node is found by its name."""

    def __init__(self, path: str | None = None) -> None:
        with ExitStack() as stack:
            self._uio = stack.enter_context(open_node(_find_uio(path), "r+", _NO_UIO))
            lock(self._uio)
            buffer = stack.enter_context(open_node(DEVICES / BUFFER_NAME, "r+", _NO_BUFFER))
            folder = CLASSES / "u-dma-buf" / BUFFER_NAME
            self._flush, self._invalidate = (
                stack.enter_context(open_node(folder / name, "r+", _NO_BUFFER))
                for name in ("sync_for_device", "sync_for_cpu")
            )
            start, size = (int((folder / name).read_text(), 0) for name in ("phys_addr", "size"))
            self.memory = range(start, start + size - size % layout.PAGE)
            if self.memory.stop > 2**32:
                raise YolithError(
                    f"the DMA buffer is at 0x{start:x}, beyond the core's 32-bit addresses; "
                    "give its node in the device tree `dma-mask = <32>`"
                )
            self._bytes = stack.enter_context(mmap.mmap(buffer.fileno(), len(self.memory)))
            # An element of this array is one 32-bit access, which a slice of the map need not be.
            self._words = np.frombuffer(mmap.mmap(self._uio.fileno(), 1 << registers.ADDRESS_BITS), np.uint32)
            stack.callback(delattr, self, "_words")  # the map holds the node open, and with it the lock
            self._make_ready()
            self._opened = stack.pop_all()

    def read_register(self, offset: int) -> int:
        return int(self._words[offset // 4])

    def write_register(self, offset: int, value: int) -> None:
        self._words[offset // 4] = value

    def read_memory(self, address: int, size: int) -> bytes:
        span = self._span(address, size)
        self._invalidate.write(_cache_command(span, FROM_DEVICE))
        return self._bytes[span]

    def write_memory(self, address: int, data: bytes) -> None:
        span = self._span(address, len(data))
        # A cache line is written back whole. So a line that is only partly written here must first be read again, or
        # stale bytes would replace what the core wrote in the rest of it.
        for edge in (span.start, span.stop):
            if edge % CACHE_LINE:
                self._invalidate.write(_cache_command(slice(edge, edge), FROM_DEVICE))
        self._bytes[span] = data
        self._flush.write(_cache_command(span, TO_DEVICE))

    def wait_interrupt(self, cycles: int) -> bool:
        self._uio.write((1).to_bytes(4, sys.byteorder))  # the kernel masks the interrupt each time that it fires
        return take_event(self._uio, cycles)

    def close(self) -> None:
        self._opened.close()

    def _make_ready(self) -> None:
        """Resets the core and flushes the cache, before the buffer is used.

        A killed process may have left the core running, and dirty cache lines that would later overwrite its results.
        The reset comes first, and waits for the core's bursts to finish.
        """
        if (identity := self.read_register(Register.IDENTITY)) != registers.IDENTITY:
            raise HardwareFault(f"no Yolith core answers: its identity register reads 0x{identity:08x}")
        Driver(self).reset()
        self._flush.write(_cache_command(slice(0, len(self.memory)), TO_DEVICE))

    def _span(self, address: int, size: int) -> slice:
        if address < self.memory.start or address + size > self.memory.stop:
            raise HardwareFault(f"{size} bytes at 0x{address:x} lie outside the DMA buffer")
        return slice(address - self.memory.start, address - self.memory.start + size)


def _find_uio(path: str | None) -> Path:
    """Finds the core's node by its name.

    No other device is ever probed, since a read that nothing answers hangs a Zynq.
    """
    ours = sorted(
        DEVICES / name.parent.name
        for name in CLASSES.glob("uio/*/name")
        if name.read_text().strip().partition("@")[0] == UIO_NAME
    )
    if not ours:
        raise YolithError(f"no UIO device is named {UIO_NAME}; {_NO_UIO}")
    if path is not None and Path(path).resolve() not in [each.resolve() for each in ours]:
        raise YolithError(f"{path}: not a Yolith core; {ours[0]} is one")
    return Path(path or ours[0])


def _cache_command(span: slice, direction: int) -> bytes:
    """The text that tells u-dma-buf, in a single write, to synchronise every cache line that a span touches."""
    start = span.start - span.start % CACHE_LINE
    size = layout.align(span.stop, CACHE_LINE) - start
    return f"0x{start:08X}{size | direction << 2 | 1:08X}".encode()
