"""The recipe of the embedded model, in scripts/."""

import numpy as np
import pytest
import torch

import yolith
from scripts.average_models import average
from scripts.gpr_views import Views
from scripts.train_gpr import train
from tests.frontend.ultralytics_models import save_model
from yolith.evaluation.dataset import read_dataset
from yolith.training import read_weights
from yolith.vision.images import encode_image


@pytest.fixture
def data(tmp_path):
    """One picture, with a bright block off its centre, and a `val` that does not exist."""
    picture = np.full((128, 128, 3), 128, np.uint8)
    picture[32:64, 32:48] = 228
    for name, contents in {
        "images/a.png": encode_image(picture, ".png"),
        "labels/a.txt": b"1 .3125 .375 .125 .25",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(contents)
    (tmp_path / "data.yaml").write_text("train: images\nval: missing\nnames: [utility, cavity]\n")
    return tmp_path / "data.yaml"


def test_boxes_follow_their_targets_through_every_distortion(data):
    views = Views(read_dataset(data, "train").samples, 224, seed=0)
    misses = []
    for _ in range(200):
        view = views.draw(blend=False)
        ((left, top, right, bottom),) = view.corners
        smooth = torch.nn.functional.avg_pool2d(torch.tensor(view.echo)[None], 9, 1, 4)[0].abs().numpy()
        rows, columns = np.nonzero(smooth > smooth.max() / 2)
        misses.append(np.hypot(columns.mean() - (left + right) / 2, rows.mean() - (top + bottom) / 2))
    assert np.median(misses) < 2 and max(misses) < 16  # the elastic warp moves a target and not its box


def test_it_trains_past_the_first_layers_and_the_average_compiles(data, tmp_path):
    save_model(tmp_path / "start.pt", classes=80)
    train(data, tmp_path / "start.pt", tmp_path / "m.pt", side=64, steps=8, last=6, seed=0)
    start, trained = read_weights(tmp_path / "start.pt"), read_weights(tmp_path / "m.pt")
    assert torch.equal(trained["model.1.conv.weight"].half(), start["model.1.conv.weight"].half())
    assert not torch.equal(trained["model.10.conv.weight"].half(), start["model.10.conv.weight"].half())

    train(data, tmp_path / "start.pt", tmp_path / "n.pt", side=64, steps=8, last=1, seed=0)
    average([tmp_path / "m.pt", tmp_path / "n.pt"], tmp_path / "mean.pt")
    name = "model.10.bn.running_mean"
    other, mean = (read_weights(tmp_path / each)[name].float() for each in ("n.pt", "mean.pt"))
    assert not torch.allclose(other, mean, atol=1e-4)
    torch.testing.assert_close(mean, (trained[name].float() + other) / 2, atol=1e-6, rtol=1e-3)
    graph = yolith.compile(tmp_path / "mean.pt", tmp_path / "images").graph
    assert (graph.class_names, graph.size) == (("utility", "cavity"), (64, 64))
