"""Each construct gives the same layers from every format that can express it, and they compute what PyTorch does."""

import importlib
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch import nn

from tests.frontend import tflite_models
from tests.frontend.test_blocks import export
from tests.frontend.tflite_models import SAME, VALID, litert
from tests.frontend.ultralytics_models import tasks
from yolith import frontend
from yolith.frontend import blocks, checkpoint, passes
from yolith.frontend.normalisation import UNCHANGED
from yolith.frontend.passes.draft import Draft
from yolith.heads.none import NoHead
from yolith.ir.graph import IMAGE, Conv
from yolith.reference import floating

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")

ChannelAttention = importlib.import_module("ultralytics.nn.modules").ChannelAttention  # once it is kept offline

SIZE = (12, 20)
PICTURE = np.random.default_rng(0).random((3, *SIZE), np.float32)


class Construct(NamedTuple):
    """It reads a map of 8 channels, and writes one of `channels`."""

    module: Callable[[], nn.Module]
    tflite: Callable | None = None  # of the builder, the input tensor and the module
    darknet: str | None = None
    channels: int = 8
    in_checkpoints: bool = True


def lite(add, kind, source, shape=None, options=None, constants=(), **fields):
    inputs = [
        source,
        *(add.constant(each, "int32" if np.asarray(each).dtype.kind == "i" else "float32") for each in constants),
    ]
    return add(kind, inputs, add.map(shape or add.shape(source), None), options, **fields)


def lite_conv(add, source, conv):
    """Its padding must keep the map's size."""
    constants = conv.weight.detach().permute(0, 2, 3, 1).numpy(), conv.bias.detach().numpy()
    fields = {"strideH": 1, "strideW": 1, "dilationHFactor": conv.dilation[0], "dilationWFactor": conv.dilation[1]}
    shape = (*add.shape(source)[:3], conv.out_channels)
    return lite(add, "CONV_2D", source, shape, "Conv2DOptions", constants, padding=SAME, **fields)


def lite_pool(kind, kernel, stride, padding):
    def pool(add, source, _=None):
        size = [((side if padding == SAME else side - kernel + 1) - 1) // stride + 1 for side in add.shape(source)[1:3]]
        window = {"filterHeight": kernel, "filterWidth": kernel, "strideH": stride, "strideW": stride}
        return lite(add, kind, source, (1, *size, 8), "Pool2DOptions", padding=padding, **window)

    return pool


def lite_resize(kind, factor, **fields):
    def resize(add, source, _):
        size = [int(side * factor) for side in SIZE]
        options = "ResizeBilinearOptions" if kind == "RESIZE_BILINEAR" else "ResizeNearestNeighborOptions"
        return lite(add, kind, source, (1, *size, 8), options, [size], **fields)

    return resize


def lite_padded_pool(add, source, _):
    padded = lite(add, "PAD", source, (1, 13, 21, 8), constants=[[[0, 0], [0, 1], [0, 1], [0, 0]]])
    return lite_pool("MAX_POOL_2D", 2, 1, VALID)(add, padded)


def lite_transposed(add, source, conv):
    shape, weight = (1, 24, 40, 8), add.constant(conv.weight.detach().permute(1, 2, 3, 0).numpy(), "float32")
    inputs = [add.constant(shape), weight, source, add.constant(conv.bias.detach().numpy(), "float32")]
    fields = {"padding": SAME, "strideH": 2, "strideW": 2}
    return add("TRANSPOSE_CONV", inputs, add.map(shape, None), "TransposeConvOptions", **fields)


def lite_focus(add, source, focus):
    slices = [
        lite(
            add,
            "STRIDED_SLICE",
            source,
            (1, 6, 10, 8),
            "StridedSliceOptions",
            (start, [0] * 4, [1, 2, 2, 1]),
            endMask=15,
        )
        for start in ([0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 1, 0])
    ]
    joined = add("CONCATENATION", slices, add.map((1, 6, 10, 32), None), "ConcatenationOptions", axis=-1)
    return lite_conv(add, joined, focus.conv.conv)


def focus():
    module = tasks.Focus(8, 8, 3, act=False)
    module.conv.conv, module.conv.bn = nn.Conv2d(32, 8, 3, padding=1), nn.Identity()
    return module


def lite_silu(add, source, _):
    return add("MUL", [source, lite(add, "LOGISTIC", source)], add.map(add.shape(source), None), "MulOptions")


def darknet_conv(filters, size, activation="linear", more=""):
    return f"[convolutional]\nfilters={filters}\nsize={size}\npad=1\nactivation={activation}\n{more}"


def with_activation(activation, lite_activation, name):
    return Construct(
        lambda: nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), activation()),
        lambda add, source, module: lite_activation(add, lite_conv(add, source, module[0]), module[1]),
        name and darknet_conv(8, 3, name),
    )


def lite_mish(add, source, _):
    """TFLite has no softplus, so converters write it out."""
    softplus = lite(add, "LOG", lite(add, "ADD", lite(add, "EXP", source), None, "AddOptions", [1.0]))
    return add("MUL", [source, lite(add, "TANH", softplus)], add.map(add.shape(source), None), "MulOptions")


def lite_shuffle(add, source, _):
    grouped = lite(add, "RESHAPE", source, (1, *SIZE, 2, 4), constants=[(1, *SIZE, 2, 4)])
    mixed = lite(add, "TRANSPOSE", grouped, (1, *SIZE, 4, 2), constants=[(0, 1, 2, 4, 3)])
    return lite(add, "RESHAPE", mixed, (1, *SIZE, 8), constants=[(1, *SIZE, 8)])


def prelu(highest):
    def module():
        result = nn.PReLU(8)
        result.weight.data = torch.linspace(-0.5, highest, 8)
        return result

    return Construct(
        module, lambda add, x, module: lite(add, "PRELU", x, constants=[module.weight.detach()[None, None]])
    )


def dilated(dilation):
    return Construct(
        lambda: nn.Conv2d(8, 8, 3, padding=dilation, dilation=dilation),
        lite_conv,
        darknet_conv(8, 3, more=f"dilation={dilation}\n"),
    )


def bilinear(factor):
    return Construct(
        lambda: nn.Upsample(scale_factor=factor, mode="bilinear"),
        lite_resize("RESIZE_BILINEAR", factor, halfPixelCenters=True),
    )


class Shuffled(nn.Module):
    def forward(self, x):
        return x.view(1, 2, 4, *SIZE).transpose(1, 2).reshape(1, 8, *SIZE)


class Gated(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.fc = nn.Conv2d(8, channels, 1)

    def forward(self, x):
        return x * self.fc(x).sigmoid()


def lite_gate(add, source, module):
    pooled = source
    if hasattr(module, "pool"):
        pooled = lite(add, "MEAN", source, (1, 1, 1, 8), "ReducerOptions", [[1, 2]], keepDims=True)
    factors = lite(add, "LOGISTIC", lite_conv(add, pooled, module.fc))
    return add("MUL", [source, factors], add.map(add.shape(source), None), "MulOptions")


class WideningShortcut(nn.Module):
    """As in BlazeFace."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(8, 12, 1)

    def forward(self, x):
        return self.conv(x) + nn.functional.pad(x, (0, 0, 0, 0, 0, 4))


def lite_widening(add, source, module):
    padded = lite(add, "PAD", source, (1, *SIZE, 12), constants=[[[0, 0], [0, 0], [0, 0], [0, 4]]])
    return add("ADD", [lite_conv(add, source, module.conv), padded], add.map((1, *SIZE, 12), None), "AddOptions")


CONSTRUCTS = {
    "Mish": with_activation(nn.Mish, lite_mish, "mish"),
    "PReLU": prelu(0.9),
    "PReLU with slopes above 1": prelu(1.7),
    "channel shuffle": Construct(Shuffled, lite_shuffle, in_checkpoints=False),
    "dilation of 3": dilated(3),
    "dilation of 8": dilated(8),
    **{f"bilinear by {factor}": bilinear(factor) for factor in (0.5, 2, 4, 8)},
    "average of 4x4": Construct(
        lambda: nn.AvgPool2d(4), lite_pool("AVERAGE_POOL_2D", 4, 4, VALID), "[local_avgpool]\nstride=4\npadding=0\n"
    ),
    "average that leaves out its padding": Construct(
        lambda: nn.AvgPool2d(5, 1, 2, count_include_pad=False),
        lite_pool("AVERAGE_POOL_2D", 5, 1, SAME),
        "[local_avgpool]\nsize=5\n",
    ),
    "average with ceil_mode": Construct(lambda: nn.AvgPool2d(3, 2, 1, ceil_mode=True)),
    "depth to space": Construct(lambda: nn.PixelShuffle(2), channels=2),
    "squeeze-and-excite": Construct(
        lambda: ChannelAttention(8),
        lite_gate,
        "[avgpool]\n" + darknet_conv(8, 1, "logistic") + "[scale_channels]\nfrom=0\n",
    ),
    "gate for each value": Construct(
        lambda: Gated(8), lite_gate, darknet_conv(8, 1, "logistic") + "[sam]\nfrom=-2\n", in_checkpoints=False
    ),
    "gate for each pixel": Construct(
        lambda: Gated(1),
        lite_gate,
        darknet_conv(1, 1, "logistic") + "[scale_channels]\nfrom=-2\nscale_wh=1\n",
        8,
        False,
    ),
    "shortcut padded with channels": Construct(
        WideningShortcut, lite_widening, darknet_conv(12, 1) + "[shortcut]\nfrom=-2\n", 12, in_checkpoints=False
    ),
    "SiLU": with_activation(nn.SiLU, lite_silu, "swish"),
    "hard swish": with_activation(nn.Hardswish, lambda add, x, _: lite(add, "HARD_SWISH", x), None),
    "leaky ReLU": with_activation(
        lambda: nn.LeakyReLU(0.1),
        lambda add, x, _: lite(add, "LEAKY_RELU", x, None, "LeakyReluOptions", alpha=0.1),
        "leaky",
    ),
    "max-pool with ceil_mode": Construct(
        lambda: nn.MaxPool2d(3, 2, ceil_mode=True),
        lite_pool("MAX_POOL_2D", 3, 2, SAME),
        "[maxpool]\nsize=3\nstride=2\npadding=1\n",
    ),
    "zeros before a max-pool": Construct(
        lambda: nn.Sequential(nn.ZeroPad2d([0, 1, 0, 1]), nn.MaxPool2d(2, 1)), lite_padded_pool
    ),
    "average of 2x2": Construct(lambda: nn.AvgPool2d(2), lite_pool("AVERAGE_POOL_2D", 2, 2, VALID)),
    "nearest by 4": Construct(
        lambda: nn.Upsample(scale_factor=4), lite_resize("RESIZE_NEAREST_NEIGHBOR", 4), "[upsample]\nstride=4\n"
    ),
    "transposed convolution": Construct(lambda: nn.ConvTranspose2d(8, 8, 4, 2, 1), lite_transposed),
    "Focus": Construct(focus, lite_focus),
}


def network(construct):
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), construct.module(), nn.Conv2d(construct.channels, 6, 1)).eval()


def from_checkpoint(model, construct, folder):
    torch.save(model, folder / "m.pt")
    nodes = []
    output = blocks.emit(nodes, "m", checkpoint.read(folder / "m.pt"), IMAGE)
    return passes.finish(Draft(3, tuple(nodes), NoHead((output,), ["y"]), (), SIZE))


def from_onnx(model, construct, folder):
    return frontend.load(export(model, folder, SIZE), head="none", fed=UNCHANGED)


def from_tflite(model, construct, folder):
    add = tflite_models.Builder(SIZE)
    output = lite_conv(add, construct.tflite(add, lite_conv(add, add.input, model[0]), model[1]), model[2])
    path, expected = add.save(folder / "m.tflite", output), model(torch.tensor(PICTURE[None]))[0].detach()
    np.testing.assert_allclose(litert(path)(PICTURE.transpose(1, 2, 0)), expected.permute(1, 2, 0).ravel(), atol=1e-5)
    return frontend.load(path, head="none", fed=UNCHANGED)


def from_darknet(model, construct, folder):
    """The head needs cells of at least a pixel, so max-pools that the test does not look at come before it."""
    cfg = f"[net]\nheight={SIZE[0]}\nwidth={SIZE[1]}\nchannels=3\n" + darknet_conv(8, 3) + construct.darknet
    cfg += darknet_conv(6, 1) + "[maxpool]\nstride=2\n" * 2 + "[yolo]\nanchors=4,4\nclasses=1\n"
    (folder / "m.cfg").write_text(cfg)
    convs = [each for each in model.modules() if isinstance(each, nn.Conv2d)]
    numbers = b"".join(part.detach().numpy().tobytes() for conv in convs for part in (conv.bias, conv.weight))
    (folder / "m.weights").write_bytes(struct.pack("<3iQ", 0, 2, 5, 0) + numbers)
    graph = frontend.load(folder / "m.weights")
    return replace(graph, nodes=graph.nodes[:-2])


def outline(graph):
    return sorted(
        (type(node).__name__, *((node.weight.shape, node.activation.kind) if isinstance(node, Conv) else ()))
        for node in graph.nodes
    )


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_construct_gives_the_same_layers_from_every_format(name, tmp_path):
    construct = CONSTRUCTS[name]
    model = network(construct)
    expected = model(torch.tensor(PICTURE[None]))[0].detach().numpy()
    formats = {from_onnx: True, from_checkpoint: construct.in_checkpoints}
    formats |= {from_tflite: construct.tflite, from_darknet: construct.darknet}
    graphs = {read.__name__: read(model, construct, tmp_path) for read, expressible in formats.items() if expressible}
    assert len(graphs) > 1
    for source, graph in graphs.items():
        found = floating.run(graph, PICTURE)[graph.nodes[-1].name]
        np.testing.assert_allclose(found, expected, atol=1e-5, err_msg=source)
        assert outline(graph) == outline(graphs["from_onnx"]), source
