"""Reads the field sets with the model's class numbers, splits them into folds, and writes data sets for training."""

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
    """The scan that a picture comes from.

    The pictures of `gpr` are augmented copies called SCAN_aug_N, and a scan such as intact_7-2 is another part of
    intact_7.
    """
    name, copy, _ = sample.image.stem.partition("_aug_")
    return name.partition("-")[0] if copy else name


def split(samples: Sequence[Sample], fold: int) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and those to hold out.

    Every third scan in the order of their names is held out, so that each fold gets its share of each kind of scan.
    """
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
    """Links the pictures into a new `folder`, and returns its data.yaml.

    A picture that is listed twice is used twice.
    """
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
