"""Both commands work through the boards' back ends, here with the Verilated core behind them."""

from contextlib import closing

import pytest

from tests.boards.kernel import Kernel
from tests.boards.xdma_card import Card
from tests.boards.zynq_board import Board
from yolith.hardware.targets import TARGETS


@pytest.mark.parametrize("backend", ["xdma", "zynq"])
def test_freeze_and_profile_on_a_board(command, tiny_network, pictures, monkeypatch, tmp_path, backend):
    monkeypatch.setattr("tests.boards.kernel.CYCLES_PER_MS", 10_000)  # so that a whole YOLOv5 fits in the timeout
    kernel, tiny = Kernel(monkeypatch), TARGETS["tiny"]
    board = Card(kernel, tmp_path, tiny) if backend == "xdma" else Board(kernel, monkeypatch, tmp_path, tiny)
    device = ["--device", board.path] if backend == "xdma" else []
    common = tiny_network, pictures / "00.png", "--backend", backend, *device
    with closing(board.core):
        frozen, profiled = command("freeze", *common, "-o", tmp_path / "out"), command("profile", *common)
    assert (frozen.status, profiled.status) == (0, 0), frozen.err + profiled.err
    assert "The hardware equals the reference in all" in frozen.out
    assert "model.2.cv1 + model.2.cv2" in profiled.out
