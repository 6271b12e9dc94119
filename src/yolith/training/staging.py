"""Lays a data set out afresh for Ultralytics, which writes caches beside labels and rewrites JPEGs that it dislikes."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from yolith.errors import YolithError
from yolith.evaluation.dataset import Sample, read_dataset
from yolith.vision.images import encode_image, read_image

_LINKED_SUFFIXES = (".jpg", ".jpeg", ".png")


def stage(data: Path, folder: Path) -> Path:
    """Checks the data set, mirrors it in `folder`, and returns the mirror's data.yaml."""
    validation = read_dataset(data)
    _mirror(_training_samples(data, folder), folder, "train")
    _mirror(validation.samples, folder, "val")
    settings = {"train": "images/train", "val": "images/val", "names": dict(enumerate(validation.class_names))}
    return _write_yaml(folder / "data.yaml", settings)


def _training_samples(data: Path, folder: Path) -> Sequence[Sample]:
    """Read as `yolith eval` would read them if they were the validation set."""
    settings = yaml.load(data.read_bytes(), yaml.BaseLoader)
    root = Path(settings.get("path", "").replace("\\", "/")).expanduser()
    root = next((place for place in (data.parent / root, root) if place.exists()), data.parent)
    swapped = settings | {"path": str(root.absolute()), "val": settings.get("train", ""), "validation": ""}
    stand_in = _write_yaml(folder / "train.yaml", swapped)
    try:
        return read_dataset(stand_in).samples
    except YolithError as error:
        message = str(error).replace(str(stand_in), str(data)).replace("`val`", "`train`")
        raise YolithError(message.replace(" validation image", " training image")) from error


def _mirror(samples: Sequence[Sample], folder: Path, part: str) -> None:
    images, labels = folder / "images" / part, folder / "labels" / part
    images.mkdir(parents=True)
    labels.mkdir(parents=True)
    for index, sample in enumerate(samples):
        picture = read_image(sample.image)  # A bad one stops us now; Ultralytics would leave it out.
        if sample.image.suffix.lower() in _LINKED_SUFFIXES:
            (images / f"{index:07}{sample.image.suffix}").symlink_to(sample.image.absolute())
        else:
            (images / f"{index:07}.png").write_bytes(encode_image(picture, ".png"))
        lines = (
            f"{class_id} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
            for class_id, (x1, y1, x2, y2) in zip(sample.class_ids, sample.corners.clip(0, 1).tolist(), strict=True)
        )
        (labels / f"{index:07}.txt").write_text("".join(lines))


def _write_yaml(path: Path, settings: object) -> Path:
    path.write_text(yaml.safe_dump(settings))
    return path
