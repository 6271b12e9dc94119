"""The `rtl` back end's core, with the controller in place of its simulated memory."""

import ctypes
from collections import Counter
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

from scripts.dram import controller
from yolith.errors import HardwareFault
from yolith.files import scratch_folder
from yolith.hardware.targets import Target
from yolith.runtime import verilate
from yolith.runtime.rtl import RtlDevice

HARNESS = Path(__file__).parent / "harness"
OPTIONS = (
    *("--cc", "--exe", "--build", "--top-module", controller.TOP, "-O3", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared", "-MAKEFLAGS", "OPT_FAST=-O1"),
    *("-o", verilate.LIBRARY),
)


@dataclass(frozen=True)
class Timings:
    """What the chips demand, in clocks of 1.25 ns: DDR3-1600 11-11-11, 4 Gbit, x16. LiteDRAM has its own table."""

    cl: int = 11
    cwl: int = 8
    rcd: int = 11
    rp: int = 11
    ras: int = 28
    rrd: int = 6
    faw: int = 32
    wr: int = 12
    wtr: int = 6
    rtp: int = 6
    rfc: int = 208
    refi: int = 6240


DDR3_1600 = Timings()


class DramDevice(RtlDevice):
    """The host's reads and writes go straight to the chips' contents, and take no time."""

    def __init__(self, target: Target, split: bool = False, timings: Timings = DDR3_1600) -> None:
        self._controller = _library(split)
        super().__init__(target, memory=range(controller.SIZE))
        limits = astuple(timings)
        self._dram = self._controller.dram_open(
            self._bytes.ctypes.data, (ctypes.c_int64 * len(limits))(*limits),
            controller.PHY.read_latency, controller.PHY.write_latency,
            target.axi_bits // 8, target.clock_mhz, controller.CLOCK_MHZ,
        )  # fmt: skip
        self._library.yolith_attach(ctypes.c_void_p(self._harness), ctypes.c_void_p(self._dram))

    def counts(self) -> Counter[str]:
        """The counts since power-up, by the names that harness/tally.h and harness/dram.cpp give them."""
        self._open()
        lines = self._controller.dram_counts(self._dram).decode().splitlines()
        return Counter({name: int(count) for name, count in map(str.split, lines)})

    def wait_interrupt(self, cycles: int) -> bool:
        raised = super().wait_interrupt(cycles)
        if rule := self._controller.dram_violation(self._dram):
            raise HardwareFault(f"the controller broke a rule of DDR3: {rule.decode()}")
        return raised

    def close(self) -> None:
        if self._harness:
            super().close()
            self._controller.dram_close(self._dram)


@cache
def _library(split: bool) -> ctypes.CDLL:
    with scratch_folder() as folder:
        generated = folder / f"{controller.TOP}.v"
        generated.write_text(controller.verilog(split), encoding="utf-8")
        sources = [generated, HARNESS / "dram.cpp", *sorted(HARNESS.glob("*.h")), verilate.HARNESS / "outside.h"]
        library = ctypes.CDLL(str(verilate.cached_library(controller.TOP, sources, list(OPTIONS))))
    pointer = ctypes.c_void_p
    library.dram_open.argtypes = [pointer, pointer, *[ctypes.c_uint64] * 5]
    library.dram_open.restype = pointer
    library.dram_close.argtypes = library.dram_violation.argtypes = library.dram_counts.argtypes = [pointer]
    library.dram_violation.restype = library.dram_counts.restype = ctypes.c_char_p
    return library
