"""Reads the training or validation set of an Ultralytics data.yaml. It writes nothing, not even a cache."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from numpy.typing import NDArray

from yolith.errors import YolithError
from yolith.vision.images import SUFFIXES, find_images

type Part = Literal["train", "val"]

_PART_NAMES = {"train": "training", "val": "validation"}
_TOLERANCE = 0.01  # by which a label may overhang its image, as in Ultralytics


@dataclass(frozen=True, eq=False)
class Sample:
    image: Path
    class_ids: NDArray[np.intp]
    corners: NDArray[np.float32]  # [label, 4]: x1, y1, x2, y2, as shares of the image's width and height


@dataclass(frozen=True)
class Dataset:
    class_names: tuple[str, ...]
    samples: tuple[Sample, ...]


def read_dataset(path: Path, part: Part = "val") -> Dataset:
    try:
        # BaseLoader leaves every scalar as text, so that classes called `no` or `007` keep their names.
        settings = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        raise YolithError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise YolithError(f"{path}: not a data.yaml, which has the keys `{part}` and `names`")
    settings = {key: value for key, value in settings.items() if value not in ("", "null", "~")}
    names = _class_names(path, settings)
    images = _images(path, settings, part)
    samples = tuple(read_sample(image, len(names)) for image in images)
    if not any(len(sample.class_ids) for sample in samples):
        place = _label_path(images[0])
        raise YolithError(f"{path}: no {_PART_NAMES[part]} image has a label; the first's would be in {place}")
    return Dataset(names, samples)


def _class_names(path: Path, settings: dict[str, object]) -> tuple[str, ...]:
    names, count = settings.get("names"), str(settings.get("nc", ""))
    if names is None and count.isdecimal() and len(count) < 6:
        names = [str(index) for index in range(int(count))]
    if isinstance(names, dict):
        if set(names) != {str(index) for index in range(len(names))}:
            raise YolithError(f"{path}: the keys of `names` must be the numbers from 0 to {len(names) - 1}")
        names = [names[str(index)] for index in range(len(names))]
    if not isinstance(names, list) or not names:
        raise YolithError(f"{path}: `names` must list the classes, or map their numbers to them")
    if count and count != str(len(names)):
        raise YolithError(f"{path}: `nc` is {count}, but `names` has {len(names)}")
    return tuple(map(str, names))


def _images(path: Path, settings: dict[str, object], part: Part) -> list[Path]:
    entries = settings.get(part, settings.get(_PART_NAMES[part]))
    if not entries:
        raise YolithError(f"{path}: no `{part}`, which says where the {_PART_NAMES[part]} images are")
    root = _path(settings.get("path", ""))
    images: list[Path] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        # Roboflow writes ../valid/images for a folder that lies beside the file.
        relatives = _path(entry), _path(str(entry).removeprefix("../"))
        places = [base / relative for base in (path.parent / root, root) for relative in relatives]
        place = next((place for place in places[: 4 if "path" in settings else 2] if place.exists()), None)
        if place is None:
            raise YolithError(f"{path}: `{part}` leads to {places[0]}, which does not exist; check it and `path`")
        images += find_images(place) if place.is_dir() else _listed_images(place, part)
    return list(dict.fromkeys(images))


def _path(text: object) -> Path:
    return Path(str(text).replace("\\", "/")).expanduser()


def _listed_images(listing: Path, part: Part) -> list[Path]:
    images = [listing.parent / _path(line.strip()) for line in _lines(listing) if line.strip()]
    if not images or any(image.suffix.lower() not in SUFFIXES for image in images):
        raise YolithError(f"{listing}: `{part}` must name a folder, or a file that lists one image on each line")
    return images


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise YolithError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _label_path(image: Path) -> Path:
    """The last folder called `images` becomes `labels`; without one, the label lies beside its image."""
    return Path("/labels/".join(image.absolute().as_posix().rsplit("/images/", 1))).with_suffix(".txt")


def read_sample(image: Path, classes: int) -> Sample:
    """An image with no label file shows nothing but background."""
    path = _label_path(image)
    lines = _lines(path) if path.exists() else []
    labels = [_label(f"{path}, line {number}", line, classes) for number, line in enumerate(lines, 1) if line.strip()]
    table = np.array(list(dict.fromkeys(labels)), np.float32).reshape(-1, 5)
    return Sample(image, table[:, 0].astype(np.intp), table[:, 1:])


def _label(where: str, line: str, classes: int) -> tuple[float, ...]:
    try:
        class_id, *numbers = map(float, line.split())
    except ValueError:
        numbers = []
    if len(numbers) < 4 or len(numbers) % 2:
        raise YolithError(f"{where}: expected `class x y width height` or a class and a polygon, not {line[:80]!r}")
    if not (class_id.is_integer() and 0 <= class_id < classes):
        raise YolithError(f"{where}: class {class_id:g}, but the classes go from 0 to {classes - 1}")
    if not all(-_TOLERANCE <= number <= 1 + _TOLERANCE for number in numbers):
        raise YolithError(f"{where}: coordinates must be shares of the image's size, from 0 to 1, not {line[:80]!r}")
    if len(numbers) == 4:
        x, y, width, height = numbers
        return class_id, x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return class_id, min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])
