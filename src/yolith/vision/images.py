"""Finds, reads and encodes image files."""

import io
import struct
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile

from yolith.errors import YolithError
from yolith.files import find_files, write_file
from yolith.marks import write_marked
from yolith.notices import warn
from yolith.vision.letterbox import Pixels
from yolith.vision.samples import check_bits, to_bytes, underfilled

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
MAX_IMAGE_BYTES = 1 << 30
MAX_SIDES = {".png": 1_000_000, ".jpg": 65_500, ".jpeg": 65_500}  # libpng's and libjpeg's

_DAMAGED = "not an image, or a truncated or damaged one"
_TIFF = (b"II", b"MM")
_PNG_SIZE = struct.Struct(">16xII")


def find_images(folder: Path) -> list[Path]:
    return find_files(folder, SUFFIXES, "images")


def read_image(path: Path, bits: int | None = None) -> Pixels:
    """An image file as upright 8-bit RGB, whatever its depth, palette, alpha or EXIF rotation.

    `bits` says how many bits of an integer sample are in use, where the file has more than 8 and does not say.
    """
    check_bits(bits)
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise YolithError(f"larger than the limit of {MAX_IMAGE_BYTES >> 20} MB for an image")
        decoded = _decode(contents := path.read_bytes())
        samples = decoded[:, :, :3]
        picture = to_bytes(samples, bits)
        if contents.startswith(_TIFF) and decoded.dtype == np.uint16 and decoded.shape[2] < 4:
            picture = _narrowed_tiff(contents, samples, picture, bits)
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except YolithError as error:
        raise YolithError(f"{path}: {error}") from error
    if bits is None and samples.itemsize > 1 and (used := underfilled(samples)):
        warn(
            f"{path}: its {8 * samples.itemsize}-bit samples fill only {used} bits, so little of the picture shows; "
            f"if that is all that its camera gives, use --bits {used}"
        )
    return np.asarray(
        cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB if picture.shape[2] == 1 else cv2.COLOR_BGR2RGB), np.uint8
    )


def from_pillow(image: Image.Image, bits: int | None = None) -> Pixels:
    """A PIL image as `read_image` would give its file: upright, in 8 bits, and without its alpha."""
    try:
        upright = ImageOps.exif_transpose(image)
        if not upright.mode.startswith(("I", "F")):
            return np.asarray((upright.convert("RGBA") if upright.mode == "P" else upright).convert("RGB"))
    except (OSError, ValueError) as error:  # Pillow reads a file's pixels only when they are first needed
        raise YolithError(f"a PIL image cannot be read: {error}") from error
    samples = np.asarray(upright)
    return to_bytes(samples.astype(np.uint16) if image.format == "PPM" and image.mode == "I" else samples, bits)


def encode_image(picture: Pixels, suffix: str) -> bytes:
    """The contents of an image file, for an RGB picture."""
    _check_sides(picture.shape[0], picture.shape[1], suffix)
    succeeded, encoded = cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    if not succeeded:
        raise YolithError(f"a picture of {picture.shape[0]}x{picture.shape[1]} cannot be saved as {suffix}")
    return encoded.tobytes()


def write_image(path: Path, picture: Pixels, command: str | None = None) -> None:
    """With a `command`, the file is marked as that command's output, which the same command may later replace."""
    try:
        contents = encode_image(picture, path.suffix)
    except YolithError as error:
        raise YolithError(f"{path}: {error}") from error
    if command:
        write_marked(path, io.BytesIO(contents), command)
    else:
        write_file(path, contents)


def _check_sides(height: int, width: int, suffix: str) -> None:
    if (limit := MAX_SIDES.get(suffix.lower())) and max(height, width) > limit:
        raise YolithError(
            f"a picture {width:,} pixels wide and {height:,} high is beyond the limit of {limit:,} a side for "
            f"{suffix}; cut it into parts"
        )


def _decode(contents: bytes) -> NDArray[Any]:
    """[height, width, channels] of grey, BGR or BGRA, in the file's own type of sample."""
    if contents.startswith(b"\x89PNG") and contents[12:16] == b"IHDR" and len(contents) >= _PNG_SIZE.size:
        width, height = _PNG_SIZE.unpack_from(contents)
        _check_sides(height, width, ".png")
    if contents.startswith((b"P2", b"P3")):  # text, whose last number OpenCV reads only if something follows it
        contents += b"\n"
    tiff = contents.startswith(_TIFF)
    # OpenCV cannot convert the channels of a TIFF of floats, so a TIFF is read unchanged. Other formats must not be,
    # because OpenCV would then ignore their EXIF rotation.
    flags = cv2.IMREAD_UNCHANGED if tiff else cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    try:
        samples = cv2.imdecode(np.frombuffer(contents, np.uint8), flags) if contents else None
    except cv2.error as error:
        raise YolithError("damaged, or beyond the limit of 2^20 pixels a side and 2^30 in all") from error
    if samples is None:
        raise YolithError(_DAMAGED)
    if (tiff or contents.startswith(b"P")) and (better := _by_pillow(contents, samples)) is not None:
        samples = better
    return np.atleast_3d(samples)


def _narrowed_tiff(contents: bytes, samples: NDArray[Any], picture: Pixels, bits: int | None) -> Pixels:
    """Corrects a 16-bit TIFF in which zero is white.

    OpenCV honours that setting only when it reduces the file to 8 bits itself, so the file is decoded again that way.
    """
    narrowed = cv2.imdecode(np.frombuffer(contents, np.uint8), cv2.IMREAD_ANYCOLOR)
    if narrowed is None:
        return picture
    if bits is None:
        return np.asarray(np.atleast_3d(narrowed), np.uint8)
    return ~picture if np.array_equal(np.atleast_3d(narrowed), ~to_bytes(samples)) else picture


def _by_pillow(contents: bytes, samples: NDArray[Any]) -> Pixels | None:
    """Decodes with Pillow the files that OpenCV gets wrong, and gives None for the others.

    OpenCV ignores the white level of a PGM or PPM, and darkens an 8-bit TIFF by its alpha.
    """
    # Not `Image.open`: Ultralytics replaces that with one that installs a package when a file is not recognised.
    reader = TiffImageFile if contents.startswith(_TIFF) else PpmImageFile
    try:
        with warnings.catch_warnings(action="ignore"), reader(io.BytesIO(contents)) as image:
            if image.format == "PPM":
                codec, _, _, arguments = image.tile[0]
                wrong = codec != "raw" and isinstance(arguments, tuple) and arguments[-1] != 0xFFFF
            else:
                wrong = image.has_transparency_data and samples.dtype == np.uint8
            if not wrong:
                return None
            if image.mode == "I":  # scaled to 16 bits
                return to_bytes(np.asarray(image, np.uint16))
            return np.asarray(image.convert("RGB"))[:, :, ::-1]
    except (SyntaxError, Image.DecompressionBombError):  # such as colour in floats
        return None
    except (OSError, ValueError) as error:
        raise YolithError(_DAMAGED) from error
