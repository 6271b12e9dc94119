"""Scales by channel, and ranges that follow what reaches the outputs."""

from dataclasses import replace

import numpy as np
import pytest

from tests.quant.test_quantize import PICTURES, SIZE, conv, graph_of
from yolith import frontend
from yolith.ir.graph import Activation, Add
from yolith.ir.scaling import dequantize
from yolith.quant import quantize
from yolith.quant.report import layer_sqnr
from yolith.quant.variety import added_pictures
from yolith.reference import floating, integer
from yolith.vision.images import find_images, read_image
from yolith.vision.letterbox import float_input, integer_input, network_input

ACTIVATIONS = [*map(Activation, ("linear", "relu", "silu", "hardswish")), Activation("leaky", 0.1)]


def gain_by_channel(graph):
    """In dB at the output, over one scale for each map; and the integer graph."""
    fine, plain = (quantize(graph, PICTURES, SIZE, scales) for scales in ("channel", "layer"))
    last = graph.nodes[-1].name
    return layer_sqnr(graph, fine, PICTURES[:2])[last] - layer_sqnr(graph, plain, PICTURES[:2])[last], fine


@pytest.mark.parametrize("residual", [False, True])
@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
def test_small_channels_that_matter_get_a_finer_scale(activation, residual):
    layers = [replace(conv(name, "a", kernel=1), activation=activation) for name in ("b", "r")[: 1 + residual]]
    reader = conv("c", "s" if residual else "b")
    for layer in layers:
        layer.weight[:2] *= 20
    reader.weight[:, :2] /= 20
    gain, qgraph = gain_by_channel(graph_of(*layers, *[Add("s", ("b", "r"))] * residual, reader))
    scale = qgraph.maps["b"].scale
    assert gain > 6 and scale[:2].max() > 4 * scale[2:].max()


@pytest.mark.parametrize(("kernel", "own"), [(1, True), (3, False)])
def test_linear_channels_have_zero_points_of_their_own_unless_they_are_padded(kernel, own):
    offset, reader = conv("b", "a", activation="linear"), conv("c", "b", kernel=kernel, activation="linear")
    offset.bias[:] = np.linspace(-40, 40, 8)
    reader.bias[:] -= reader.weight.sum((2, 3)) @ offset.bias
    gain, qgraph = gain_by_channel(graph_of(offset, reader))
    assert (np.ptp(qgraph.maps["b"].zero_point) > 255, gain > 6) == (own, own)


def test_leaky_channel_that_stays_negative_is_stored_reversed():
    leaky = replace(conv("b", "a"), activation=Activation("leaky", 0.1))
    leaky.bias[0], leaky.bias[1:] = -20, 3
    graph = graph_of(leaky, conv("c", "b"))
    qgraph = quantize(graph, PICTURES, SIZE)
    assert list(qgraph.maps["b"].scale < 0) == [True] + [False] * 7
    assert qgraph.maps["b"].zero_point[0] < -110 and min(layer_sqnr(graph, qgraph, PICTURES[:2]).values()) > 30


def test_channel_that_calibration_never_wakes_gets_the_widest_range():
    layer = conv("b", "a", activation="relu")
    layer.bias[0] = -100
    scale = quantize(graph_of(layer, conv("c", "b")), PICTURES, SIZE).maps["b"].scale
    assert scale[0] > 0.8 * scale.max()


def test_the_finer_of_two_scales_goes_to_the_channels_that_the_output_feels():
    def scales(felt):
        layer, reader = conv("b", "a", kernel=1), conv("c", "b", activation="linear")
        layer.weight[:], layer.bias[:] = layer.weight[0] * np.geomspace(1, 16, 8)[:, None, None, None], 0
        layer.weight[:] = abs(layer.weight)
        reader.weight[:, np.arange(8) != felt] /= 100
        return quantize(graph_of(layer, reader), PICTURES, SIZE).maps["b"].scale

    assert scales(felt=1)[1] < scales(felt=5)[1] / 2


def test_one_extreme_picture_does_not_push_a_channel_s_usual_values_out_of_its_range(shared):
    """An added mosaic takes one linear channel of Yolo-Fastest's seventh layer far beyond what these pictures do."""
    graph, size = frontend.load(shared / "models/darknet/yolo-fastest-1.1.weights"), (320, 320)
    own = [
        network_input(graph, read_image(path), size)[0] for path in find_images(shared / "data/coco/images/train")[::4]
    ]
    qgraph = quantize(graph, own, size, added=added_pictures(own))
    assert layer_sqnr(graph, qgraph, own[:2])["conv6"] > 15


def test_mean_of_a_map_s_rounding_errors_does_not_reach_its_reader():
    """Most values lie in SiLU's dip, which one scale for the whole map makes less than a step deep."""
    layer, reader = conv("b", "a", kernel=1, gain=0.3), conv("c", "b", kernel=1, activation="linear")
    layer.bias[:], reader.weight[:] = -1.3, 1
    layer.weight[0] *= 400
    reader.weight[:, 0] = 0.01
    graph = graph_of(layer, reader)
    qgraph = quantize(graph, PICTURES, SIZE, "layer")
    rounded = dequantize(qgraph.maps["c"], integer.run(qgraph, integer_input(PICTURES[0]))["c"])
    assert qgraph.maps["b"].scale[1] > 0.6
    assert abs((rounded - floating.run(graph, float_input(PICTURES[0]))["c"]).mean()) < 0.1


def test_faint_channel_that_its_reader_amplifies_keeps_a_fine_scale():
    layer, reader = conv("b", "a", kernel=1, activation="relu"), conv("c", "b", groups=8, activation="linear")
    layer.weight[0], layer.bias[0] = abs(layer.weight[0]) / 3000, 0
    reader.weight[0] *= 3000
    scale = quantize(graph_of(layer, reader), PICTURES, SIZE).maps["b"].scale
    assert scale[0] < scale.max() / 100
