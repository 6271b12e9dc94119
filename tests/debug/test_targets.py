"""Freezing on the targets that have 16-bit maps, chained layers, host steps and maps that share memory."""

import numpy as np
import pytest
from lxml import html

import yolith
from tb.golden.cases import WRAPPING
from tb.golden.graphs import GraphBuilder
from tests.debug.faults import corrupt_weight, edit, steps_of
from yolith.compiler import lower
from yolith.debug.core import loaded
from yolith.debug.freeze import hardware_verdict
from yolith.debug.inspection import inspect_layer, walk
from yolith.debug.probes import find_layer, find_probes
from yolith.debug.profile import measure
from yolith.hardware.targets import TARGETS
from yolith.heads import ClassifierHead
from yolith.ir.graph import IMAGE, Activation, Conv, Graph, Padding


def darknet_like(target, bits):
    """conv0 is fused with pool1, and reorg4 is the host's."""
    builder = GraphBuilder(5, 24, 24, bits=bits, weight_bits=TARGETS[target].weight_bits if bits == 16 else 8)
    pooled = builder.pool(builder.conv(IMAGE, 16, 3), 2, 2, Padding())
    reorg = builder.reorg(builder.conv(builder.conv(pooled, 16, 3), 16, 3))
    builder.conv(builder.conv(builder.conv(reorg, 16, 3), 16, 3), 5)
    graph = builder.graph()
    return graph, lower(graph, TARGETS[target]), builder.pixels()


@pytest.mark.parametrize(("target", "bits"), [("z7020", 16), ("z7020", 8), ("k325t", 16), ("tiny", 8)])
def test_every_layer_can_be_frozen_and_every_fault_is_traced(target, bits):
    graph, program, pixels = darknet_like(target, bits)
    probes = find_probes(graph, program)
    assert {name for probe in probes for name in (probe.name, *probe.fused)} == {each.name for each in graph.layers}
    assert "conv0" in probes[0].fused and "reorg4" in program.maps
    with loaded(program) as driver:
        assert walk(driver, graph, pixels).exact
        for probe in probes:
            inspection = inspect_layer(driver, graph, pixels, probe.stop)
            assert inspection.exact and probe.name in [check.probe.name for check in inspection.checks]
        profile = measure(driver, pixels)
        assert all(0 < layer.multiplier_use <= 1 for layer in profile.layers)
        full = next(layer for layer in profile.layers if layer.names == ("conv3",))  # it pads no channel
        assert full.macs == full.busy * profile.multipliers or len(profile.target.engines) > 1
        for name in ("conv5", "conv2", "conv0"):
            corrupt_weight(driver, name)
            inspection = walk(driver, graph, pixels)
            first = inspection.differing[0]
            assert name in (first.probe.name, *first.probe.fused) and not first.mismatch.inherited
            assert sum(share.differences for share in first.mismatch.shares) == first.mismatch.count
    assert "includes conv0" in hardware_verdict(inspection)[0]


@pytest.fixture(scope="module")
def chain():
    builder, name = GraphBuilder(0, 16, 8), IMAGE
    for _ in range(5):
        name = builder.conv(name, 16, 3)
    graph = builder.graph()
    program = lower(graph, TARGETS["tiny"], **WRAPPING)
    assert program.maps.keys() == {IMAGE, "conv4"}
    return graph, program, builder.pixels()


@pytest.mark.parametrize("name", ["conv1", "conv3"])
def test_a_wrong_layer_is_named_although_its_map_stays_on_chip(chain, name):
    graph, program, pixels = chain
    probe, note = find_layer(name, None, find_probes(graph, program))
    assert (probe.name, note) == (name, "")
    with loaded(program) as driver:
        sound = walk(driver, graph, pixels)
        assert sound.exact and len(sound.checks) == len(graph.layers)
        corrupt_weight(driver, name)
        for inspection in walk(driver, graph, pixels), inspect_layer(driver, graph, pixels, probe.stop):
            assert [check.probe.name for check in inspection.differing if not check.mismatch.inherited] == [name]
        assert driver.program is program


def test_a_fault_of_the_local_ram_is_traced_to_the_layer_that_reads_it(chain):
    graph, program, pixels = chain
    astray = edit(program, steps_of(program, "conv2"), source0=lambda address: address ^ 1)
    with loaded(astray) as driver:
        for inspection in walk(driver, graph, pixels), inspect_layer(driver, graph, pixels, len(program.steps)):
            first = inspection.differing[0]
            assert (first.probe.name, first.mismatch.on_chip) == ("conv2", ("conv1",))
            assert "keeps conv1 on chip" in " ".join(hardware_verdict(inspection))


def test_a_race_is_traced_to_a_map_that_is_overwritten_before_the_frame_ends():
    builder, name = GraphBuilder(1, 4, 4, bits=16, weight_bits=16), IMAGE
    for _ in range(6):
        name = builder.conv(name, 8, 3)
    graph, pixels = builder.graph(), builder.pixels()
    program = lower(graph, TARGETS["k325t"])
    with loaded(edit(program, steps_of(program, "conv1"), wait0=lambda _: 0)) as driver:
        first = walk(driver, graph, pixels).differing[0]
        late = inspect_layer(driver, graph, pixels, len(program.steps))
    assert first.probe.name == "conv1" and first.mismatch.uninterrupted_only
    assert "conv1" in late.unread
    assert "Already overwritten" in " ".join(hardware_verdict(late))


def test_a_16_bit_classifier_gets_its_page(command, pictures, monkeypatch, tmp_path):
    random = np.random.default_rng(0)

    def conv(name, source, shape, groups=1):
        weight, bias = (random.normal(0, 0.2, each).astype(np.float32) for each in (shape, shape[0]))
        return Conv(name, (source,), weight, bias, 1, Padding(), groups, Activation("linear"))

    nodes = (
        conv("stem", IMAGE, (8, 3, 5, 5)),
        conv("pool", "stem", (8, 1, 4, 4), 8),
        conv("dense", "pool", (7, 8, 1, 1)),
    )
    graph = Graph(3, nodes, ClassifierHead("dense"), tuple("abcdefg"), (8, 8))
    monkeypatch.setattr("yolith.frontend.load", lambda *_, **__: graph)
    yolith.compile("model", pictures, target="k325t").save(tmp_path / "net.ylt")
    result = command("freeze", tmp_path / "net.ylt", pictures / "00.png", "-o", tmp_path)
    assert result.status == 0
    assert np.load(tmp_path / "002-dense.hardware.npy").dtype == np.int16
    page = html.parse(tmp_path / "freeze.html")
    assert min(map(float, page.xpath("//tbody/tr/td[5]/text()"))) > 20
    assert "all channels" in page.xpath("string(//div[@id='layer-2'] | //h2[@id='layer-2']/following-sibling::div)")
