"""Freezing and comparing, on small integer graphs."""

import numpy as np
import pytest

from tb.golden.cases import WRAPPING
from tb.golden.graphs import GraphBuilder, expected_maps
from tests.debug.faults import corrupt_weight, edit, steps_of
from yolith.compiler import lower
from yolith.debug.core import loaded
from yolith.debug.freeze import hardware_verdict
from yolith.debug.inspection import inspect_layer, walk
from yolith.debug.probes import find_probes
from yolith.hardware.registers import Register, Status
from yolith.hardware.targets import TARGETS
from yolith.ir.graph import IMAGE

TINY = TARGETS["tiny"]


@pytest.fixture(scope="module")
def sample():
    """conv1 and conv2 are siblings, conv3 has a residual, and conv5 reads a concatenation."""
    builder = GraphBuilder(3, 20, 16)
    stem = builder.conv(IMAGE, 16, 3)
    left, right = builder.conv(stem, 16), builder.conv(stem, 16)
    pooled = builder.pool(builder.conv(left, 16, 3, residual=left), 3)
    builder.conv(builder.conv([pooled, right], 16), 5)
    graph = builder.graph()
    return graph, lower(graph, TINY, use_local_ram=False, isolate_layers=True), builder.pixels()


def walked(program, graph, pixels):
    with loaded(program) as driver:
        return walk(driver, graph, pixels)


def own_faults(inspection):
    return [check.probe.name for check in inspection.differing if not check.mismatch.inherited]


def test_a_sound_core_is_exact_in_every_layer(sample):
    graph, program, pixels = sample
    inspection = walked(program, graph, pixels)
    assert inspection.exact
    assert [check.probe.name for check in inspection.checks] == [layer.name for layer in graph.layers]


def test_a_freeze_stops_after_its_layer_and_resuming_changes_nothing(sample):
    graph, program, pixels = sample
    expected, stops = expected_maps(graph, pixels), {probe.name: probe.stop for probe in find_probes(graph, program)}
    assert stops["conv1"] == stops["conv2"] == steps_of(program, "conv3")[0]
    with loaded(program) as driver:
        driver.start(pixels, stops["conv3"])
        assert Status.FROZEN in driver.wait()
        cycles = driver.device.read_register(Register.CYCLES)
        assert not driver.device.wait_interrupt(2000)
        assert driver.device.read_register(Register.CYCLES) == cycles
        assert driver.device.read_register(Register.PC) == stops["conv3"]
        np.testing.assert_array_equal(driver.read_map("conv3"), expected["conv3"])
        assert not driver.read_map("pool4").any()
        driver.resume(stops["conv3"] + 1)
        assert Status.FROZEN in driver.wait()
        driver.resume()
        assert driver.wait() == Status.DONE
        np.testing.assert_array_equal(driver.frame().outputs["conv6"], expected["conv6"])


def test_one_layer_is_judged_with_those_before_it_and_no_others(sample):
    graph, program, pixels = sample
    with loaded(program) as driver:
        corrupt_weight(driver, "conv3")
        before, after = (inspect_layer(driver, graph, pixels, steps_of(program, n)[-1] + 1) for n in ("conv2", "pool4"))
    assert before.exact
    assert [check.probe.name for check in before.checks] == ["conv0", "conv1", "conv2"]
    assert own_faults(after) == ["conv3"]


def test_two_faults_are_told_from_what_they_spoil(sample):
    graph, program, pixels = sample
    with loaded(program) as driver:
        addresses = [corrupt_weight(driver, name) for name in ("conv1", "conv5")]
        inspection = walk(driver, graph, pixels)
    assert own_faults(inspection) == ["conv1", "conv5"]
    assert [check.probe.name for check in inspection.differing] == ["conv1", "conv3", "pool4", "conv5", "conv6"]
    assert inspection.corrupt_constants.tolist() == addresses
    first = inspection.differing[0]
    places = np.argwhere(first.hardware != expected_maps(graph, pixels)["conv1"])
    assert (first.mismatch.count, first.mismatch.first) == (len(places), tuple(places[0]))


def test_a_right_answer_left_by_an_earlier_frame_does_not_hide_a_missing_write(sample):
    graph, program, pixels = sample
    # One engine writes its rows of conv5 over those of conv0, which nothing reads any more.
    shift = (program.maps["conv0"].offset - program.maps["conv5"].offset) // 16
    astray = edit(program, steps_of(program, "conv5", 1), target0=lambda address: address + shift)
    with loaded(program) as driver:
        assert walk(driver, graph, pixels).exact
        driver.load(astray)
        np.testing.assert_array_equal(driver.run(pixels).outputs["conv6"], expected_maps(graph, pixels)["conv6"])
        inspection = walk(driver, graph, pixels)
    mismatches = {check.probe.name: check.mismatch for check in inspection.differing}
    assert mismatches["conv5"].unwritten and not mismatches["conv5"].uninterrupted_only
    assert mismatches["conv0"].uninterrupted_only and not mismatches["conv0"].unwritten


def test_a_missing_dependency_does_not_vanish_under_the_walk(sample):
    graph, program, pixels = sample
    hasty = edit(program, steps_of(program, "conv3"), wait0=lambda _: 0, wait1=lambda _: 0)
    inspection = walked(hasty, graph, pixels)
    assert own_faults(inspection) == ["conv3"]
    assert inspection.differing[0].mismatch.uninterrupted_only
    assert "missing dependency" in " ".join(hardware_verdict(inspection))


def test_a_core_that_stops_is_blamed_on_its_layer_and_earlier_layers_are_kept(sample):
    graph, program, pixels = sample
    illegal = edit(program, steps_of(program, "pool4")[:1], wait0=lambda _: 1000)
    inspection = walked(illegal, graph, pixels)
    assert not inspection.exact and not inspection.differing
    assert inspection.fault.startswith("in pool4, the core stopped with ILLEGAL_INSTRUCTION")
    assert [check.probe.name for check in inspection.checks] == ["conv0", "conv1", "conv2", "conv3"]


def test_blame_is_the_same_where_layers_advance_together(sample):
    graph, _, pixels = sample
    program = lower(graph, TINY, **WRAPPING)
    assert steps_of(program, "pool4")[0] < steps_of(program, "conv0")[-1]
    illegal = edit(program, steps_of(program, "pool4")[:1], wait0=lambda _: 1000)
    assert walked(illegal, graph, pixels).fault.startswith("in pool4, the core stopped")
    hasty = walked(edit(program, steps_of(program, "conv3"), wait0=lambda _: 0, wait1=lambda _: 0), graph, pixels)
    assert hasty.differing[0].probe.name == "conv3" and hasty.differing[0].mismatch.uninterrupted_only
