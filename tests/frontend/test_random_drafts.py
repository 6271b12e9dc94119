"""Random chains of steps, through the passes, the quantiser, the compiler and the core. PyTorch is their oracle."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from tests.hardware.checks import run_exactly
from tests.quant.test_quantize import conv
from yolith.compiler import check
from yolith.frontend import passes
from yolith.frontend.passes import steps
from yolith.frontend.passes.draft import Draft
from yolith.hardware.targets import TARGETS
from yolith.heads.none import NoHead
from yolith.ir.graph import IMAGE, Activation, Add, Concat, Padding
from yolith.ir.scaling import dequantize
from yolith.quant import quantize
from yolith.quant.outline import outline
from yolith.reference import floating, integer
from yolith.vision.letterbox import float_input, integer_input

SIZE, CHANNELS, LONGEST_SIDE = (7, 10), 8, 48
PICTURES = list(np.random.default_rng(0).integers(0, 256, (8, *SIZE, 3), np.uint8))


class Chain:
    """Each method appends nodes that keep the number of channels, and computes `value` without the passes."""

    def __init__(self, seed):
        self.random, self.nodes, self.last = np.random.default_rng(seed), [], IMAGE
        self.value = torch.tensor(float_input(PICTURES[0]))[None]
        self.convolution()

    def append(self, kind, *fields, inputs=None, value):
        self.nodes.append(kind(f"n{len(self.nodes)}", inputs or (self.last,), *fields))
        self.last, self.value = self.nodes[-1].name, value

    def convolution(self, outputs=CHANNELS, activation="linear", dilation=1, groups=1):
        kernel = 3 if dilation > 1 else int(self.random.choice([1, 3]))
        layer = conv(f"n{len(self.nodes)}", self.last, self.value.shape[1], outputs, kernel, 1, groups, "linear", 2)
        padding = dilation * (kernel // 2)
        self.nodes.append(steps.dilated(replace(layer, padding=Padding(*[padding] * 4)), (dilation, dilation)))
        parameters = map(torch.tensor, (layer.weight, layer.bias))
        self.last, self.value = layer.name, functional.conv2d(self.value, *parameters, 1, padding, dilation, groups)
        if activation != "linear":
            self.append(steps.Activate, Activation(activation), value=getattr(functional, activation)(self.value))

    def mish(self):
        self.convolution(activation="mish")

    def dilation(self):
        self.convolution(
            activation="relu", dilation=int(self.random.integers(2, 10)), groups=int(self.random.choice([1, CHANNELS]))
        )

    def prelu(self):
        slopes = self.random.uniform(-0.3, self.random.choice([0.6, 1.5]), CHANNELS).astype(np.float32)
        self.append(steps.PRelu, slopes, value=functional.prelu(self.value, torch.tensor(slopes)))

    def shuffle_unit(self):
        whole, value, half = self.last, self.value, CHANNELS // 2
        self.append(steps.Channels, range(half), value=value[:, :half])
        bypass = self.last
        self.append(steps.Channels, range(half, CHANNELS), inputs=(whole,), value=value[:, half:])
        self.convolution(half, "relu")
        self.append(Concat, inputs=(bypass, self.last), value=torch.cat([value[:, :half], self.value], 1))
        order = self.random.permutation(CHANNELS).tolist()
        self.append(steps.Shuffle, tuple(order), value=self.value[:, order])

    def padded_shortcut(self):
        self.convolution(5, "relu")
        source, value = self.last, self.value
        self.append(steps.Shuffle, (*range(5), None, None, None), value=functional.pad(value, (0, 0, 0, 0, 0, 3)))
        padded, shortcut = self.last, self.value
        self.last, self.value = source, value
        self.convolution()
        self.append(Add, inputs=(self.last, padded), value=self.value + shortcut)

    def bilinear(self):
        factor = int(self.random.choice([2, 4]))
        factor = factor if factor * max(self.value.shape[2:]) <= LONGEST_SIDE else 0.5
        value = functional.interpolate(self.value, scale_factor=factor, mode="bilinear")
        self.append(steps.Resize, (factor, factor), "linear", "half_pixel", value=value)

    def average(self):
        kernel, counted = int(self.random.choice([2, 3, 5])), bool(self.random.integers(2))
        stride, padding = 1 + (min(self.value.shape[2:]) > 8), Padding(*[kernel // 2] * 4)
        value = functional.avg_pool2d(self.value, kernel, stride, kernel // 2, count_include_pad=counted)
        self.append(
            steps.AveragePool, (kernel, kernel), stride, padding, padding if counted else Padding(), value=value
        )

    def zeros(self):
        top, left, bottom, right = padding = Padding(*self.random.integers(0, 3, 4).tolist())
        self.append(steps.Pad, padding, 0.0, value=functional.pad(self.value, (left, right, top, bottom)))

    def gate(self):
        source, value = self.last, self.value
        if self.random.random() < 0.3:
            self.append(steps.GlobalAverage, value=value.mean((2, 3), keepdim=True))
        self.convolution(int(self.random.choice([1, CHANNELS])), "sigmoid")
        self.append(steps.Multiply, inputs=(source, self.last), value=value * self.value)


KINDS = ("mish", "dilation", "prelu", "shuffle_unit", "padded_shortcut", "bilinear", "average", "zeros", "gate")


def random_chain(seed):
    """The first kind goes by the seed, so that nine seeds in a row have them all."""
    chain = Chain(seed)
    for kind in (KINDS[seed % len(KINDS)], *chain.random.choice(KINDS, 3)):
        getattr(chain, kind)()
    draft = Draft(3, tuple(chain.nodes), NoHead((chain.last,), ["y"]), (), SIZE)
    return passes.finish(draft), chain.value[0].numpy()


@pytest.mark.parametrize("seed", range(90))
def test_passes_keep_what_a_random_chain_computes(seed):
    graph, expected = random_chain(seed)
    found = floating.run(graph, float_input(PICTURES[0]))[graph.head.outputs[0]]
    np.testing.assert_allclose(found, expected, atol=1e-5 * abs(expected).max())


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_random_chain_follows_its_float_model_and_runs_exactly_on_the_core(seed):
    graph, expected = random_chain(seed)
    check(outline(graph, SIZE, 8), TARGETS["z7100"])
    qgraph, (output,) = quantize(graph, PICTURES, SIZE), graph.head.outputs
    found = dequantize(qgraph.maps[output], integer.run(qgraph, integer_input(PICTURES[0]))[output])
    assert np.square(found - expected).sum() < np.square(expected).sum() / 100
    run_exactly(qgraph, PICTURES[0], TARGETS["z7100"])
