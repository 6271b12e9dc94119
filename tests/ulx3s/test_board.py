"""The ULX3S's top level, from its UART pins to a model of its SDRAM that checks every command."""

import numpy as np
import pytest

from tests.ulx3s.board import START_UP, SimulatedBoard
from yolith.compiler import lower
from yolith.errors import HardwareFault
from yolith.hardware.board_registers import CAMERA_WINDOW, MEMORY_WINDOW, Board, Control
from yolith.hardware.target_file import target
from yolith.ir.program import Region
from yolith.runtime.driver import Driver
from yolith.runtime.uart import UartDevice
from yolith.runtime.uart_link import Link, Refused
from yolith.selftest import known

ULX3S = target("ulx3s")


@pytest.fixture
def driver(board):
    driver = Driver(UartDevice(Link(board, "board")))
    driver.load(lower(known.graph(), ULX3S))
    return driver


def test_selftest_passes(board, command):
    done = command("selftest", "--backend", "uart", "--device", "port")
    assert done.status == 0, done.err
    assert "target ulx3s" in done.out and "32.0 MiB" in done.out and "equal to the reference" in done.out


def test_the_host_shares_the_memory_with_a_running_core(driver):
    link, data = driver.device.link, np.random.default_rng(0).bytes(64)
    driver.start(known.picture())
    for address in (MEMORY_WINDOW + (16 << 20) - 32, MEMORY_WINDOW + (32 << 20) - 64):
        link.write(address, data)
        assert not link.read_word(Board.STATUS), "the frame is too short for this test"
        assert link.read(address, len(data)) == data
    driver.wait()
    assert known.digest(driver.frame().outputs) == known.SHA256


@pytest.mark.parametrize(("region", "error"), [(Region.CONSTANTS, "READ"), (Region.OUTPUT, "WRITE")])
def test_a_burst_beyond_the_memory_is_a_fault_and_writes_nothing(driver, monkeypatch, region, error):
    base, device = driver.base, driver.device
    places = [base(Region.OUTPUT, slot) for slot in (0, 1)]
    before = [device.read_memory(place, 64) for place in places]
    with monkeypatch.context() as patch, pytest.raises(HardwareFault, match=error):
        patch.setattr(driver, "base", lambda which, slot=None: base(which, slot) + (32 << 20) * (which == region))
        driver.run(known.picture())
    assert [device.read_memory(place, 64) for place in places] == before
    assert known.digest(driver.run(known.picture()).outputs) == known.SHA256


def test_what_the_board_lacks_is_refused(board):
    link = Link(board, "board")
    for address in (CAMERA_WINDOW, Board.FRAMES, MEMORY_WINDOW - 4, MEMORY_WINDOW + (32 << 20)):
        with pytest.raises(Refused):
            link.read_word(address)
    with pytest.raises(Refused):
        link.write_words(Board.CONTROL, Control.RUN)


def test_the_button_resets_the_board(board):
    assert board.run(20, button=True) == 0


def test_a_clock_that_is_too_fast_for_the_sdram_is_caught():
    """So the model is in the loop: its clock is a fifth faster than the one that the design was made for."""
    board = SimulatedBoard(ULX3S, period_ns=9.2)
    with pytest.raises(AssertionError, match="pause after power-up"):
        board.run(START_UP)
    board.power_off()
