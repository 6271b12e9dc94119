"""The simulated memory is as slow as the benchmarks say."""

from dataclasses import replace

import pytest

from tb.golden.graphs import GraphBuilder
from tb.golden.measures import moved_bytes
from tests.hardware.checks import run_exactly
from yolith.hardware.targets import TARGETS
from yolith.ir.graph import IMAGE

Z7100 = TARGETS["z7100"]


def with_memory(**changes):
    return replace(Z7100, memory=replace(Z7100.memory, **changes))


def through_memory(graph, pixels, target):
    return run_exactly(graph, pixels, target, use_local_ram=False)


def copies(height, width):
    build = GraphBuilder(0, height, width)
    build.conv(build.conv(build.conv(IMAGE, 16), 16), 16)
    return build.graph(), build.pixels()


@pytest.mark.parametrize("rate", [6, 24])
def test_reads_and_writes_share_the_bytes_of_a_cycle(rate):
    program, cycles = through_memory(*copies(96, 128), with_memory(bytes_per_cycle=rate))
    assert 0.8 * rate < moved_bytes(program, Z7100)[0] / cycles <= rate


def test_a_short_burst_pays_for_a_whole_unit():
    graph, pixels = copies(256, 1)
    _, cycles = through_memory(graph, pixels, with_memory(bytes_per_cycle=4))
    assert cycles >= 6 * 256 * 64 / 4


def test_each_dependent_layer_waits_for_a_read_and_a_write():
    quick, slow = (through_memory(*copies(1, 1), with_memory(latency=latency))[1] for latency in (60, 1060))
    assert slow - quick >= 6 * 950
