"""Reads the training or validation set of an Ultralytics data.yaml. It writes nothing, not even a cache."""

import logging
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import yaml
from numpy.typing import NDArray

from yolith.errors import YolithError
from yolith.vision.boxes import Floats
from yolith.vision.images import SUFFIXES, find_images

type Part = Literal["train", "val"]

_PART_NAMES = {"train": "training", "val": "validation"}
_TOLERANCE = 0.01  # how far a label may extend beyond its image, as in Ultralytics
_NO_KEYPOINTS = (0, 3)
_MAX_KEYPOINTS = 100_000


@dataclass(frozen=True, eq=False)
class Sample:
    image: Path
    class_ids: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    # Coordinates are fractions of the image's width and height.
    corners: Floats = field(default_factory=lambda: np.empty((0, 4), np.float32))  # [label] (x1, y1, x2, y2)
    polygons: tuple[Floats, ...] = ()  # [point] (x, y), of those labels that have one
    keypoints: Floats = field(default_factory=lambda: np.empty((0, 0, 3), np.float32))  # (x, y, 0 if not labelled)
    class_id: int | None = None  # the class of the whole picture, for a classifier


@dataclass(frozen=True)
class Dataset:
    class_names: tuple[str, ...]
    samples: tuple[Sample, ...]
    keypoints: int = 0  # the number in each label
    sigmas: tuple[float, ...] = ()  # each keypoint's tolerance for the OKS, if the set gives them
    listings: tuple[Path, ...] = ()  # the files that list its images

    @property
    def files(self) -> list[Path]:
        """Every file that the set was read from, apart from its data.yaml."""
        images = [sample.image for sample in self.samples]
        return [*self.listings, *images, *map(_label_path, images)]

    @cached_property
    def labelled(self) -> bool:
        return any(len(sample.class_ids) for sample in self.samples)

    @cached_property
    def outlined(self) -> bool:
        """Whether every label is a polygon."""
        return self.labelled and all(len(sample.polygons) == len(sample.class_ids) for sample in self.samples)


def read_dataset(path: Path, part: Part = "val", needs_labels: bool = True) -> Dataset:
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
    images, listings = _images(path, settings, part)
    shape, sigmas = _keypoint_settings(path, settings)
    samples = tuple(read_sample(image, len(names), shape) for image in images)
    dataset = Dataset(names, samples, shape[0], sigmas, tuple(listings))
    if not dataset.labelled:
        message = f"{path}: no {_PART_NAMES[part]} image has a label; the first's would be in {_label_path(images[0])}"
        if needs_labels:
            raise YolithError(message)
        logging.getLogger(__name__).warning(message)
    return dataset


def _keypoint_settings(path: Path, settings: dict[str, Any]) -> tuple[tuple[int, int], tuple[float, ...]]:
    try:
        count, fields = map(int, settings.get("kpt_shape", _NO_KEYPOINTS))
        sigmas = np.array(settings.get("kpt_oks_sigmas", ()), float).ravel()
        if 0 <= count < _MAX_KEYPOINTS and fields in (2, 3) and len(sigmas) in (0, count) and (sigmas > 0).all():
            return (count, fields), tuple(sigmas.tolist())
    except (TypeError, ValueError):
        pass
    raise YolithError(
        f"{path}: `kpt_shape` must be [keypoints, 2 or 3], and any `kpt_oks_sigmas` a positive number for each"
    )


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


def _images(path: Path, settings: dict[str, object], part: Part) -> tuple[list[Path], list[Path]]:
    """The images, and the files that list them."""
    entries = settings.get(part, settings.get(_PART_NAMES[part]))
    if not entries:
        raise YolithError(f"{path}: no `{part}`, which says where the {_PART_NAMES[part]} images are")
    root = _path(settings.get("path", ""))
    images: list[Path] = []
    listings: list[Path] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        # Roboflow writes ../valid/images for a folder that lies beside the file.
        relatives = _path(entry), _path(str(entry).removeprefix("../"))
        candidates = [base / relative for base in (path.parent / root, root) for relative in relatives]
        source = next((source for source in candidates[: 4 if "path" in settings else 2] if source.exists()), None)
        if source is None:
            raise YolithError(f"{path}: `{part}` leads to {candidates[0]}, which does not exist; check it and `path`")
        images += find_images(source) if source.is_dir() else _listed_images(source, part)
        listings += [] if source.is_dir() else [source]
    return list(dict.fromkeys(images)), listings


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


def read_sample(image: Path, classes: int, keypoint_shape: tuple[int, int] = _NO_KEYPOINTS) -> Sample:
    """Reads an image's labels. An image with no label file is taken to show no objects."""
    path = _label_path(image)
    lines = enumerate(_lines(path) if path.exists() else [], 1)
    read = (_label(f"{path}, line {number}", line, classes, keypoint_shape) for number, line in lines if line.strip())
    labels = list(dict.fromkeys(read))
    keypoints = np.array([each.keypoints for each in labels], np.float32).reshape(len(labels), *keypoint_shape)
    if keypoint_shape[1] == 2:  # in this form, a keypoint that is not labelled has negative coordinates
        keypoints = np.dstack([keypoints, (keypoints >= 0).all(axis=2)])
    return Sample(
        image,
        np.array([each.class_id for each in labels], np.intp),
        np.array([each.corners for each in labels], np.float32).reshape(-1, 4),
        tuple(np.array(each.polygon, np.float32).reshape(-1, 2) for each in labels if each.polygon),
        keypoints,
    )


class _Label(NamedTuple):
    class_id: int
    corners: tuple[float, float, float, float]
    polygon: tuple[float, ...] = ()
    keypoints: tuple[float, ...] = ()


def _label(where: str, line: str, classes: int, keypoint_shape: tuple[int, int]) -> _Label:
    try:
        class_id, *numbers = map(float, line.split())
    except ValueError:
        numbers = []
    keypoints: list[float] = []
    if count := math.prod(keypoint_shape):
        numbers, keypoints = numbers[:4], numbers[4:]
        if len(keypoints) != count or not all(map(math.isfinite, keypoints)):
            raise YolithError(f"{where}: expected a class, a box and {count} numbers for keypoints, not {line[:80]!r}")
    if len(numbers) < 4 or len(numbers) % 2:
        raise YolithError(f"{where}: expected `class x y width height` or a class and a polygon, not {line[:80]!r}")
    if not (class_id.is_integer() and 0 <= class_id < classes):
        raise YolithError(f"{where}: class {class_id:g}, but the classes go from 0 to {classes - 1}")
    shares = numbers + [max(number, 0) for index, number in enumerate(keypoints) if index % keypoint_shape[1] < 2]
    if not all(-_TOLERANCE <= number <= 1 + _TOLERANCE for number in shares):
        raise YolithError(f"{where}: coordinates must be shares of the image's size, from 0 to 1, not {line[:80]!r}")
    if len(numbers) == 4:
        x, y, width, height = numbers
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return _Label(int(class_id), corners, keypoints=tuple(keypoints))
    xs, ys = numbers[::2], numbers[1::2]
    return _Label(int(class_id), (min(xs), min(ys), max(xs), max(ys)), tuple(numbers))
