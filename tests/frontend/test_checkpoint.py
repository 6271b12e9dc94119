import os
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from tests.frontend.classic_yolov5 import Conv, Model
from yolith import frontend
from yolith.errors import UnsupportedModel, YolithError
from yolith.reference import floating


def imported(contents, folder):
    torch.save(contents, folder / "model.pt")
    return frontend.load(folder / "model.pt")


def assert_computes(graph, model):
    image = torch.rand(1, graph.channels, 40, 56)
    maps = floating.run(graph, image[0].numpy())
    for name, expected in zip(graph.head.outputs, model(image), strict=True):
        np.testing.assert_allclose(maps[name], expected[0].detach(), atol=1e-4)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"focus": True}, {"channels": 1}, {"activation": nn.LeakyReLU(0.23)}, {"activation": nn.Hardswish()}],
    ids=str,
)
def test_graph_computes_what_the_modules_do(tmp_path, options, fused):
    model = Model(**options)
    if fused:
        for module in [module for module in model.modules() if isinstance(module, Conv)]:
            module.fuse()
    assert_computes(imported({"model": model}, tmp_path), Model(**options))


def test_checkpoint_from_the_middle_of_training_gives_its_averaged_model(tmp_path):
    contents = {
        "model": Model(seed=1).half(),
        "ema": Model(seed=2).half(),
        "best_fitness": np.array([0.5]),
        "score": np.float64(0.5),
        "opt": {"imgsz": 320, "project": Path("runs")},
    }
    graph = imported(contents, tmp_path)
    assert_computes(graph, Model(seed=2).half().float())
    assert graph.size == (320, 320)


@pytest.mark.parametrize("count", [1, 2, 16, 80])
@pytest.mark.parametrize("container", [list, lambda names: dict(enumerate(names))], ids=["list", "map"])
def test_names_and_anchors_come_from_the_model(tmp_path, count, container):
    names = tuple(f"défaut {index}" for index in range(count))
    graph = imported({"model": Model(container(names))}, tmp_path)
    assert graph.class_names == names
    assert graph.head.strides == (4, 8)
    assert [each.anchors for each in graph.head.levels] == [((4, 8), (12, 6)), ((16, 20), (32, 24))]


def test_stock_yolov5n_has_its_pytorch_names(shared):
    graph = frontend.load(shared / "models/yolov5n.pt")
    assert "model.4.m.1.cv1" in {node.name for node in graph.nodes}
    assert graph.head.outputs == ("model.24.m.0", "model.24.m.1", "model.24.m.2")
    assert graph.head.levels[0].anchors == ((10, 13), (16, 30), (33, 23))
    assert graph.class_names[5] == "bus"


class Call:
    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


def test_pickled_calls_are_never_made(tmp_path):
    marker = tmp_path / "marker"
    assert imported({"model": Model(), "extra": Call(open, str(marker), "w")}, tmp_path).channels == 3
    with pytest.raises(YolithError, match="not a PyTorch checkpoint of a model"):
        imported({"model": Model(), "extra": Call(os.mkdir, str(marker))}, tmp_path)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda layers: layers[2].add_module("cv2", nn.ConvTranspose2d(16, 8, 1)), "model.2.cv2: a transposed"),
        (lambda layers: layers[1].add_module("act", nn.GELU()), "model.1.act: GELU"),
        (lambda layers: setattr(layers[3].conv, "padding_mode", "reflect"), "model.3: padding .* of reflect"),
        (lambda layers: setattr(layers[5], "mode", "bicubic"), "model.5: bicubic"),
    ],
)
def test_unsupported_layer_is_refused_by_name(tmp_path, spoil, message):
    model = Model()
    spoil(model.model)
    with pytest.raises(UnsupportedModel, match=message):
        imported({"model": model}, tmp_path)


def test_state_dict_is_refused(tmp_path):
    with pytest.raises(YolithError, match="state_dict"):
        imported(Model().state_dict(), tmp_path)


@pytest.mark.parametrize(("index", "count"), [(8, "nc"), (4, "n")])
def test_absurd_count_is_refused_and_not_counted_out(tmp_path, index, count):
    model = Model()
    setattr(model.model[index], count, 2**40)
    with pytest.raises(YolithError, match=f"claims {2**40} "):
        imported({"model": model}, tmp_path)
