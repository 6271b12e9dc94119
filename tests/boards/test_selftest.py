from contextlib import closing

import pytest

from yolith.hardware.registers import Register
from yolith.hardware.targets import TARGETS
from yolith.runtime.uart import UartDevice
from yolith.runtime.uart_link import Link
from yolith.selftest import check_core, known
from yolith.standalone.simulator import SimulatedBoard

STEPS = ["identity", "registers", "memory", "interrupt", "frame", "passed"]


def steps(outcome):
    return [line.partition(":")[0] for line in outcome.out.splitlines()]


def test_every_back_end_with_a_core_passes(command, card):
    for arguments in (["--target", "tiny"], ["--backend", "xdma", "--device", card.path]):
        outcome = command("selftest", *arguments)
        assert (outcome.status, steps(outcome)) == (0, STEPS), outcome.err
        assert "target tiny" in outcome.out


def test_the_zynq_passes_and_fails_without_its_cache_operations(command, board):
    assert steps(command("selftest", "--backend", "zynq")) == STEPS
    board.skipped.add("flush")
    assert "memory: wrote" in command("selftest", "--backend", "zynq").err


@pytest.mark.parametrize("backend", ["ref", "float"])
def test_the_host_s_back_ends_pass(command, backend):
    """On `ref`, this is what ties the stored digest to the reference."""
    outcome = command("selftest", "--backend", backend)
    assert (outcome.status, steps(outcome)) == (0, ["frame", "passed"]), outcome.err


def upper_lanes_dropped(data):
    return bytes(byte if index % 32 < 16 else 0 for index, byte in enumerate(data))


@pytest.mark.parametrize(
    ("fault", "step"),
    [
        ({"registers": {Register.IDENTITY: 0}}, "identity"),
        ({"registers": {Register.SCRATCH: 1}}, "registers"),
        ({"corrupt": upper_lanes_dropped}, "memory"),
        ({"decode": lambda address: address & ~(1 << 29)}, "memory"),
        ({"decode": lambda address: address & ~(1 << 6)}, "memory"),
        ({"event_is_lost": True}, "interrupt"),
        ({"stale_events": 1000}, "interrupt"),
    ],
    ids=["no-core", "stuck-bits", "half-width-bus", "half-size-memory", "low-address-line", "no-irq", "endless-irq"],
)
def test_a_fault_fails_at_its_own_step(command, card, fault, step):
    vars(card).update(fault)
    outcome = command("selftest", "--backend", "xdma", "--device", card.path)
    assert outcome.status == 1 and outcome.err.startswith(f"yolith: error: {step}:")
    assert steps(outcome) == STEPS[: STEPS.index(step)]


@pytest.mark.parametrize("arguments", [["--target", "tiny"], ["--backend", "ref"]])
def test_another_result_fails(command, monkeypatch, arguments):
    picture = known.picture()
    monkeypatch.setattr(known, "picture", lambda: picture ^ 1)
    outcome = command("selftest", *arguments)
    assert outcome.status == 1 and "error: frame:" in outcome.err


def test_mistakes_exit_with_2(command, card):
    for arguments, message in (
        (["--backend", "gpu"], "no back end"),
        (["--backend", "ref", "--device", card.path], "takes no device"),
        (["--backend", "xdma", "--device", card.path, "--target", "z7100"], "the core is tiny"),
    ):
        outcome = command("selftest", *arguments)
        assert outcome.status == 2 and message in outcome.err


def test_the_stand_alone_board_passes_over_its_uart():
    with closing(SimulatedBoard(TARGETS["k325t"])) as board:
        lines = list(check_core(UartDevice(Link(board, "board"))))
    assert [line.partition(":")[0] for line in lines] == STEPS[:-1] and "k325t" in lines[0]
