"""Reads a data set that has no data.yaml: a folder of images, or for a classifier a subfolder for each class."""

from collections.abc import Sequence
from pathlib import Path

from yolith.evaluation.dataset import Dataset, Sample
from yolith.vision.images import find_images

_PARTS = ("val", "validation", "valid", "test")


def read_folder(folder: Path, class_names: Sequence[str] = ()) -> Dataset:
    """Subfolders are matched to `class_names` by name.

    If their names differ, but there is one for each class, they are matched in sorted order, as Ultralytics does.
    """
    folder = next((folder / part for part in _PARTS if (folder / part).is_dir()), folder)
    subfolders = {image: image.relative_to(folder).parts[:-1][:1] for image in find_images(folder)}
    names = sorted({name for subfolder in subfolders.values() for name in subfolder})
    by_name = {name: index for index, name in enumerate(class_names)}
    if not by_name.keys() >= set(names):
        by_name = {name: index for index, name in enumerate(names)} if len(names) == len(class_names) else {}
    samples = (
        Sample(image, class_id=by_name.get(subfolder[0]) if subfolder else None)
        for image, subfolder in subfolders.items()
    )
    return Dataset(tuple(class_names), tuple(samples))
