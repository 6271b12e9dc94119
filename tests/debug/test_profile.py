"""`yolith profile`, and the compiler's estimate beside the core's count."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from lxml import html

import yolith
from tb.golden.graphs import GraphBuilder
from tb.golden.measures import moved_bytes
from yolith.compiler import lower
from yolith.debug.core import loaded
from yolith.debug.profile import measure, summarise
from yolith.hardware.registers import Trace
from yolith.hardware.targets import TARGETS
from yolith.ir.graph import IMAGE
from yolith.ir.program import Step

TINY = TARGETS["tiny"]


def profiled(program):
    place = program.maps[IMAGE]
    with loaded(program) as driver:
        return measure(driver, np.zeros((place.height, place.width, place.channels), np.uint8))


def test_the_counters_equal_the_work_that_a_layer_must_do():
    builder = GraphBuilder(0, 8, 8)
    stem = builder.conv(IMAGE, 32)
    builder.pool(builder.conv(stem, 32, 3, residual=stem), 3)
    program = lower(builder.graph(), TINY, engines=(0,), use_local_ram=False)
    _, conv, pool = profiled(program).layers
    rows = sum(min(step.rows[1] + 1, 8) - max(step.rows[0] - 1, 0) for step in program.steps if "conv1" in step.layers)
    size, weights = 32 * 8 * 8, 32 * 32 * 9
    assert conv.macs == weights * 8 * 8 == conv.busy * TINY.engines[0].multipliers
    assert conv.bytes["input"] == 32 * rows * 8
    assert conv.bytes["side"] == size + 256 * 8
    assert conv.bytes["output"] == pool.bytes["output"] == size
    assert conv.bytes["weights"] >= weights > pool.bytes["weights"]
    assert pool.multiplier_use == 0


def test_overlapping_layers_share_their_cycles_by_multipliers():
    builder = GraphBuilder(0, 1, 1)
    builder.conv(IMAGE, 1)
    steps = Step(("a",), 0, (0, 1), (0, 1), 720), Step(("b",), 1, (0, 1), (0, 1), 0)
    nothing = dict.fromkeys(Trace, 0)
    trace = [
        nothing | {Trace.LOAD_START: 10, Trace.COMPUTE_END: 138, Trace.BUSY: 100, Trace.WAIT_INPUT: 28},
        nothing | {Trace.LOAD_START: 50, Trace.COMPUTE_END: 180, Trace.BUSY: 130, Trace.WAIT_DEPENDENCY: 30},
    ]
    program = lower(builder.graph(), TINY)
    program = replace(program, steps=steps, instructions=program.instructions[[0, 0, -1]])
    first, second = summarise(program, trace, 200).layers
    assert (first.cycles, second.cycles) == (50 + 72, 16 + 62)
    assert first.multiplier_use == pytest.approx(720 / 122 / TINY.multipliers)
    assert second.waits == {"dependency": 30, "input": 0, "weights": 0, "output": 0, "dispatch": 20}


def test_the_command_accounts_for_every_cycle_and_layer(command, tiny_network, pictures, tmp_path):
    result = command("profile", tiny_network, pictures / "00.png", "--json", tmp_path / "p.json", "-o", tmp_path)
    assert result.status == 0
    document, network = json.loads((tmp_path / "p.json").read_text()), yolith.load(tiny_network)
    layers = document["layers"]
    with yolith.Detector(network) as detector:
        cycles = detector.detect(pictures / "00.png").cycles
    assert document["cycles"] == sum(layer["cycles"] for layer in layers) == cycles
    assert f"{cycles:,} cycles" in result.out
    assert sorted(name for layer in layers for name in layer["names"]) == sorted(network.calibration.sqnr)
    assert all(0 <= layer["multiplier_use"] <= 1 and min(layer["waits"].values()) >= 0 for layer in layers)
    assert document["waits"]["dependency"] > 0
    for span in document["instructions"]:
        assert span["load_start"] < span["compute_start"] <= span["compute_end"] < span["retired"] <= cycles
    page = html.parse(tmp_path / "profile.html")
    assert len(page.xpath("//tbody/tr")) == len(layers)
    assert [source[:18] for source in page.xpath("//@src")] == ["data:image/svg+xml"] * 3


def test_the_json_file_cannot_replace_an_input(command, tiny_network, pictures):
    result = command("profile", tiny_network, pictures / "00.png", "--json", tiny_network)
    assert result.status == 2
    assert "would be overwritten" in result.err


def test_the_estimate_is_within_a_tenth_on_the_tiny_target(tiny_network):
    profile = profiled(yolith.load(tiny_network).program)
    assert profile.estimated_cycles == pytest.approx(profile.frame.cycles, rel=0.1)


def test_the_embedded_model_s_estimate_is_within_a_tenth_and_its_maps_on_chip_are_no_traffic():
    program = yolith.load("gpr").program
    profile = profiled(program)
    assert profile.estimated_cycles == pytest.approx(profile.frame.cycles, rel=0.1)
    assert (profile.frame.total_bytes, profile.frame.local_bytes) == moved_bytes(program, profile.target)
    assert profile.frame.local_bytes > 0
    over_the_roof = [each for each in profile.layers if each.total_bytes > 24 * each.cycles]
    assert len(over_the_roof) < len(profile.layers) / 2


def test_profile_and_freeze_give_a_layer_the_same_number(command, shared, pictures, tmp_path):
    """YOLOv5n has convolutions that share their instructions, and two engines take its layers out of order."""
    yolith.compile(shared / "models/yolov5n.pt", pictures, imgsz=64).save(tmp_path / "net.ylt")
    printed = {}
    for name in "profile", "freeze":
        lines = command(name, tmp_path / "net.ylt", pictures / "00.png").out
        printed[name] = re.findall(r"(?m)^ *(\d+)  (model\S+)", lines)
    assert 40 < len(printed["profile"]) < len(printed["freeze"])
    assert printed["profile"] == [each for each in printed["freeze"] if each in printed["profile"]]


def test_the_estimate_is_within_a_tenth_for_yolov5n_on_a_small_input(shared, pictures):
    profile = profiled(yolith.compile(shared / "models/yolov5n.pt", pictures, imgsz=64).program)
    assert profile.estimated_cycles == pytest.approx(profile.frame.cycles, rel=0.1)
