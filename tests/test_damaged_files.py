"""Seeded damage to each kind of file ends in a result or in one message, never in a traceback or a hang."""

import io
import json
import re
import zipfile
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

import yolith
from tests.frontend.classic_yolov5 import Model
from tests.frontend.onnx_models import Builder
from tests.frontend.test_classifiers import tflite_mobilenet
from tests.frontend.test_darknet import LOGITS, NET, REGION, conv, saved
from tests.test_archive import edited

FIXTURES = Path(__file__).parent / "fixtures"
CFG = NET + conv() + conv() + "[shortcut]\nfrom=0\n[maxpool]\nsize=3\n[reorg]\nstride=2\n" + LOGITS + REGION
ODD_NUMBERS = (0, -1, 1, 2, 3, 7, 300, 70_000, 2**31, 10**30, -0.5, float("nan"), float("inf"))
TRIALS = 24


def damaged_bytes(contents, random):
    """Zeros and small numbers are mostly structure, so half the changes go to them."""
    contents = bytearray(contents)
    small = [index for index, value in enumerate(contents) if 0 < value < 33]
    for _ in range(random.choice([1, 1, 3])):
        index = random.choice(small) if random.random() < 0.5 else random.randrange(len(contents))
        contents[index] = random.choice([0, 255, contents[index] ^ 1 << random.randrange(8)])
    return bytes(contents[: random.randrange(len(contents))] if random.random() < 0.1 else contents)


def damaged_cfg(contents, random):
    lines = contents.decode().splitlines()
    index = random.randrange(len(lines))
    lines[index] = re.sub(r"\d+", str(random.choice(ODD_NUMBERS)), lines[index], count=1) * (random.random() < 0.8)
    return "\n".join(lines).encode()


def damaged_member(contents, random):
    """Of a checkpoint, whose zip stays sound."""
    with zipfile.ZipFile(io.BytesIO(contents)) as members:
        name = random.choice([each for each in members.namelist() if re.search(r"data(\.pkl|/\d)$", each)])
        name = random.choice([name, members.namelist()[0]])
        replacement = {name: damaged_bytes(members.read(name) + b"\1", random)[:-1]}
    return edited(io.BytesIO(contents), io.BytesIO(), replacement).getvalue()


def checkpoint(folder):
    model = Model()
    del model.model[2:8]
    model.model[2] = type(model.model[2])(2, (8, 16))
    model.model[2].f, model.model[2].stride = [0, 1], torch.tensor([2.0, 4.0])
    torch.save({"model": model, "opt": {"imgsz": 16}}, folder / "net.pt")
    return folder / "net.pt"


def onnx_detector(folder):
    def middle(op, value):
        pooled = op("MaxPool", op("Mul", value, op("Sigmoid", value)), kernel_shape=[2, 2], strides=[2, 2])
        return op.conv(op("Concat", op("Resize", pooled, "", [1.0, 1, 2, 2]), value, axis=1), 16, 8)

    return Builder().around(folder / "net.onnx", middle)


MODELS = {
    ".pt": (checkpoint, damaged_member),
    ".onnx": (onnx_detector, damaged_bytes),
    ".tflite": (lambda folder: tflite_mobilenet(folder / "net.tflite", "int8"), damaged_bytes),
    ".weights": (lambda folder: saved(folder, CFG), damaged_bytes),
    ".cfg": (lambda folder: saved(folder, CFG), damaged_cfg),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("suffix", MODELS)
def test_damaged_model_is_refused_or_gives_a_file_that_runs(suffix, pictures, tmp_path):
    make, damage = MODELS[suffix]
    model, picture = make(tmp_path), tmp_path / "picture.png"
    picture.write_bytes((pictures / "00.png").read_bytes())
    yolith.compile(model, tmp_path)
    sound, refused = model.with_suffix(suffix).read_bytes(), 0
    for seed in range(TRIALS):
        print("seed", seed)
        model.with_suffix(suffix).write_bytes(damage(sound, Random(seed)))
        try:
            yolith.compile(model, tmp_path).save(tmp_path / "net.ylt")
        except yolith.YolithError:
            refused += 1
            continue
        with yolith.Detector(yolith.load(tmp_path / "net.ylt"), "ref") as detector:
            detector.detect(picture)
    assert refused


def places(value):
    """Every (container, key) in a JSON document."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def inconsistent_member(path, random):
    with zipfile.ZipFile(path) as members:
        arrays = [name for name in members.namelist() if name.endswith(".npy")]
        name = random.choice(["graph.json", "qgraph.json", "program.json"] * 2 + ["calibration.json", *arrays[:2]])
        name = random.choice(arrays) if name in arrays else name
        contents = members.read(name)
    if name in arrays:
        array, result = np.load(io.BytesIO(contents)), io.BytesIO()
        noise = np.frombuffer(random.randbytes(array.nbytes), array.dtype).reshape(array.shape)
        np.save(result, random.choice([array[:-1], array[:0], array[None], array.T, array.ravel()[0], noise, noise]))
        return {name: result.getvalue()}
    document = json.loads(contents)
    every = list(places(document))
    container, key = random.choice(every)
    alike = [other[each] for other, each in every if type(other[each]) is type(container[key])]
    odd = ODD_NUMBERS if isinstance(container[key], int | float) else ("", [], {}, None)
    container[key] = deepcopy(random.choice(random.choice([alike, odd])))
    if random.random() < 0.15:
        del container[key]
    return {name: json.dumps(document)}


@pytest.mark.parametrize("kind", ["stored", "darknet", "lowered again"])
def test_sound_zip_of_inconsistent_members_is_refused_or_runs(kind, command, pictures, tmp_path):
    sound, path, refused = tmp_path / "sound.ylt", tmp_path / "bad.ylt", 0
    if kind == "stored":
        yolith.load(FIXTURES / "v1.ylt").save(sound)
    else:
        yolith.compile(saved(tmp_path, CFG), pictures, target="z7020").save(sound)
    stale = {"target.json": json.dumps({"target": "z7020", "fingerprint": 1})} if kind == "lowered again" else {}
    for seed in range(TRIALS):
        edited(sound, path, inconsistent_member(sound, Random(f"{kind} {seed}")) | stale)
        outcome = command("info", path)
        if outcome.status:
            assert (outcome.status, outcome.err.count("\n")) == (2, 1) and str(path) in outcome.err, seed
            refused += 1
            continue
        network = yolith.load(path)
        for backend in ("float", "ref", "rtl"):
            with suppress(yolith.HardwareFault), yolith.Detector(network, backend) as detector:
                detector.detect(pictures / "00.png")
    assert TRIALS // 4 < refused < TRIALS
