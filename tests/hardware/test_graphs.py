"""The compiler and the RTL together, against the reference, on graphs that no real network has."""

from dataclasses import replace

import numpy as np
import pytest

from tb.golden.cases import WRAPPING
from tb.golden.graphs import AWKWARD_CHANNELS, GraphBuilder, random_graph
from tb.golden.measures import moved_bytes
from tests.hardware.checks import poisoned_driver, run_exactly, wrong_maps
from yolith import UnsupportedModel
from yolith.compiler import lower
from yolith.debug.exposure import exposed
from yolith.debug.profile import measure
from yolith.hardware import isa
from yolith.hardware.targets import REFERENCE_TARGETS, TARGETS
from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import Source

TINY, Z7020, K325T = TARGETS["tiny"], TARGETS["z7020"], TARGETS["k325t"]
MODES = [(name, bits) for name in REFERENCE_TARGETS for bits in sorted({8, TARGETS[name].activation_bits})]


def widths(target, bits):
    return {"bits": bits, "weight_bits": target.weight_bits if bits == 16 else 8}


def fields(program, name):
    return [isa.decode(words)[name] for words in program.instructions[:-1]]


@pytest.mark.parametrize(("name", "bits"), MODES)
def test_random_graphs_run_exactly_or_are_refused_by_name(name, bits):
    target, refused = TARGETS[name], 0
    for seed in range(24):
        products = seed % 2 == 0
        channels = AWKWARD_CHANNELS + ((160, 255) if seed % 6 == 0 else ())
        graph, pixels = random_graph(seed, side=20, channels=channels, products=products, **widths(target, bits))
        graph = replace(graph, outputs=tuple(layer.name for layer in graph.layers[-3:]))
        engines = [None, (0,), (1,)][seed % 3] if len(target.engines) == 2 else None
        try:
            run_exactly(
                graph, pixels, target, engines=engines, use_local_ram=seed % 4 > 0, **(WRAPPING if seed % 2 else {})
            )
        except UnsupportedModel as error:
            assert str(error).startswith(("it needs", *(layer.name for layer in graph.layers)))
            refused += 1
    assert refused <= 2


@pytest.mark.parametrize(("name", "bits"), MODES)
def test_a_map_wider_than_a_band_runs_in_strips(name, bits):
    target = TARGETS[name]
    build = GraphBuilder(1, 6, 2 * target.band_pixels + 38, **widths(target, bits))
    half = build.conv(IMAGE, 18, 6, 2, Padding(2, 2, 2, 2))
    whole = build.conv(IMAGE, 5, 3)
    build.pool(build.conv([Source(half, upsample=True), whole], 17, 3), 2, 2, Padding())
    program, _ = run_exactly(build.graph(), build.pixels(), target)
    assert any(step.columns[0] > 0 for step in program.steps)


@pytest.mark.parametrize("kernel", [7, 15, (1, 15), (15, 2)])
@pytest.mark.parametrize("engine", [0, 1])
def test_the_largest_kernels(kernel, engine):
    build = GraphBuilder(2, 9, 11)
    build.conv(build.conv(IMAGE, 3), 5, kernel)
    run_exactly(build.graph(), build.pixels(), TINY, engines=(engine,))


def test_concatenations_that_cannot_all_be_adjacent_are_copied():
    build = GraphBuilder(3, 8, 8)
    a, b, c, d = (build.conv(IMAGE, channels, 3) for channels in (3, 17, 16, 5))
    small = Source(build.conv(IMAGE, 4, 3, 2), upsample=True)
    build.conv([build.conv([a, b, c, d], 4), build.conv([d, c, small, b, a, a], 4)], 4)
    program, _ = run_exactly(build.graph(), build.pixels(), TINY)
    assert {name for step in program.steps for name in step.layers} - build.maps.keys()


@pytest.mark.parametrize("bits", [8, 16])
def test_chained_layers_pass_more_rows_than_the_local_ram_holds(bits):
    build = GraphBuilder(4, 74, 64, bits=bits)
    first = build.conv(IMAGE, 32, 3)
    build.pool(build.conv(first, 64, 3), 2, 2, Padding())
    graph, pixels = build.graph(), build.pixels()
    program, _ = run_exactly(graph, pixels, Z7020, **WRAPPING)
    assert first not in program.maps
    port, local = moved_bytes(program, Z7020)
    assert local > 2 * 32 * Z7020.local_beats
    assert moved_bytes(exposed(program), Z7020) == (port + local, 0)
    with poisoned_driver(Z7020, program) as driver:
        frame = measure(driver, pixels).frame
    assert (frame.total_bytes, frame.local_bytes) == (port, local)


@pytest.mark.parametrize(("name", "bits"), [("tiny", 8), ("z7020", 16)])
def test_a_pool_is_fused_only_where_nothing_else_reads_its_input(name, bits):
    build = GraphBuilder(5, 13, 18, bits=bits)
    private = build.conv(IMAGE, 18, 3)
    shared = build.conv(build.pool(private, 2, 2, Padding()), 18, 3)
    build.conv([build.pool(shared, 2, 2, Padding()), build.conv(shared, 4, 2, 2, Padding())], 4)
    program, _ = run_exactly(build.graph(), build.pixels(), TARGETS[name], use_local_ram=False)
    assert private not in program.maps
    assert shared in program.maps


@pytest.mark.parametrize("bits", [8, 16])
def test_the_host_does_reorg_in_mid_program(bits):
    build = GraphBuilder(6, 12, 8, bits=bits)
    first = build.conv(IMAGE, 20, 3)
    build.conv([build.reorg(first), build.conv(first, 8, 3, 2)], 9, 3)
    program, _ = run_exactly(build.graph(), build.pixels(), Z7020)
    assert len(program.host_steps) == 1


def test_maps_take_turns_in_block_ram():
    build = GraphBuilder(7, 16, 16, bits=16, weight_bits=16)
    skip = name = build.conv(IMAGE, 16, 3)
    for _ in range(5):
        name = build.conv(name, 16, 3, depthwise=True)
    build.conv(name, 16, residual=skip)
    program, _ = run_exactly(build.graph(), build.pixels(), K325T)
    assert program.region_bytes[1] == 3 * 16 * 16 * 16 * 2


def test_weights_too_large_for_the_cache_stream_once_a_band():
    build = GraphBuilder(8, 16, 16)
    build.conv(build.conv(IMAGE, 48), 48, 3)
    program, _ = run_exactly(build.graph(), build.pixels(), TINY, engines=(0,))
    assert 0 in fields(program, "resident")


def test_frames_and_models_follow_each_other_with_no_reset():
    (graph, a), (other, c) = random_graph(11), random_graph(12)
    b = 255 - a
    with poisoned_driver(TINY, lower(graph, TINY), seed=5) as driver:
        frames = list(driver.stream([a, b, a]))
        assert wrong_maps(driver, graph, a) == []
        (name,) = graph.outputs
        assert np.array_equal(frames[0].outputs[name], frames[2].outputs[name])
        assert np.array_equal(frames[1].outputs[name], driver.run(b).outputs[name])
        assert wrong_maps(driver, graph, b) == []
        assert len({frame.cycles for frame in frames}) == 1
        driver.load(lower(other, TINY))
        driver.run(c)
        assert wrong_maps(driver, other, c) == []


@pytest.mark.parametrize(
    ("layer", "target", "message"),
    [
        (lambda b: b.conv(IMAGE, 4, 3, 3), TINY, "conv0: stride 3"),
        (lambda b: b.conv(IMAGE, 4, 17), TINY, "conv0: kernel 17x17"),
        (lambda b: b.conv(IMAGE, 4, 1, 1, Padding(1, 0, 0, 0)), TINY, "conv0: padding"),
        (lambda b: b.conv(IMAGE, 4097), TINY, "conv0: 4112 channels"),
        (lambda b: b.conv(b.conv(IMAGE, 4096), 1, 5), TINY, "conv1: one 5x5 window of 4096 channels"),
        (lambda b: b.conv(b.conv(IMAGE, 2048), 2048), K325T, "bytes of memory"),
        (lambda b: [b.conv(IMAGE, 1) for _ in range(300)], K325T, "instructions"),
    ],
)
def test_what_the_core_cannot_run_is_refused_with_its_cause(layer, target, message):
    build = GraphBuilder(9, 8, 8)
    layer(build)
    with pytest.raises(UnsupportedModel, match=message):
        lower(build.graph(), target)


def test_widths_beyond_the_target_are_refused():
    build = GraphBuilder(10, 4, 4, bits=16, weight_bits=16)
    build.conv(IMAGE, 4)
    with pytest.raises(UnsupportedModel, match="tiny has no 16-bit"):
        lower(build.graph(), TINY)
    with pytest.raises(UnsupportedModel, match="conv0: a weight of"):
        lower(build.graph(), Z7020)
