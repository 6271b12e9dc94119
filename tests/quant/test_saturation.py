"""Inputs far beyond calibration saturate, and never wrap. `rtl` equals `ref` here, so the float model is the judge."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import interpolate

import yolith
from tests.hardware.checks import run_exactly
from tests.quant.test_products import attention
from tests.quant.test_quantize import PICTURES, SIZE, conv, graph_of, random_graph
from yolith.hardware.targets import TARGETS
from yolith.ir.graph import Activation, Conv, Product
from yolith.ir.qgraph import QConv
from yolith.ir.scaling import dequantize
from yolith.quant import quantize
from yolith.quant.stages import to_stages
from yolith.reference import floating, integer
from yolith.vision.letterbox import integer_input

# Of a map's range. An activation's input can saturate a little before its output does. A wrap errs by most of it.
TOLERANCE = 0.1
DUSK = [picture // 16 + np.uint8(20) for picture in PICTURES]
FAR = [
    *(np.full((*SIZE, 3), colour, np.uint8) for colour in ((255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 255, 255))),
    np.where(PICTURES[0] > 127, 255, 0).astype(np.uint8),
]
ACTIVATIONS = [
    *map(Activation, ("linear", "silu", "relu", "relu6", "hardswish", "sigmoid", "hardsigmoid")),
    Activation("leaky", 0.1),
]


def rounding_slack(layer, source, scale):
    """Five deviations of what rounding the weights to 8 bits does to each sum, which grows with the inputs."""
    scaled = (
        layer.weight * scale.reshape(layer.groups, -1).repeat(len(layer.weight) // layer.groups, 0)[..., None, None]
    )
    units = abs(scaled).max((1, 2, 3))[:, None, None] / 127
    ones = replace(layer, weight=np.ones_like(layer.weight), bias=0 * layer.bias)
    return (
        5
        * 12**-0.5
        * torch.tensor(units)
        * floating.convolve(ones, (source / torch.tensor(scale).float()[:, None, None]) ** 2).sqrt()
    )


def worst_error(graph, qgraph, pixels):
    """As a share of a map's range. Each convolution is done in float on the integer model's inputs, and saturated."""
    stored, half, worst = integer.run(qgraph, integer_input(pixels)), 2 ** (qgraph.activation_bits - 1), (0, "")
    maps = {name: torch.tensor(dequantize(qgraph.maps[name], values))[None] for name, values in stored.items()}
    for stage in to_stages(graph, pixels.shape[:2], qgraph.activation_bits):
        if isinstance(stage.node, Conv):
            source = torch.cat([interpolate(maps[s.map], scale_factor=1.0 + s.upsample) for s in stage.sources], 1)
            scale = np.concatenate([qgraph.maps[each.map].scale for each in stage.sources])
            slack = rounding_slack(stage.node, source, scale) * torch.linspace(-1, 1, 9)[:, None, None, None]
            sums = floating.convolve(stage.node, source) + slack * (half == 128)
            exact = (floating.activate(stage.node.activation, sums) + maps.get(stage.residual, 0)).numpy()
            output, found = qgraph.maps[stage.name], stored[stage.name]
            steps = (exact / output.scale[:, None, None] + output.zero_point[:, None, None]).clip(-half, half - 1)
            worst = max(worst, (abs(found - found.clip(steps.min(0), steps.max(0))).max() / 2 / half, stage.name))
    return worst


def steep(graph, random):
    """With large gains and uneven channels, so that daylight takes each layer far beyond what dusk did."""

    def changed(node):
        if not isinstance(node, Conv):
            return node
        gains = np.float32(random.choice([1, 1, 4], len(node.weight)) * (8 if node.name == "a" else 1))
        activation = ACTIVATIONS[random.integers(len(ACTIVATIONS))] if random.random() < 0.5 else Activation("silu")
        return replace(node, weight=node.weight * gains[:, None, None, None], activation=activation)

    return replace(graph, nodes=tuple(map(changed, graph.nodes)))


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("seed", range(16))
def test_random_graph_saturates_far_beyond_its_calibration(seed, bits):
    graph = steep(random_graph(seed), np.random.default_rng(seed))
    qgraph = quantize(graph, DUSK, SIZE, "channel", bits, bits)
    assert max(worst_error(graph, qgraph, pixels) for pixels in FAR) < (TOLERANCE, "")


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("seed", range(4))
def test_mish_saturates_far_beyond_its_calibration(seed, bits):
    graph = steep(graph_of(conv("b", "a"), conv("c", "b")), np.random.default_rng(seed))
    graph = replace(graph, nodes=tuple(replace(node, activation=Activation("mish")) for node in graph.nodes))
    qgraph = quantize(graph, DUSK, SIZE, "channel", bits, bits)
    assert max(worst_error(graph, qgraph, pixels) for pixels in FAR) < (TOLERANCE, "")


@pytest.mark.parametrize("target", ["tiny", "z7020"])
@pytest.mark.parametrize("activation", ["silu", "mish", "hardswish", "relu6"])
def test_folded_table_saturates_on_the_core(activation, target):
    """Every channel falls as the picture brightens, so white takes it far past the flat part of its curve."""
    stem = conv("a", "image", 3, kernel=1, activation=activation)
    stem.weight[:] = -np.float32([30] * 4 + [8] * 4)[:, None, None, None]
    stem.bias[:] = [12] * 4 + [3] * 4
    reader = conv("b", "a", activation="linear")
    reader.weight[:, :4] /= 4
    graph = graph_of(reader)
    qgraph = quantize(replace(graph, nodes=(stem, reader)), DUSK, SIZE)
    output = qgraph.maps["a"]
    assert len(set(output.scale)) > 1
    assert not dequantize(output, integer.run(qgraph, integer_input(FAR[0]))["a"]).any()
    run_exactly(qgraph, FAR[0], TARGETS[target])


@pytest.mark.parametrize("sharpness", [1, 3, 10])
def test_attention_stays_near_softmax_where_its_scores_saturate(sharpness):
    graph = graph_of(*attention(16, 16, sharpness))
    qgraph = quantize(graph, [picture // 3 for picture in PICTURES], SIZE)
    for pixels in FAR:
        stored, output = integer.run(qgraph, integer_input(pixels)), qgraph.maps["out"]
        operands = [torch.tensor(dequantize(qgraph.maps[name], stored[name]))[None] for name in "qkv"]
        exact = floating.run_node(graph.nodes[-1], operands)[0].numpy()
        steps = (exact / output.scale[:, None, None] + output.zero_point[:, None, None]).clip(-128, 127)
        assert abs(steps - stored["out"]).max() < 64


@pytest.mark.parametrize("activation", ["sigmoid", "silu", "linear"])
@pytest.mark.parametrize("calibration", [DUSK, PICTURES], ids=["dusk", "daylight"])
def test_product_of_two_maps_is_right_or_saturated_whatever_they_hold(activation, calibration):
    graph = graph_of(conv("g", "a", activation=activation, gain=2), Product("out", ("a", "g")))
    qgraph = quantize(graph, calibration, SIZE)
    for pixels in (*FAR, calibration[0]):
        stored, output = integer.run(qgraph, integer_input(pixels)), qgraph.maps["out"]
        exact = dequantize(qgraph.maps["a"], stored["a"]) * dequantize(qgraph.maps["g"], stored["g"])
        steps = (exact / output.scale[:, None, None] + output.zero_point[:, None, None]).clip(-128, 127)
        assert abs(steps - stored["out"]).max() < 3


@pytest.mark.parametrize("activation", ["silu", "hardswish"])
def test_channels_of_very_different_ranges_get_four_scales_and_each_keeps_to_its_curve(activation):
    gains = np.float32([0.3, 1.5, 8, 40]).repeat(2)
    layer, reader = conv("b", "a", kernel=1, activation=activation), conv("c", "b", groups=8, activation="linear")
    layer.weight[:] *= gains[:, None, None, None]
    reader.weight[:] /= gains[:, None, None, None]
    graph = graph_of(layer, reader)
    qgraph = quantize(graph, [picture // 2 for picture in PICTURES], SIZE)
    assert len(set(qgraph.maps["b"].scale)) == 4
    assert max(worst_error(graph, qgraph, pixels) for pixels in FAR) < (TOLERANCE, "")
    run_exactly(qgraph, FAR[-1], TARGETS["tiny"])


def test_file_of_version_2_changes_only_where_it_wrapped():
    """The release of that version stored this file, whose tables have no limits."""
    network = yolith.load(Path(__file__).parents[1] / "fixtures/v2-wraps.ylt")
    mended = network.qgraph
    layers = (replace(each, limits=None) if isinstance(each, QConv) else each for each in mended.layers)
    as_stored = replace(mended, layers=tuple(layers))
    for pixels in DUSK:
        before, after = (integer.run(each, integer_input(pixels)) for each in (as_stored, mended))
        assert all((before[name] == after[name]).all() for name in before)
    assert max(worst_error(network.graph, as_stored, pixels) for pixels in FAR) > (0.5, "")
    assert max(worst_error(network.graph, mended, pixels) for pixels in FAR) < (TOLERANCE, "")
