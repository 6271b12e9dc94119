from dataclasses import replace

import numpy as np
import pytest
import torch

from yolith.errors import UnsupportedModel, YolithError
from yolith.heads import stock
from yolith.ir.graph import (
    IMAGE,
    Activation,
    Add,
    Concat,
    Conv,
    Graph,
    MaxPool,
    Padding,
    Reorg,
    Upsample,
)
from yolith.ir.qgraph import QConv, Source
from yolith.ir.scaling import dequantize
from yolith.quant import quantize
from yolith.quant.report import collapse_warnings, layer_sqnr
from yolith.quant.rounding import round_weights
from yolith.reference import floating, integer
from yolith.vision.letterbox import float_input, integer_input

SIZE = (12, 20)
PICTURES = list(np.random.default_rng(0).integers(0, 256, (16, *SIZE, 3), np.uint8))


def conv(name, source, inputs=8, outputs=8, kernel=3, stride=1, groups=1, activation="silu", gain=1.0):
    random = np.random.default_rng(list(name.encode()))
    weight = random.normal(size=(outputs, inputs // groups, kernel, kernel)) * gain * (groups / inputs) ** 0.5 / kernel
    bias = random.normal(size=outputs) * gain / 4
    padding = Padding(*[kernel // 2] * 4)
    return Conv(
        name,
        (source,),
        weight.astype(np.float32),
        bias.astype(np.float32),
        stride,
        padding,
        groups,
        Activation(activation),
    )


def pool(name, source, kernel=3, stride=1):
    return MaxPool(name, (source,), kernel, stride, Padding(*[kernel // 2] * 4))


def graph_of(*nodes):
    """With a stem, and a head that has an anchor for every eight channels of the last node."""
    nodes, channels = (conv("a", IMAGE, 3, gain=3), *nodes), {IMAGE: 3}
    for node in nodes:
        inputs = [channels[name] for name in node.inputs]
        channels[node.name] = (
            len(node.weight) if isinstance(node, Conv) else sum(inputs) if isinstance(node, Concat) else inputs[-1]
        )
    anchors = [(1, 1)] * max(channels[nodes[-1].name] // 8, 1)
    return Graph(3, nodes, stock.anchored("yolov5", [nodes[-1].name], [1], [anchors], 3), ("x", "y", "z"), None)


def quantized(graph, scales="channel", floor=28, bits=(8, 8)):
    """The integer graph's layers, once it is known to keep its contract and to follow the float graph."""
    qgraph = quantize(graph, PICTURES, SIZE, scales, *bits)
    written = {IMAGE}
    for layer in qgraph.layers:
        residual = [layer.residual] if isinstance(layer, QConv) and layer.residual else []
        reads = [source.map for source in layer.sources] + residual
        assert written >= set(reads)
        assert IMAGE not in reads or (layer.sources == (Source(IMAGE),) and not residual)
        if isinstance(layer, QConv):
            assert layer.weight.dtype == f"int{bits[1]}" and layer.weight.min() > -(2 ** (bits[1] - 1))
            assert not layer.depthwise or len(layer.sources) == 1
            if any(layer.padding):
                assert all((qgraph.maps[source.map].zero_point == layer.pad_value).all() for source in layer.sources)
        written.add(layer.name)
    assert written >= set(graph.head.outputs)
    sqnr = layer_sqnr(graph, qgraph, PICTURES[:2])
    assert min(sqnr.values()) > floor, sqnr
    return {layer.name: layer for layer in qgraph.layers}


# The nodes after the stem `a`, and the layers that they must become.
STRUCTURES = {
    "concat of unequal scales and zero points into a padded conv": (
        [conv("b", "a", activation="linear", gain=4), Concat("cat", ("a", "b")), conv("c", "cat", 16)],
        "b c",
    ),
    "pools in a padded concat": (
        [conv("b", "a", activation="linear"), pool("p", "b"), Concat("cat", ("p", "a", "b")), conv("c", "cat", 24)],
        "b p c",
    ),
    "upsampled concat": (
        [conv("b", "a", stride=2), conv("c", "b"), Concat("cat", ("b", "c")), Upsample("up", ("cat",)),
         Concat("all", ("up", "a")), conv("d", "all", 24)],
        "b c d",
    ),
    "double upsample": (
        [pool("p", "a", 3, 2), Upsample("u1", ("p",)), Upsample("u2", ("u1",)), conv("b", "u2")],
        "p u1 b",
    ),
    "chained adds": (
        [conv("b", "a"), Add("s", ("a", "b")), conv("c", "s"), Add("t", ("c", "s")), conv("d", "t")],
        "b c d",
    ),
    "add whose residual is written later": (
        [conv("b", "a"), pool("p", "a"), Add("s", ("b", "p")), conv("c", "s")],
        "p b c",
    ),
    "add whose operands are both read again": (
        [conv("b", "a"), Add("s", ("a", "b")), Concat("cat", ("s", "b")), conv("c", "cat", 16)],
        "b s c",
    ),
    "add of a map to itself": ([conv("b", "a"), Add("s", ("b", "b")), conv("c", "s")], "b s c"),
    "add of an upsample": (
        [conv("b", "a", stride=2), Upsample("up", ("b",)), conv("c", "a"), Add("s", ("c", "up")), conv("d", "s")],
        "b up c d",
    ),
    "add as an output": ([conv("b", "a"), Add("s", ("a", "b"))], "b s"),
    "concat as an output": ([conv("b", "a"), Concat("cat", ("a", "b"))], "b cat"),
    "pool and depthwise over a concat": (
        [conv("b", "a"), Concat("cat", ("a", "b")), pool("p", "cat"), conv("c", "cat", 16, 16, groups=16),
         Add("s", ("p", "c")), conv("d", "s", 16)],
        "b cat p c d",
    ),
    "image in a concat": ([Concat("cat", ("a", IMAGE)), conv("b", "cat", 11)], "image.copy b"),
    "image in an add": (
        [conv("b", IMAGE, 3, 3), Add("s", (IMAGE, "b")), conv("c", "s", 3)],
        "b image.copy s c",
    ),
    "image pooled and upsampled": (
        [pool("p", IMAGE, 3, 2), Upsample("up", (IMAGE,)), conv("b", "up", 3, stride=2)],
        "image.copy p b",
    ),
    "reorg of a concat, beside another map": (
        [conv("b", "a"), Concat("cat", ("a", "b")), Reorg("r", ("cat",), 2), conv("c", "a", stride=2),
         Concat("all", ("r", "c")), conv("d", "all", 72)],
        "b cat r c d",
    ),
    "grouped": ([conv("b", "a", groups=2), conv("c", "b", 8, 16, groups=8)], "b c"),
}  # fmt: skip


@pytest.mark.parametrize("scales", ["channel", "layer"])
@pytest.mark.parametrize("structure", STRUCTURES)
def test_structure_becomes_the_expected_layers(structure, scales):
    nodes, names = STRUCTURES[structure]
    assert list(quantized(graph_of(*nodes), scales)) == ["a", *names.split()]


@pytest.mark.parametrize(("weight_bits", "floor"), [(8, 38), (16, 65)])
@pytest.mark.parametrize("structure", STRUCTURES)
def test_structure_with_16_bit_maps(structure, weight_bits, floor):
    nodes, names = STRUCTURES[structure]
    assert list(quantized(graph_of(*nodes), floor=floor, bits=(16, weight_bits))) == ["a", *names.split()]


def test_rectifiers_of_any_range_share_one_16_bit_table():
    nodes = [
        conv("b", "a", activation="relu6", gain=20),
        conv("c", "b", activation="relu6", gain=0.001),
        conv("d", "c", activation="relu", gain=1000),
    ]
    layers = quantized(graph_of(*nodes), floor=55, bits=(16, 16))
    assert len({layers[name].table.tobytes() for name in "bcd"}) == 1


def test_long_filter_of_16_bit_weights_cannot_overflow():
    long = conv("c", "b", 512, activation="linear")
    long.weight[:] = np.sign(long.weight)
    layer = quantized(graph_of(conv("b", "a", outputs=512), long), floor=60, bits=(16, 16))["c"]
    largest = abs(layer.bias) + 2**15 * abs(layer.weight.astype(np.int64)).sum(axis=(1, 2, 3))
    assert (largest < 2**39).all() and (largest > 2**38).all()


@pytest.mark.parametrize("activation", ["linear", "relu", "relu6", "silu", "hardswish", "sigmoid"])
@pytest.mark.parametrize("bias", [-300, 0, 3])
def test_constant_channels_are_quantised_to_16_bits(activation, bias):
    flat = conv("b", "a", activation=activation)
    flat.weight[:4], flat.bias[:4] = 0, bias
    unpadded = replace(conv("c", "b", groups=8), padding=Padding())
    quantized(graph_of(flat, unpadded), floor=30, bits=(16, 8))


def random_graph(seed):
    random = np.random.default_rng(seed)
    nodes, shapes = [], {IMAGE: (3, 0), "a": (8, 0)}  # channels, and how often the image's size was doubled
    for index in range(12):
        name, source = f"n{index}", str(random.choice(list(shapes)[-4:]))
        channels, level = shapes[source]
        match random.choice(["conv", "conv", "depthwise", "pool", "add", "concat", "resize"]):
            case "conv":
                activation = str(random.choice(["silu", "linear", "relu", "hardswish"]))
                node, channels = conv(name, source, channels, 8, int(random.choice([1, 3])), activation=activation), 8
            case "depthwise":
                node = conv(name, source, channels, channels, groups=channels)
            case "pool":
                node = pool(name, source)
            case "add":
                node = Add(name, (source, str(random.choice([key for key in shapes if shapes[key] == shapes[source]]))))
            case "concat":
                other = str(random.choice([key for key in shapes if shapes[key][1] == level]))
                node, channels = Concat(name, (source, other)), channels + shapes[other][0]
            case _:
                node, level = (Upsample(name, (source,)), level + 1) if level < 2 else (pool(name, source, 3, 2), 1)
        nodes.append(node)
        shapes[name] = channels, level
    return graph_of(*nodes)


@pytest.mark.parametrize("seed", range(25))
def test_random_graph_follows_its_float_model(seed):
    quantized(random_graph(seed), floor=22)
    quantized(random_graph(seed), floor=55, bits=(16, 16))


def test_fused_add_keeps_the_name_of_its_convolution():
    layer = quantized(graph_of(*STRUCTURES["chained adds"][0]))["c"]
    assert (layer.residual, layer.float_node) == ("b", "t")


def test_weight_scales_by_layer_give_one_multiplier():
    graph = graph_of(conv("b", "a"))
    assert len(set(quantized(graph, "layer")["b"].multiplier)) == 1
    assert len(set(quantized(graph, "channel")["b"].multiplier)) == 8


@pytest.mark.parametrize("gain", [0, 1e-30, 1e-9, 1e-5])
def test_channel_with_vanishing_weights_keeps_its_bias(gain):
    dead = conv("b", "a")
    dead.weight[0] *= gain
    dead.bias[0] = 1.0
    qgraph = quantize(graph_of(dead), PICTURES, SIZE)
    values = dequantize(qgraph.maps["b"], integer.run(qgraph, integer_input(PICTURES[0]))["b"])
    np.testing.assert_allclose(values[0], 0.7311, atol=qgraph.maps["b"].scale[0] * 0.6)


def test_layer_that_calibration_never_wakes_is_quantised():
    asleep = conv("b", "a", activation="relu")
    asleep.bias[:] = -100
    quantized(graph_of(asleep, conv("c", "b")))


def test_sum_that_nearly_cancels_fits_its_fields():
    negative = replace(conv("b", "a", kernel=1, activation="linear"), bias=np.zeros(8, np.float32))
    negative.weight[:, :, 0, 0] = -0.999 * np.eye(8)
    graph = graph_of(negative, Add("s", ("a", "b")), conv("c", "s"))
    qgraph = quantize(graph, PICTURES, SIZE)
    values = dequantize(qgraph.maps["b"], integer.run(qgraph, integer_input(PICTURES[0]))["b"])
    assert abs(values).max() < qgraph.maps["a"].scale[0]


def test_field_out_of_range_names_its_layer():
    huge = conv("b", "a", kernel=1, activation="linear", gain=1e9)
    with pytest.raises(UnsupportedModel, match=r"^b: its shift would be -\d+, outside 0\.\.31"):
        quantize(graph_of(huge), PICTURES, SIZE)


def test_diverged_weights_name_their_layer():
    broken = conv("b", "a")
    broken.weight[3, 0, 0, 0] = np.nan
    with pytest.raises(YolithError, match=r"^b: .*NaN"):
        quantize(graph_of(broken, conv("c", "b")), PICTURES, SIZE)


def test_size_that_does_not_fit_names_its_node():
    graph = graph_of(conv("b", "a", stride=2), Upsample("up", ("b",)), Concat("cat", ("a", "up")))
    with pytest.raises(UnsupportedModel, match=r"^cat: at 7x9"):
        quantize(graph, PICTURES, (7, 9))


def test_collapse_is_reported_at_the_first_layer_that_it_spoils():
    graph = graph_of(conv("b", "a"), conv("c", "b"), conv("d", "c"))
    qgraph = quantize(graph, PICTURES, SIZE)
    assert not collapse_warnings(layer_sqnr(graph, qgraph, PICTURES[:2]))
    qgraph.layers[2].weight[:] //= 8
    (warning,) = collapse_warnings(layer_sqnr(graph, qgraph, PICTURES[:2]))
    assert "collapses at c " in warning


@pytest.mark.parametrize("head", ["anchor", "dfl"])
def test_class_that_calibration_never_shows_can_still_score_high(head):
    stem = replace(conv("a", IMAGE, 3, 3, 1, activation="relu"), bias=np.zeros(3, np.float32))
    stem.weight[:, :, 0, 0] = np.eye(3)
    scores = replace(conv("scores", "a", 3, 6, 1, activation="linear"), bias=np.full(6, -12, np.float32))
    scores.weight[:, :, 0, 0] = (16, 0, 0)
    heads = {
        "anchor": stock.anchored("yolov5", ["scores"], [1], [[(1, 1)]], 1),
        "dfl": stock.anchor_free("dfl", [["boxes"], ["scores"]], [1], 6, 4),
    }
    graph = Graph(3, (stem, scores, conv("boxes", "a", 3, 16, 1, activation="linear")), heads[head], ("red",), None)
    qgraph = quantize(graph, [picture * np.uint8([0, 1, 1]) for picture in PICTURES], SIZE)
    red = np.full((*SIZE, 3), (240, 0, 0), np.uint8)
    logit = dequantize(qgraph.maps["scores"], integer.run(qgraph, integer_input(red))["scores"])[5, 0, 0]
    assert logit == pytest.approx(floating.run(graph, float_input(red))["scores"][5, 0, 0], abs=0.1)
    assert logit > 2


def test_compensated_rounding_beats_rounding_to_nearest():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(4000, 12)) @ random.normal(size=(12, 150)) * 10 + random.normal(size=(4000, 150))
    weight = random.uniform(-127, 127, (1, 16, 150))
    rounded = round_weights(weight, torch.tensor(np.cov(inputs.T))[None])
    assert (rounded == rounded.round()).all() and abs(rounded).max() <= 127
    compensated, nearest = ((inputs @ (choice - weight)[0].T).var() for choice in (rounded, weight.round()))
    assert compensated < nearest / 4


def test_rounding_without_a_usable_covariance_is_to_nearest():
    weight = np.array([[[1.4, -2.6]]])
    assert round_weights(weight, torch.full((1, 2, 2), torch.nan, dtype=torch.float64)).tolist() == [[[1, -3]]]


@pytest.mark.parametrize("gain", [0.2, 1, 10])
@pytest.mark.parametrize(
    ("activation", "bias", "residual"),
    [
        ("silu", -3000, False),
        ("silu", -3e6, False),
        ("hardswish", -3000, False),
        ("sigmoid", -3000, False),
        ("sigmoid", 3000, False),
        ("relu", -3000, True),
        ("relu6", 3000, True),
    ],
)
def test_dead_channel_leaves_16_bits_better_than_8(activation, bias, residual, gain):
    layer = conv("b", "a", activation=activation, gain=gain)
    layer.weight[3], layer.bias[3] = 0, bias
    graph = graph_of(layer, *[Add("s", ("a", "b"))] * residual, conv("c", "s" if residual else "b"))
    narrow, wide = (
        layer_sqnr(graph, quantize(graph, PICTURES[:4], SIZE, "channel", bits, 8), PICTURES[:2]) for bits in (8, 16)
    )
    assert wide["b"] > narrow["b"] > 25 and wide["c"] > narrow["c"]
