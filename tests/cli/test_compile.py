import shutil

import cv2
import numpy as np
import torch

import yolith
from tests.frontend.classic_yolov5 import Model
from yolith.runtime.driver import footprint
from yolith.vision.images import encode_image


def test_compile_and_info_report_error_cycles_and_memory(command, small_model, pictures, tmp_path):
    path = tmp_path / "nouveau dossier é" / "net.ylt"
    options = "--imgsz", "32x96", "--weight-scales", "layer"
    compiled = command("compile", small_model, "--calib", pictures, "-o", path, *options)
    assert (compiled.status, compiled.err) == (0, "")
    network, info = yolith.load(path), command("info", path).out
    assert network.size == (32, 96)
    assert compiled.out.startswith(info)
    row = next(line.split() for line in info.splitlines() if line.startswith("model.2.m.1.cv2 "))
    assert row[1:-1] == ["conv", "3x3", "+", "add", "8x8x24"] and float(row[-1]) > 20
    assert f"{network.program.estimated_cycles:,} cycles" in info
    assert f"{footprint(network.program) / 2**20:.1f} MiB" in info
    assert "2: crack, void" in info and "scales by layer" in info


def test_size_defaults_to_the_trained_one(small_network):
    assert yolith.load(small_network).size == (64, 64)


def test_compiling_again_gives_the_same_file(small_model, pictures, small_network, tmp_path):
    yolith.compile(small_model, pictures).save(tmp_path / "again.ylt")
    assert (tmp_path / "again.ylt").read_bytes() == small_network.read_bytes()


def test_poor_calibration_images_are_warned_of(command, small_model, pictures, tmp_path):
    shutil.copy(pictures / "00.png", tmp_path)
    (tmp_path / "black.png").write_bytes(encode_image(np.zeros((20, 60, 3), np.uint8), ".png"))
    (tmp_path / "torn.jpg").write_text("text")
    outcome = command("compile", small_model, "--calib", tmp_path, "-o", tmp_path / "net.ylt")
    assert outcome.status == 0
    unreadable, blank, few = outcome.err.splitlines()
    assert "left out" in unreadable and "torn.jpg" in unreadable
    assert "1 of 2 calibration images are blank, such as black.png" in blank
    assert "too few calibration images: 2" in few
    assert "too few" in command("info", tmp_path / "net.ylt").out


def test_collapse_is_warned_of(command, pictures, tmp_path):
    model = Model()
    with torch.no_grad():
        model.model[0].bn.bias[0], model.model[1].conv.weight[:, 0] = 5000, 0
    torch.save({"model": model}, tmp_path / "model.pt")
    outcome = command("compile", tmp_path / "model.pt", "--calib", pictures, "--imgsz", 32, "-o", tmp_path / "net.ylt")
    assert "warning: quantisation collapses at model.0 " in outcome.err


def test_underfilled_calibration_pictures_are_warned_of_and_read_with_bits(command, small_model, pictures, tmp_path):
    for name in ("8", "12"):
        (tmp_path / name).mkdir()
    for path in sorted(pictures.iterdir())[:2]:
        pixels = cv2.imread(str(path))
        cv2.imwrite(str(tmp_path / "8" / path.name), pixels)
        cv2.imwrite(str(tmp_path / "12" / path.name), np.uint16((pixels * (4095 / 255)).round()))

    def compiled(folder, *flags):
        printed = command("compile", small_model, "--calib", tmp_path / folder, "-o", tmp_path / "m.ylt", *flags)
        return "--bits 12" in printed.err, (tmp_path / "m.ylt").read_bytes()

    assert compiled("12")[0]
    assert compiled("12", "--bits", 12, "--head", "yolov5") == compiled("8")
