"""The whole path on float graphs that no real network has: quantiser, compiler and RTL."""

from dataclasses import replace
from random import Random

import pytest

import yolith
from tests.frontend.test_darknet import LOGITS, NET, REGION, conv, saved
from tests.hardware.checks import run_exactly
from tests.quant.test_quantize import PICTURES, SIZE, random_graph
from yolith.compiler import check
from yolith.hardware.targets import REFERENCE_TARGETS, TARGETS
from yolith.ir.graph import Padding
from yolith.quant import quantize
from yolith.quant.outline import outline


@pytest.mark.parametrize("name", REFERENCE_TARGETS)
def test_random_float_graphs_run_exactly_or_are_refused_by_name_before_calibration(name):
    target, refused = TARGETS[name], 0
    for seed in range(8):
        random = Random(f"{name} {seed}")
        graph = random_graph(random.getrandbits(32))
        if seed % 4 == 3:  # a stride or a padding that may be beyond the core
            stem = graph.nodes[0]
            odd = replace(stem, name="odd", stride=random.choice([2, 3]), padding=Padding(random.choice([0, 3])))
            graph = replace(graph, nodes=(*graph.nodes, odd))
        bits = random.choice([(8, 8), (target.activation_bits, target.weight_bits)])
        try:
            check(outline(graph, SIZE, bits[0]), target)
        except yolith.UnsupportedModel as error:
            assert str(error).startswith("odd: ")
            refused += 1
            continue
        run_exactly(quantize(graph, PICTURES[:4], SIZE, "channel", *bits), PICTURES[4], target)
    assert refused <= 2


@pytest.mark.parametrize(
    ("layers", "options", "cause"),
    [
        (conv(stride=4), {}, "conv0: stride 4"),
        (conv(size=31), {}, "conv0: kernel 31x31"),
        (conv(), {"target": "k325t", "imgsz": 640}, "it needs at least .* k325t has"),
        (conv() + conv(512) + conv(256), {"target": "k325t"}, r"at least .* \(2,\d+,\d+ for weights"),
        (conv() * 130, {"target": "k325t"}, "instructions, and k325t holds 128"),
    ],
    ids=["stride", "kernel", "maps", "weights", "instructions"],
)
def test_model_beyond_the_core_is_refused_before_any_picture_is_read(tmp_path, layers, options, cause):
    with pytest.raises(yolith.UnsupportedModel, match=cause):
        yolith.compile(saved(tmp_path, NET + layers + LOGITS + REGION), tmp_path / "no pictures", **options)
