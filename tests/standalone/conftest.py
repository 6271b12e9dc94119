from contextlib import closing

import pytest

from tb.folders import coverage_file
from yolith.hardware.target_file import target
from yolith.runtime.uart import UartDevice
from yolith.runtime.uart_link import Link
from yolith.standalone.simulator import SimulatedBoard


@pytest.fixture
def board(request):
    with closing(SimulatedBoard(target("k325t"), coverage=coverage_file(request))) as opened:
        yield opened


@pytest.fixture
def device(board):
    return UartDevice(Link(board, "board"))
