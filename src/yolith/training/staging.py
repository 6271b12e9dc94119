"""Mirrors a data set in a temporary folder for Ultralytics, which would otherwise write caches beside the user's labels
and rewrite JPEG files that it finds faulty.
"""

from collections.abc import Sequence
from pathlib import Path

import yaml

from yolith.evaluation.dataset import Sample, read_dataset
from yolith.files import check_destinations
from yolith.printable import one_line
from yolith.vision.images import encode_image, read_image

_LINKED_SUFFIXES = (".jpg", ".jpeg", ".png")


def stage(data: Path, folder: Path, output: Path | None = None) -> Path:
    """Checks the data set, mirrors it in `folder`, and returns the mirror's data.yaml.

    `output` is where the model will be written, which must not be one of the set's files.
    """
    validation, training = read_dataset(data), read_dataset(data, "train")
    check_destinations([output], [*validation.files, *training.files])
    _mirror(training.samples, folder, "train")
    _mirror(validation.samples, folder, "val")
    names = dict(enumerate(map(one_line, validation.class_names)))  # Ultralytics prints them as they are
    settings = {"train": "images/train", "val": "images/val", "names": names}
    (folder / "data.yaml").write_text(yaml.safe_dump(settings))
    return folder / "data.yaml"


def _mirror(samples: Sequence[Sample], folder: Path, part: str) -> None:
    images, labels = folder / "images" / part, folder / "labels" / part
    images.mkdir(parents=True)
    labels.mkdir(parents=True)
    for index, sample in enumerate(samples):
        picture = read_image(sample.image)  # A bad image stops the command now. Ultralytics would skip it.
        if sample.image.suffix.lower() in _LINKED_SUFFIXES:
            (images / f"{index:07}{sample.image.suffix}").symlink_to(sample.image.absolute())
        else:
            (images / f"{index:07}.png").write_bytes(encode_image(picture, ".png"))
        (labels / f"{index:07}.txt").write_text(label_text(sample))


def label_text(sample: Sample) -> str:
    return "".join(
        f"{class_id} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
        for class_id, (x1, y1, x2, y2) in zip(sample.class_ids, sample.corners.clip(0, 1).tolist(), strict=True)
    )
