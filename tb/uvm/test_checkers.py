"""The scoreboard and the monitors must be able to fail."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tb.golden import cases, recipes
from tb.runner import BenchFailure
from tb.uvm.memory_agent import check_address
from tb.uvm.pins import ProtocolError
from tb.uvm.sequences import frames

pytestmark = [pytest.mark.targets("tiny"), pytest.mark.one_seed]


@pytest.fixture
def small(target, seed):
    return cases.directed(recipes.small, target, seed, engines=(0,))


def test_a_wrong_value_fails(core, small):
    small.expected[0]["conv0"][3, 2, 5] ^= 1
    with pytest.raises(BenchFailure, match="conv0 is wrong at channel 3, row 2, column 5"):
        core(frames.Frames, [small])


def test_a_missing_result_fails(core, small):
    program = replace(small.program, instructions=np.delete(small.program.instructions, -2, axis=0))
    with pytest.raises(BenchFailure, match=r"results are missing: \d+ bytes of conv1"):
        core(frames.Frames, [replace(small, program=program)])


def test_a_write_outside_the_outputs_fails(core, small):
    steps = tuple(step for step in small.program.steps if "conv1" not in step.layers)
    with pytest.raises(BenchFailure, match="outside every layer's output"):
        core(frames.Frames, [replace(small, program=replace(small.program, steps=steps))])


@pytest.mark.simulators("icarus")
def test_an_unknown_output_fails(core, small):
    with pytest.raises(BenchFailure, match=r"s_axil_rdata is unknown"):
        core(frames.UnwrittenTrace, [small])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"addr": 0xE20}, "crosses 4 KB"),
        ({"addr": 0x10}, "not aligned"),
        ({"addr": 0, "len": 16}, "more than 16 beats"),
        ({"size": 4}, "narrower"),
        ({"burst": 2}, "not INCR"),
    ],
)
def test_a_bad_burst_fails(change, message):
    sound = {"id": 0, "addr": 0xE00, "len": 15, "size": 5, "burst": 1}
    check_address(SimpleNamespace(**sound), 32)
    with pytest.raises(ProtocolError, match=message):
        check_address(SimpleNamespace(**sound | change), 32)
