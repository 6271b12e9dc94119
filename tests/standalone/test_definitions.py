"""The Verilog, the Python and the manual each state the system's map; they may not drift apart."""

import re
from pathlib import Path

from yolith.hardware.board_registers import BOARD_WINDOW, Board
from yolith.hardware.sources import RTL
from yolith.hardware.target_file import target
from yolith.runtime import uart

OFFSETS = {each.name: each - BOARD_WINDOW for each in Board}


def test_the_tops_defaults_are_the_target():
    text = (RTL / "board/yolith_k325t.v").read_text()
    defaults = {name: int(value) for name, value in re.findall(r"parameter integer (\w+) += (\d+)", text)}
    k325t = target("k325t")
    system = {"CLOCK_HZ": k325t.clock_mhz * 10**6, "BAUD": uart.BAUD, "MEMORY_BYTES": k325t.memory.size}
    assert defaults == k325t.parameters | system | {"SCCB_HZ": 100_000}


def test_the_verilog_has_the_same_registers():
    text = (RTL / "board/standalone/yolith_board_registers.sv").read_text()
    assert {name: 4 * int(index) for name, index in re.findall(r"(\w+) = 5'd(\d+)", text)} == OFFSETS


def test_the_manual_has_the_same_registers():
    text = (Path(__file__).parents[2] / "docs/standalone.md").read_text(encoding="utf-8")
    assert {name: int(offset, 16) for offset, name in re.findall(r"^\| (0x\w\w) \| `(\w+)`", text, re.M)} == OFFSETS
