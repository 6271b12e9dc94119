"""Each family and task, from its files to the core. `pytest tests/families --write-table` runs all on the RTL."""

import shutil
from pathlib import Path

import pytest
import torch
import torchvision

import yolith
from tb.golden.seeded_darknet import write_weights
from tests.families import table
from tests.families.agreeing import assert_finds_the_same, in_float, predictions
from tests.families.variants import ALL, TORCHVISION, ULTRALYTICS
from tests.frontend.libdarknet import stock_cfg
from tests.frontend.ultralytics_models import save_model
from tests.hardware.checks import run_exactly
from yolith.compiler import lower
from yolith.evaluation.accuracy import evaluate
from yolith.evaluation.dataset import read_dataset
from yolith.hardware.targets import TARGETS
from yolith.vision.images import read_image
from yolith.vision.letterbox import network_input

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")

SMALL = 64
# Ultralytics' NMS moves each class 7,680 pixels further, in float32, so that with many it rounds its overlaps.
FEW_CLASSES = 7
QUICK = {
    "yolov8n-obb",
    "yolo11n-cls",
    "yolo26n-seg-nms-free",
    "yolo26n-pose",
    "yolo11n-pose-trained",
    "yolov8n-seg-trained",
}
ON_THE_CORE = {"yolo26n-seg-nms-free"}  # without --write-table; it has attention and a transposed convolution


def cases(variants):
    return [
        pytest.param(each, id=str(each), marks=[] if str(each) in QUICK else pytest.mark.full_size) for each in variants
    ]


def pytest_generate_tests(metafunc):
    if metafunc.function is test_core_equals_the_reference_at_every_layer:
        everything = metafunc.config.getoption("--write-table", False)
        metafunc.parametrize("variant", cases(each for each in ALL if everything or str(each) in ON_THE_CORE))


def model_file(variant, request, folder, classes):
    if variant.file:
        return request.getfixturevalue("shared") / "models" / variant.file
    if variant.family == "Darknet":
        return write_weights(Path(shutil.copy(stock_cfg(variant.model), folder / "m.cfg")), folder / "m.weights")
    if variant in TORCHVISION:
        torch.manual_seed(0)
        model = torchvision.models.get_model(variant.model)
        for module in model.modules():
            module.momentum = 1.0
        model(torch.rand(8, 3, SMALL, SMALL))  # fits batch norm
        torch.save(model.eval(), folder / "m.pt")
    else:
        save_model(folder / "m.pt", variant.model, classes, gain=8)
    return folder / "m.pt"


@pytest.mark.parametrize("variant", cases(ULTRALYTICS))
def test_float_finds_what_ultralytics_does(variant, request, pictures, assets, tmp_path):
    from ultralytics import YOLO

    checkpoint = shutil.copy(model_file(variant, request, tmp_path, FEW_CLASSES), tmp_path / "copy.pt")
    size, paths = (640, [assets / "bus.jpg", assets / "zidane.jpg"]) if variant.file else (SMALL, [pictures / "00.png"])
    images, options = list(map(read_image, paths)), {"nms": False} if variant.nms_free else {}
    expected = predictions(checkpoint, images, size, **options)
    assert_finds_the_same(in_float(checkpoint, size, "nms-free" if options else None), images, expected)
    exported = YOLO(checkpoint).export(
        format="onnx", imgsz=size, simplify=str(variant) in QUICK and not variant.file, **options
    )
    assert_finds_the_same(in_float(exported, None), images[:1], expected[:1])


@pytest.mark.parametrize("nms_free", [False, True])
def test_fused_checkpoint_keeps_the_head_that_was_left_in_it(nms_free, pictures, tmp_path):
    model, picture = save_model(tmp_path / "m.pt", "yolo26n-pose", gain=8), read_image(pictures / "00.png")
    model.end2end = nms_free
    torch.save({"model": model.fuse(verbose=False), "train_args": {"task": "pose"}}, tmp_path / "m.pt")
    network = in_float(tmp_path / "m.pt", SMALL)
    assert network.graph.head.coding.nms != nms_free
    assert_finds_the_same(network, [picture], predictions(tmp_path / "m.pt", [picture], SMALL))


def test_core_equals_the_reference_at_every_layer(variant, request, pictures, assets, run_folder, tmp_path):
    path, target = model_file(variant, request, tmp_path, variant.classes), TARGETS[variant.target]
    head = "nms-free" if variant.nms_free else None
    if variant.file:
        coco = request.getfixturevalue("shared") / "data/coco/images"
        network = yolith.compile(path, coco / "train", target=target.name)
    else:
        (tmp_path / "calibration").mkdir()
        for name in ("00.png", "01.png"):
            shutil.copy(pictures / name, tmp_path / "calibration")
        network = yolith.compile(path, tmp_path / "calibration", imgsz=SMALL, head=head)
    network.save(tmp_path / "m.ylt")
    network = yolith.load(tmp_path / "m.ylt")
    pixels, _ = network_input(network.graph, read_image(assets / "bus.jpg"), network.size)
    _, cycles = run_exactly(network.qgraph, pixels, target)
    if not request.config.getoption("--write-table", False):
        return

    if variant.file:
        measured = evaluate(network, read_dataset(coco.parent / "data.yaml"))
        print(variant, measured.overall)
        further = "".join(f"; {name} {figures.agreement:.1f}" for name, figures in measured.further.items())
        size, figures = network.size[0], (f"{cycles:,}", f"{measured.agreement:.1f}{further}")
    else:
        size = 224 if variant.task == "classify" else 416 if variant.family == "Darknet" else 640
        figures = f"about {round(lower(in_float(path, size, head).qgraph, target).estimated_cycles, -4):,}", ""
    table.write(variant, (str(size) + f" on `{target.name}`" * (target.name != "z7100"), *figures), run_folder)


def test_table_lists_what_is_tried():
    assert list(table.read()) == [each.cells for each in ALL]
