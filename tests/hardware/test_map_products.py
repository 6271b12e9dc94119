"""Attention, gates and transposed convolutions as the quantiser writes them, in the RTL."""

from dataclasses import replace

import pytest
import torch
from lxml import html

import yolith
from tests.frontend.test_blocks import around, excited, export
from tests.frontend.ultralytics_models import tasks
from tests.hardware.checks import run_exactly
from tests.quant import test_products as nodes
from tests.quant.test_quantize import conv, graph_of
from yolith.compiler import lower
from yolith.hardware.targets import REFERENCE_TARGETS, TARGETS
from yolith.heads import NoHead
from yolith.ir.graph import Spread
from yolith.quant import quantize
from yolith.quant.outline import outline
from yolith.vision.images import read_image
from yolith.vision.letterbox import network_input

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")

CASES = {
    "attention": (nodes.attention(), (8, 10)),
    "attention in no whole planes": (nodes.attention(36, 72), (7, 9)),
    "attention of one pixel": (nodes.attention(), (1, 1)),
    "gate": ([conv("b", "a", 8, 40), *nodes.gate("b", 40, (6, 8))], (6, 8)),
    "spread": ([Spread("s", ("a",)), conv("b", "s")], (5, 7)),
}


@pytest.mark.parametrize("target", REFERENCE_TARGETS)
@pytest.mark.parametrize("case", CASES)
def test_every_layer_equals_the_reference(case, target):
    layers, size = CASES[case]
    graph = replace(graph_of(*layers), head=NoHead((layers[-1].name,), ("out",)))
    unseen, *seen = nodes.pictures(size, 4)
    run_exactly(quantize(graph, seen, size), unseen, TARGETS[target])


@pytest.fixture
def model(tmp_path):
    blocks = around(lambda: torch.nn.Sequential(excited(), tasks.PSA(16, 16)), 16)
    return export(blocks, tmp_path)


def test_freeze_walks_through_the_steps_that_the_float_model_lacks(command, model, pictures, tmp_path):
    network = yolith.compile(model, pictures, head="none", mean=0, std=255)
    network.save(tmp_path / "net.ylt")
    result = command("freeze", tmp_path / "net.ylt", pictures / "03.png", "-o", tmp_path / "out")
    assert result.status == 0 and "no layer collapses" in result.out and "nan" not in result.out
    assert any("(odds)" in name for name in html.parse(tmp_path / "out/freeze.html").xpath("//tbody/tr/td[2]//text()"))
    assert "nan" not in command("info", tmp_path / "net.ylt").out


def test_a_16_bit_target_takes_8_bits_for_such_a_model_and_says_why(command, model, pictures, tmp_path):
    path, options = tmp_path / "net.ylt", ("--target", "z7020", "--head", "none", "--mean", 0, "--std", 255)
    outcomes = [command("compile", model, "--calib", pictures, "-o", path, *options), command("info", path)]
    for outcome in (*outcomes, command("size", model, *options)):
        assert outcome.status == 0
        assert "8-bit activations, although z7020 has 16, because a product of two maps needs" in outcome.out
    network = yolith.load(path)
    run_exactly(network.qgraph, nodes.pictures(network.size, 1)[0], TARGETS["z7020"])


def test_16_bits_are_refused_by_name_before_any_picture_is_read(model, tmp_path):
    with pytest.raises(yolith.UnsupportedModel, match=r"block\.2\.Mul: a product of two maps needs 8-bit activations"):
        yolith.compile(model, tmp_path / "no pictures", head="none", target="z7020", act_bits=16)


@pytest.mark.full_size
@pytest.mark.parametrize("name", ["yolo11n", "yolo26n"])
def test_trained_detectors_are_exact_on_z7020_and_fit_it_at_640(name, shared, assets):
    path, target = shared / f"models/ultralytics/{name}.pt", TARGETS["z7020"]
    network = yolith.compile(path, assets, target="z7020", imgsz=256)
    pixels, _ = network_input(network.graph, read_image(assets / "bus.jpg"), network.size)
    _, cycles = run_exactly(network.qgraph, pixels, target)
    full = lower(outline(network.graph, (640, 640), 8), target)
    print(f"{name}: {cycles:,} cycles at 256, where {network.program.estimated_cycles:,} were estimated")
    print(f"at 640, {len(full.instructions)} instructions and an estimated {full.estimated_cycles:,} cycles")
    assert len(full.instructions) <= target.instructions
