"""The top level that `make route` routes, under Verilator, reached only through its pins."""

import ctypes
import os
import tempfile
from functools import cache
from pathlib import Path

from scripts.route import design
from yolith.runtime import verilate

HERE = Path(__file__).parent
FASTEST_DIVISOR = 2  # cycles in a bit; at the board's own rate, loading a network would take hours to simulate
PATIENCE = 100_000  # cycles for a reply to begin
START_UP = 30_000  # cycles that the SDRAM's start-up takes, at most


@cache
def library(target, divisor, covered=False):
    with tempfile.TemporaryDirectory() as folder:
        top = design.write(target, round(design.pll(target.clock_mhz).mhz * 10**6 / divisor), Path(folder))
        options = [
            *(design.TOP if each == "yolith_core" else each for each in verilate.OPTIONS if each != "--no-assert"),
            *("-DYOLITH_ASSERTIONS", "--pins-inout-enables", "-Wno-lint", "-Wno-style"),
            *(f"-G{name}={value}" for name, value in top.parameters.items()),
            *verilate.COVERAGE * covered,
        ]
        sources = [*top.sources, *design.STAND_INS, HERE / "harness.cpp", HERE / "sdram.h"]
        loaded = ctypes.CDLL(str(verilate.cached_library(f"board-{target.name}", sources, options)))
    loaded.board_open.restype, loaded.board_fault.restype = ctypes.c_void_p, ctypes.c_char_p
    return loaded


class SimulatedBoard:
    """A serial port for a `Link`. The clock runs only within its methods, which fail if the SDRAM was mistreated."""

    in_waiting = 4096  # `read` gives what there is, up to this

    def __init__(self, target, divisor=FASTEST_DIVISOR, period_ns=None, seed=1, coverage=None):
        """`period_ns` is the clock's as the SDRAM sees it: the PLL's, unless it is given. `coverage` is a file."""
        self._library, self._coverage = library(target, divisor, bool(coverage)), coverage
        period = ctypes.c_double(period_ns or 1000 / design.pll(target.clock_mhz).mhz)
        self._board = ctypes.c_void_p(self._library.board_open(seed, divisor, period))

    def run(self, cycles, button=False):
        """Gives the LEDs."""
        return self._checked(self._library.board_run(self._board, button, cycles))

    def write(self, data):
        self._library.board_send(self._board, data, len(data))

    def read(self, size):
        buffer = ctypes.create_string_buffer(size)
        count = self._checked(self._library.board_receive(self._board, buffer, size, PATIENCE))
        return buffer.raw[:count]

    def close(self):
        """A board stays on when the host closes its port."""

    def power_off(self):
        self._library.board_close(self._board, os.fsencode(self._coverage or ""))

    def _checked(self, result):
        fault = self._library.board_fault(self._board).decode()
        assert not fault, fault
        return result
