"""The `rtl` back end: the core's Verilog, simulated by Verilator with the target's memory."""

import ctypes
from pathlib import Path

import numpy as np

from yolith.errors import HardwareFault
from yolith.hardware.sources import RTL
from yolith.hardware.targets import Target
from yolith.runtime.tools import invalidate
from yolith.runtime.verilate import build

BASE = 0x4000_0000
SLICE = 20_000  # the most cycles in one call of the simulator, so that Ctrl-C takes effect promptly


class RtlDevice:
    """A simulated core.

    Its clock runs only during a register access or `wait_interrupt`. `seed` chooses the random contents with which its
    registers and RAMs power up.

    An assertion that fails in the Verilog is a `HardwareFault`. For `optimise`, see `verilate.build`.
    """

    def __init__(
        self,
        target: Target,
        rtl: Path = RTL,
        seed: int = 1,
        memory: range | None = None,
        optimise: bool = True,
    ) -> None:
        self.memory = memory = memory or range(BASE, BASE + target.memory.size)
        self._bytes = np.zeros(len(memory), np.uint8)  # takes up only the pages that are touched
        library = build(target, rtl, optimise)
        try:
            self._library = _load(library)
        except OSError:  # it was built on another kind of machine, or against libraries that are gone
            invalidate(library)
            self._library = _load(build(target, rtl, optimise))
        timing = target.memory
        self._harness = self._library.yolith_open(
            seed, self._bytes.ctypes.data, memory.start, len(memory),
            timing.bytes_per_cycle, timing.charge_bytes, timing.latency,
        )  # fmt: skip

    def read_register(self, offset: int) -> int:
        value = ctypes.c_uint32()
        if self._checked(self._library.yolith_read(self._open(), offset, value)):
            raise HardwareFault(f"the core refused a read of register 0x{offset:x}")
        return value.value

    def write_register(self, offset: int, value: int) -> None:
        if self._checked(self._library.yolith_write(self._open(), offset, value)):
            raise HardwareFault(f"the core refused a write to register 0x{offset:x}")

    def read_memory(self, address: int, size: int) -> bytes:
        return self._bytes[self._span(address, size)].tobytes()

    def write_memory(self, address: int, data: bytes) -> None:
        self._bytes[self._span(address, len(data))] = np.frombuffer(data, np.uint8)

    def wait_interrupt(self, cycles: int) -> bool:
        slices = (min(left, SLICE) for left in range(cycles, 0, -SLICE))
        raised = any(self._checked(self._library.yolith_run(self._open(), each)) for each in slices)
        if violation := self._library.yolith_violation(self._open()):
            raise HardwareFault(f"the core broke an AXI rule: {violation.decode()}")
        return raised

    def close(self) -> None:
        if self._harness:
            self._library.yolith_close(self._harness)
            self._harness = None

    def _open(self) -> int:
        if not self._harness:
            raise ValueError("the simulator is closed")
        return int(self._harness)

    def _checked(self, result: int) -> int:
        if message := self._library.yolith_assertion():
            raise HardwareFault(f"an assertion in the core failed: {message.decode(errors='replace').strip()}")
        return result

    def _span(self, address: int, size: int) -> slice:
        if address < self.memory.start or address + size > self.memory.stop:
            raise HardwareFault(f"{size} bytes at 0x{address:x} lie outside the simulated memory")
        return slice(address - self.memory.start, address - self.memory.start + size)


def _load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    pointer, word, count = ctypes.c_void_p, ctypes.c_uint32, ctypes.c_uint64
    library.yolith_open.argtypes = [ctypes.c_int, pointer, *[count] * 5]
    library.yolith_open.restype = pointer
    library.yolith_close.argtypes = [pointer]
    library.yolith_write.argtypes = [pointer, word, word]
    library.yolith_read.argtypes = [pointer, word, ctypes.POINTER(word)]
    library.yolith_run.argtypes = [pointer, count]
    library.yolith_violation.argtypes = [pointer]
    library.yolith_violation.restype = ctypes.c_char_p
    library.yolith_assertion.restype = ctypes.c_char_p
    return library
