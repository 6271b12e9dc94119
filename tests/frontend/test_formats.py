"""Each construct gives the same layers from every format that can express it, and they compute what PyTorch does."""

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


CONSTRUCTS = {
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
