"""Finds, reads and encodes image files."""

from pathlib import Path

import cv2
import numpy as np

from yolith.errors import YolithError
from yolith.files import find_files
from yolith.vision.letterbox import Pixels

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
MAX_IMAGE_BYTES = 1 << 30


def find_images(folder: Path) -> list[Path]:
    return find_files(folder, SUFFIXES, "images")


def read_image(path: Path) -> Pixels:
    """An image file as upright 8-bit RGB, whatever its depth, palette, alpha or EXIF rotation."""
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise YolithError(f"{path}: larger than the limit of {MAX_IMAGE_BYTES >> 20} MB for an image")
        encoded = np.frombuffer(path.read_bytes(), np.uint8)
        picture = cv2.imdecode(encoded, cv2.IMREAD_COLOR) if encoded.size else None
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except cv2.error as error:
        raise YolithError(f"{path}: damaged, or beyond the limit of 2^20 pixels a side and 2^30 in all") from error
    if picture is None:
        raise YolithError(f"{path}: not an image, or a truncated or damaged one")
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB, dst=picture), np.uint8)


def encode_image(picture: Pixels, suffix: str) -> bytes:
    """The contents of an image file, for an RGB picture."""
    succeeded, encoded = cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    if not succeeded:
        raise YolithError(f"a picture of {picture.shape[0]}x{picture.shape[1]} cannot be saved as {suffix}")
    return encoded.tobytes()
