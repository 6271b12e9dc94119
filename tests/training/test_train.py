import shutil
import socket

import pytest
import torch

import yolith
from tests.frontend.ultralytics_models import save_model, tasks
from yolith import frontend
from yolith.frontend import checkpoint, modules
from yolith.ir.graph import Attention
from yolith.vision.images import encode_image, read_image


@pytest.fixture
def data(pictures, tmp_path):
    """As Windows tools save a set, and with a JPEG that Ultralytics would rewrite."""
    root = tmp_path / "my set"
    for part in ("train", "val"):
        shutil.copytree(pictures, root / "images" / part)
        (root / "labels" / part).mkdir(parents=True)
        for index in range(12):
            (root / "labels" / part / f"{index:02}.txt").write_bytes(b"\xef\xbb\xbf%d .5 .5 .4 .4\r\n" % (index % 2))
    picture = read_image(pictures / "00.png")
    (root / "images/train/padded.jpg").write_bytes(encode_image(picture, ".jpg") + b"\0\0")
    (root / "data.yaml").write_text("path: .\ntrain: images\\train\nval: images/val\nnames: [no, défaut]\n", "utf-8")
    return root / "data.yaml"


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_trains_offline_into_a_model_that_compiles(command, data, tmp_path, monkeypatch):
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    start, before = save_model(tmp_path / "start.pt", classes=80), contents_of(data.parent)
    options = "--weights", tmp_path / "start.pt", "--epochs", 1, "--imgsz", 64
    outcome = command("train", "--data", data, *options, "-o", tmp_path / "out/m.pt")
    assert outcome.status == 0, outcome.err
    assert not attempts and contents_of(data.parent) == before
    assert {"results.csv", "results.png"} <= {path.name for path in (tmp_path / "out/m-training").iterdir()}

    trained = checkpoint.state_dict(modules.saved_model(checkpoint.read(tmp_path / "out/m.pt")))
    torch.testing.assert_close(trained["model.1.conv.weight"].float(), start.model[1].conv.weight, atol=5e-3, rtol=0)
    network = yolith.compile(tmp_path / "out/m.pt", data.parent / "images/train")
    assert (network.class_names, network.size) == (("no", "défaut"), (64, 64))


def test_radar_flag_reaches_the_trainer(command, data, tmp_path):
    outcome = command("train", "--radar", "--data", data, "--epochs", 1, "--imgsz", 64, "-o", tmp_path / "m.pt")
    assert outcome.status == 0, outcome.err
    assert "freeze: 0" in (tmp_path / "m-training/args.yaml").read_text()  # random layers must not be frozen
    assert frontend.load(tmp_path / "m.pt").class_names == ("no", "défaut")


@pytest.mark.full_size
def test_model_with_two_heads_trains_and_imports(command, data, tmp_path):
    model = "yolo26n"
    outcome = command("train", "--data", data, "--model", model, "--epochs", 1, "--imgsz", 64, "-o", tmp_path / "m.pt")
    assert outcome.status == 0 and f"--weights {model}.pt" in outcome.err
    graph = frontend.load(tmp_path / "m.pt")
    assert graph.head.coding.box.bins == 1 and any(isinstance(node, Attention) for node in graph.nodes)


@pytest.mark.parametrize(
    ("architecture", "model"), [("yolo11n", "yolo11n"), ("yolo26n", "yolo26n"), ("yolov8n", "yolov5nu")]
)
def test_weights_choose_the_model_and_fused_ones_start_it_as_it_was(tmp_path, architecture, model):
    from yolith.training import start

    fused, pictures = save_model(tmp_path / "m.pt", architecture, gain=8).fuse(verbose=False), torch.rand(4, 3, 64, 64)
    assert start.model_for(fused.state_dict()) == model
    fresh = tasks.DetectionModel(f"{architecture}.yaml", nc=2, verbose=False)
    start.load(fresh, fused.state_dict(), lambda: pictures)
    expected, outputs = fused(pictures)[1], fresh(pictures)  # one is in training, with the batch's own statistics
    for found in outputs.values() if "one2one" in outputs else [outputs]:
        torch.testing.assert_close(found["scores"], expected.get("one2many", expected)["scores"], atol=0.01, rtol=0)


def test_classic_yolov5n_fits_all_but_the_head(shared, tmp_path):
    classic = checkpoint.state_dict(modules.saved_model(checkpoint.read(shared / "models/yolov5n.pt")))
    own = save_model(tmp_path / "m.pt").state_dict()
    unfitted = {name for name, value in own.items() if name not in classic or classic[name].shape != value.shape}
    assert unfitted == {name for name in own if name.startswith("model.24.")}


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda root: shutil.rmtree(root / "images/train"), [], "data.yaml: `train` leads to"),
        (lambda root: shutil.rmtree(root / "labels/train"), [], "no training image has a label"),
        (lambda root: (root / "labels/train/03.txt").write_text("2 .5 .5 .1 .1"), [], "03.txt, line 1: class 2"),
        (lambda root: (root / "images/train/03.png").write_text("text"), [], "03.png: not an image"),
        (lambda root: None, ["--weights", "absent.pt"], "absent.pt: no such model file"),
        (lambda root: None, ["--imgsz", "100"], "multiple of 32"),
        (lambda root: None, ["--epochs", "0"], "not a whole number from 1"),
    ],
)
def test_mistake_stops_it_before_training(command, data, tmp_path, spoil, options, message):
    spoil(data.parent)
    outcome = command("train", "--data", data, *options, "-o", tmp_path / "out/m.pt")
    assert outcome.status == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()
