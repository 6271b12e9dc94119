import pytest
import serial

from tb.folders import coverage_file
from tests.ulx3s.board import START_UP, SimulatedBoard
from yolith.hardware.target_file import target


@pytest.fixture
def board(monkeypatch, request):
    """Switched on, and at the other end of any serial port."""
    board = SimulatedBoard(target("ulx3s"), coverage=coverage_file(request))
    assert board.run(1000) == 0
    assert board.run(START_UP) == 1
    monkeypatch.setattr(serial, "Serial", lambda *_, **__: board)
    yield board
    board.power_off()
