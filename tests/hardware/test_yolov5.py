"""Trained YOLOv5n at full size on the RTL. Cycle counts are exact, so their limits are tested here."""

import json
from dataclasses import replace

import pytest

import yolith
from tb.golden.measures import noise
from tb.golden.yolov5 import doubled, three_by_three_alone
from tests.hardware.checks import poisoned_driver, run_exactly, wrong_maps
from yolith.debug.exposure import exposed, exposing
from yolith.hardware.targets import TARGETS
from yolith.ir.framing import Framing
from yolith.vision.images import read_image
from yolith.vision.letterbox import letterbox, network_input

Z7100 = TARGETS["z7100"]
BUDGET = 1_800_000  # cycles for the core and the compiler together; tb/programs holds the core's own exactly


def busy(program, cycles):
    return sum(step.macs for step in program.steps) / (cycles * Z7100.multipliers)


def overlap(a, b):
    width, height = (max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    areas = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b))
    return width * height / (areas - width * height)


@pytest.mark.parametrize(
    ("name", "expose"), [("bus.jpg", False), pytest.param("zidane.jpg", True, marks=pytest.mark.full_size)]
)
def test_every_layer_equals_the_reference_and_the_frame_does_not_slow(yolov5n, assets, name, expose):
    network = yolith.load(yolov5n)
    assert {layer.name for layer in network.qgraph.layers} <= exposed(network.program).maps.keys()
    pixels, _ = network_input(network.graph, read_image(assets / name), network.size)
    with poisoned_driver(Z7100, network.program) as driver:
        cycles = driver.run(pixels).cycles
        assert wrong_maps(driver, network.qgraph, pixels) == []
        if expose:
            with exposing(driver):
                driver.run(pixels)
                assert wrong_maps(driver, network.qgraph, pixels) == []
    assert cycles <= BUDGET
    assert network.program.estimated_cycles == pytest.approx(cycles, rel=0.1)


@pytest.mark.full_size
def test_the_command_finds_the_published_boxes(yolov5n, assets, shared, command, tmp_path):
    expected = json.loads((shared / "models/yolov5n.expected.json").read_bytes())
    paths = [assets / name for name in expected]
    assert command("run", yolov5n, *paths, "--backend", "rtl", "--json", tmp_path / "out.json").status == 0
    results = json.loads((tmp_path / "out.json").read_bytes())["images"]
    for wanted, result in zip(expected.values(), results, strict=True):
        for box in (each for each in wanted if each["score"] >= 0.4):
            assert any(
                found["class_id"] == box["class_id"]
                and overlap(found["box"], box["box"]) >= 0.85
                and abs(found["score"] - box["score"]) <= 0.2
                for found in result["detections"]
            ), box


@pytest.mark.full_size
@pytest.mark.parametrize(("size", "share"), [((384, 640), 0.83), ((224, 224), 0.5)])
def test_other_sizes_are_exact_and_keep_the_multipliers_busy(shared, assets, size, share):
    graph = yolith.compile(shared / "models/yolov5n.pt", assets, imgsz=size).qgraph
    pixels, _ = letterbox(read_image(assets / "zidane.jpg"), size, 3, Framing())
    program, cycles = run_exactly(graph, pixels, Z7100, every_layer=False)
    assert busy(program, cycles) >= share
    assert program.estimated_cycles == pytest.approx(cycles, rel=0.1)
    if size == (224, 224):
        program, cycles = run_exactly(graph, pixels, TARGETS["z7020"], every_layer=False)
        assert program.estimated_cycles == pytest.approx(cycles, rel=0.1)


@pytest.mark.full_size
def test_half_the_memory_costs_little(yolov5n):
    graph, narrow = yolith.load(yolov5n).qgraph, replace(Z7100, memory=replace(Z7100.memory, bytes_per_cycle=12))
    assert run_exactly(graph, noise(graph), narrow, every_layer=False)[1] <= 2_200_000


@pytest.mark.full_size
def test_yolov5s_keeps_the_multipliers_busy(yolov5n):
    graph = doubled(yolith.load(yolov5n).qgraph)
    assert sum(layer.weight.size for layer in graph.layers if hasattr(layer, "weight")) == pytest.approx(
        7.2e6, rel=0.01
    )
    assert busy(*run_exactly(graph, noise(graph), Z7100, every_layer=False)) >= 0.9


@pytest.mark.full_size
def test_each_3x3_layer_alone_nears_its_bound(yolov5n):
    layers = three_by_three_alone(yolith.load(yolov5n).qgraph, Z7100)
    assert len(layers) == 18
    assert [each for each in layers if not 0.85 <= each.bound / each.cycles <= 1] == []
