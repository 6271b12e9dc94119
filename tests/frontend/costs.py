"""Prints the cycles that docs/models.md gives for each operator: `python -m tests.frontend.costs`."""

from dataclasses import replace

import numpy as np

from tests.quant.test_quantize import conv
from yolith.compiler import lower
from yolith.frontend import passes
from yolith.frontend.passes import steps
from yolith.frontend.passes.draft import Draft
from yolith.hardware.targets import TARGETS
from yolith.heads.none import NoHead
from yolith.ir.graph import IMAGE, Activation, Add, MaxPool, Padding
from yolith.quant.outline import outline

SIZE, CHANNELS = (40, 40), 64
ONE = Padding(1, 1, 1, 1)


def layer(name, source, kernel=1, inputs=CHANNELS, outputs=CHANNELS, groups=1):
    return conv(name, source, inputs, outputs, kernel, groups=groups, activation="linear")


def dilated(dilation, groups=1):
    padded = replace(layer("x", "a", 3, groups=groups), padding=Padding(*[dilation] * 4))
    return [steps.dilated(padded, (dilation, dilation))]


def transposed():
    weight, bias = np.ones((CHANNELS, CHANNELS, 2, 2), np.float32), np.zeros(CHANNELS, np.float32)
    return [steps.TransposedConv("x", ("a",), weight, bias, 2, Padding(), 1)]


OPERATORS = {
    "nothing": [steps.Affine("x", ("a",), 2.0, 0.0)],
    "1x1 convolution": [layer("x", "a")],
    "3x3 convolution": dilated(1),
    "depthwise 3x3": dilated(1, CHANNELS),
    **{f"dilation {each}": dilated(each) for each in (2, 4, 8)},
    **{f"depthwise, dilation {each}": dilated(each, CHANNELS) for each in (2, 4, 8)},
    "transposed 2x2": transposed(),
    "Mish": [steps.Activate("x", ("a",), Activation("mish"))],
    "PReLU": [steps.PRelu("x", ("a",), np.linspace(0, 0.5, CHANNELS))],
    "PReLU above 1": [steps.PRelu("x", ("a",), np.linspace(0, 1.5, CHANNELS))],
    "shuffle": [steps.Shuffle("x", ("a",), tuple(reversed(range(CHANNELS))))],
    "1x1 convolution and its shortcut": [layer("b", "a"), Add("x", ("a", "b"))],
    "max-pool 3x3": [MaxPool("x", ("a",), 3, 1, ONE)],
    "average 3x3": [steps.AveragePool("x", ("a",), (3, 3), 1, ONE, ONE)],
    "average 3x3 without its padding": [steps.AveragePool("x", ("a",), (3, 3), 1, ONE, Padding())],
    "nearest by 2": [steps.Resize("x", ("a",), (2, 2))],
    "bilinear by 2": [steps.Resize("x", ("a",), (2, 2), "linear", "half_pixel")],
    "bilinear by 1/2": [steps.Resize("x", ("a",), (0.5, 0.5), "linear", "half_pixel")],
    "padding by a layer": [steps.Pad("x", ("a",), Padding(0, 0, 1, 1), 0.0)],
    "global average and gate": [steps.GlobalAverage("b", ("a",)), steps.Multiply("x", ("a", "b"))],
    "1x1 convolution and a product": [layer("b", "a"), steps.Multiply("x", ("a", "b"))],
}


def cycles(nodes):
    """The compiler's estimate for these nodes between two 1x1 convolutions."""
    nodes = (layer("a", IMAGE, inputs=3), *nodes, layer("y", "x", outputs=16))
    graph = passes.finish(Draft(3, nodes, NoHead(("y",), ["y"]), (), SIZE))
    return lower(outline(graph, SIZE, 8), TARGETS["z7100"]).estimated_cycles


if __name__ == "__main__":
    alone = cycles(OPERATORS["nothing"])
    print(f"the two convolutions alone: {alone:,}")
    for name, operator in OPERATORS.items():
        print(f"{name}: {round(cycles(operator) - alone, -3):,}")
