"""The field sets under the model's classes, their folds, and the data sets that `yolith train` is given."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from tqdm import tqdm

from recipes.gpr.scenes import CLASSES, COLUMNS, ROWS, scene
from yolith.evaluation.dataset import Part, Sample, read_dataset
from yolith.files import write_file
from yolith.training.radar.views import Scan
from yolith.training.staging import label_text
from yolith.vision.images import encode_image

FIELD_SETS = "gpr", "pgpr"
FOLDS = 3
_RENAMED = {"pipe": "utility", "steel": "rebar"}


def field(root: Path, name: str, part: Part) -> list[Sample]:
    dataset = read_dataset(root / name / "data.yaml", part)
    ours = np.array([CLASSES.index(_RENAMED.get(each, each)) for each in dataset.class_names])
    return [replace(sample, class_ids=ours[sample.class_ids]) for sample in dataset.samples]


def scan_of(sample: Sample) -> str:
    """The pictures of `gpr` are augmented copies, SCAN_aug_N, and intact_7-2 is more of intact_7."""
    name, copy, _ = sample.image.stem.partition("_aug_")
    return name.partition("-")[0] if copy else name


def split(samples: Sequence[Sample], fold: int) -> tuple[list[Sample], list[Sample]]:
    """Those to train on, and those held out. Scans are dealt out in their names' order, which shares each kind."""
    held = set(sorted({scan_of(each) for each in samples})[fold::FOLDS])
    return [each for each in samples if scan_of(each) not in held], [each for each in samples if scan_of(each) in held]


def simulated(folder: Path, seeds: range, make: Callable[[int], Scan] = scene) -> list[Sample]:
    samples = []
    for seed in tqdm(seeds, "simulating", leave=False, disable=None):
        scan, path = make(seed), folder / f"{seed}.png"
        write_file(path, encode_image(scan.pixels[..., 0], ".png"))
        samples.append(Sample(path, scan.class_ids, (scan.corners / [COLUMNS, ROWS, COLUMNS, ROWS]).astype("f")))
    return samples


def write(folder: Path, train: Iterable[Sample], val: Iterable[Sample]) -> Path:
    """Links the pictures into a fresh `folder`, and gives its data.yaml. One that is listed twice counts twice."""
    shutil.rmtree(folder, ignore_errors=True)
    for part, samples in (("train", train), ("val", val)):
        (folder / "images" / part).mkdir(parents=True)
        (folder / "labels" / part).mkdir(parents=True)
        for index, sample in enumerate(samples):
            (folder / "images" / part / f"{index:05}{sample.image.suffix}").symlink_to(sample.image.absolute())
            (folder / "labels" / part / f"{index:05}.txt").write_text(label_text(sample))
    settings = {"train": "images/train", "val": "images/val", "names": list(CLASSES)}
    write_file(folder / "data.yaml", yaml.safe_dump(settings).encode())
    return folder / "data.yaml"
