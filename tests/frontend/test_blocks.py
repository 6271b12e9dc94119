"""Blocks of today's networks, one at a time, from a checkpoint and from ONNX, against PyTorch."""

import numpy as np
import pytest
import torch
from torch import nn
from torchvision.models import mobilenet_v3_small, mobilenetv3, resnet, resnet18, shufflenetv2

from tests.frontend.ultralytics_models import tasks
from yolith import frontend
from yolith.errors import UnsupportedModel
from yolith.frontend import blocks, checkpoint, passes
from yolith.frontend.onnx_import import prepared, read_proto
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.frontend.passes.draft import Draft
from yolith.heads import ClassifierHead
from yolith.ir.graph import IMAGE, Attention, Conv
from yolith.quant.stages import to_stages
from yolith.reference import floating

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")

SIZE = (6, 10)
PICTURE = np.random.default_rng(0).random((3, *SIZE), np.float32)


def seeded(model):
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            nn.init.uniform_(module.weight, 0.5, 1.5)
            nn.init.uniform_(module.bias, -0.5, 0.5)
    with torch.no_grad():
        model.train()(torch.rand(8, 3, 32, 32))
    return model.eval()


def around(make, channels):
    torch.manual_seed(0)
    return seeded(nn.Sequential(tasks.Conv(3, channels, 3), make(), nn.Conv2d(channels, 4, 1)))


def from_checkpoint(model, folder):
    torch.save(model, folder / "m.pt")
    nodes = []
    output = blocks.emit(nodes, "m", checkpoint.read(folder / "m.pt"), IMAGE)
    return passes.finish(Draft(3, tuple(nodes), ClassifierHead(output), ("x",), SIZE))


def export(model, folder, size=SIZE, batch=1, **options):
    torch.onnx.export(model, (torch.zeros(batch, 3, *size),), folder / "m.onnx", dynamo=False, **options)
    return folder / "m.onnx"


def from_onnx(model, folder, **options):
    trunk = Trunk(prepared(read_proto(export(model, folder, **options))), SIZE)
    (output,) = trunk.ends.values()
    return passes.finish(Draft(3, trunk.nodes_for([output]), ClassifierHead(output), ("x",), SIZE))


def assert_computes(graph, model, picture=PICTURE):
    expected = model(torch.tensor(picture[None]))[0].detach().numpy()
    found = floating.run(graph, picture)[graph.head.output]
    np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-3 * abs(expected).max())


def excited():
    settings = mobilenetv3.InvertedResidualConfig(16, 5, 40, 16, True, "HS", 1, 1, 1.0)
    return mobilenetv3.InvertedResidual(settings, nn.BatchNorm2d)


BLOCKS = {
    "C2": (lambda: tasks.C2(16, 16), 16),
    "C3k2": (lambda: tasks.C3k2(16, 16, 1, c3k=True), 16),
    "C3k2 with attention": (lambda: tasks.C3k2(32, 32, 1, attn=True), 32),
    "C2PSA": (lambda: tasks.C2PSA(256, 256), 256),
    "PSA": (lambda: tasks.PSA(72, 72), 72),
    "C2fCIB": (lambda: tasks.C2fCIB(16, 16, 1, shortcut=True, lk=True), 16),
    "SCDown": (lambda: tasks.SCDown(16, 16, 3, 2), 16),
    "ConvTranspose": (lambda: tasks.ConvTranspose(8, 8), 8),
    "transposed 3x3": (lambda: nn.ConvTranspose2d(8, 8, 3, 2, 1, output_padding=1, groups=2), 8),
    "transposed 4x4": (lambda: nn.ConvTranspose2d(8, 8, 4, 2, 1), 8),
    "C3Ghost": (lambda: tasks.C3Ghost(16, 16, 2), 16),
    "GhostBottleneck": (lambda: tasks.GhostBottleneck(16, 16, 3, 2), 16),
    "RepNCSPELAN4": (lambda: tasks.RepNCSPELAN4(16, 16, 16, 8, 1), 16),
    "RepConv with a shortcut": (lambda: tasks.RepConv(8, 8, bn=True), 8),
    "ELAN1": (lambda: tasks.ELAN1(16, 16, 16, 8), 16),
    "AConv": (lambda: tasks.AConv(8, 8), 8),
    "ADown": (lambda: tasks.ADown(16, 16), 16),
    "SPPELAN": (lambda: tasks.SPPELAN(16, 16, 8), 16),
    "BottleneckCSP": (lambda: tasks.BottleneckCSP(16, 16), 16),
    "ShuffleNetV2": (lambda: nn.Sequential(*(shufflenetv2.InvertedResidual(24, 24, s) for s in (2, 1, 1, 1))), 24),
    "ResNetLayer": (lambda: tasks.ResNetLayer(16, 4, 2, n=2), 16),
    "BasicBlock": (lambda: resnet.BasicBlock(8, 8), 8),
    "torchvision's Bottleneck": (lambda: resnet.Bottleneck(16, 4), 16),
    "MobileNetV3's": (excited, 16),
}


@pytest.mark.parametrize("read", [from_checkpoint, from_onnx])
@pytest.mark.parametrize("block", BLOCKS)
def test_block_computes_what_pytorch_does(tmp_path, block, read):
    model = around(*BLOCKS[block])
    assert_computes(read(model, tmp_path), model)


@pytest.mark.parametrize("read", [from_checkpoint, from_onnx])
@pytest.mark.parametrize("block", ["C2PSA", "C2fCIB", "BasicBlock", "ShuffleNetV2"])
def test_block_needs_no_layer_that_only_copies(tmp_path, block, read):
    stages = to_stages(read(around(*BLOCKS[block]), tmp_path), SIZE)
    assert not [each.name for each in stages if isinstance(each.node, Conv) and np.isin(each.node.weight, (0, 1)).all()]


def test_pytorch_s_own_channel_shuffle_is_read_from_a_checkpoint(tmp_path):
    model = around(lambda: nn.ChannelShuffle(3), 12)
    assert_computes(from_checkpoint(model, tmp_path), model)


class Handwritten(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.qkv, self.squeeze, self.excite = nn.Conv2d(16, 48, 1), nn.Linear(16, 4, bias=False), nn.Linear(4, 16)
        self.forward = forward.__get__(self)


def pixels_first(self, x):
    batch, _, height, width = x.shape
    q, k, v = self.qkv(x).reshape(batch, 3, 2, 8, height * width).permute(1, 0, 2, 4, 3)
    return nn.functional.scaled_dot_product_attention(q, k, v).transpose(2, 3).reshape(x.shape)


def scaled_after(self, x):
    q, k, v = (part.flatten(2) for part in self.qkv(x).chunk(3, 1))
    return (v @ (q.transpose(1, 2) @ k / 0.25).softmax(2).transpose(1, 2)).view(x.shape)


def dense_gate(self, x):
    factors = self.excite(self.squeeze(x.mean((2, 3))).relu()).sigmoid()
    return x * factors[:, :, None, None].expand_as(x)


@pytest.mark.parametrize(("forward", "heads"), [(pixels_first, 2), (scaled_after, 1), (dense_gate, 0)])
@pytest.mark.parametrize("batch", [1, 2])
def test_other_spellings_are_read_from_onnx(tmp_path, forward, heads, batch):
    model = around(lambda: Handwritten(forward), 16)
    graph = from_onnx(model, tmp_path, batch=batch)
    assert sum(isinstance(node, Attention) for node in graph.nodes) == heads
    assert_computes(graph, model)


def over_channels(self, x):
    q, k, v = (part.flatten(2) for part in self.qkv(x).chunk(3, 1))
    return ((q @ k.transpose(1, 2)).softmax(2) @ v).view(x.shape)


def over_queries(self, x):
    q, k, v = (part.flatten(2) for part in self.qkv(x).chunk(3, 1))
    return (v @ (q.transpose(1, 2) @ k).softmax(1).transpose(1, 2)).view(x.shape)


def by_row(self, x):
    return x * nn.functional.avg_pool2d(x, (1, int(x.shape[3])), 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Handwritten(over_channels), r"MatMul.*all the pixels of a map"),
        (lambda: Handwritten(over_queries), r"Softmax.*for attention"),
        (lambda: Handwritten(by_row), r"Mul.*of one pixel or one channel"),
        (lambda: nn.ConvTranspose2d(16, 16, 3, 3), "stride 3"),
    ],
)
def test_other_products_are_refused_by_node(tmp_path, make, cause):
    with pytest.raises(UnsupportedModel, match=cause):
        from_onnx(around(make, 16), tmp_path)


@pytest.mark.parametrize("suffix", [".pt", ".onnx"])
@pytest.mark.parametrize("make", [resnet18, mobilenet_v3_small])
def test_torchvision_classifier_computes_what_pytorch_does(tmp_path, make, suffix):
    torch.manual_seed(0)
    model, picture = seeded(make(num_classes=5)), np.random.default_rng(0).random((3, 64, 64), np.float32)
    torch.save(model, tmp_path / "m.pt")
    path = export(model, tmp_path, (64, 64)) if suffix == ".onnx" else tmp_path / "m.pt"
    assert_computes(frontend.load(path, size=(64, 64), fed=frontend.normalisation.UNCHANGED), model, picture)
