"""Fits a picture to the network's input, for both calibration and running, and maps boxes back to the picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from yolith.errors import YolithError
from yolith.ir.framing import Framing
from yolith.ir.graph import Graph

type Pixels = NDArray[np.uint8]  # [height, width, channels]; RGB unless grey


@dataclass(frozen=True)
class Letterbox:
    """Where a picture lies in the network's input. All sizes are (height, width)."""

    original: tuple[int, int]
    resized: tuple[int, int]
    top: int  # both are negative where the picture is cropped
    left: int

    @property
    def gain(self) -> NDArray[np.float64]:
        """The scale from the picture's pixels to the input's, along x and y."""
        return np.divide(self.resized[::-1], self.original[::-1])

    def project(self, shares: NDArray[np.float32]) -> NDArray[np.float32]:
        """Converts x1, y1, x2, y2 from fractions of the picture's width and height to the input's pixels."""
        return np.asarray(shares * np.tile(self.resized[::-1], 2) + np.tile((self.left, self.top), 2), np.float32)

    def project_points(self, shares: NDArray[np.float32]) -> NDArray[np.float32]:
        """Does the same as `project` for points, [..., 2]."""
        return np.asarray(np.add(shares * self.resized[::-1], (self.left, self.top)), np.float32)

    def restore(self, boxes: NDArray[np.float32]) -> NDArray[np.float32]:
        """Converts x1, y1, x2, y2 from the input's pixels to the original picture's, and clips them to it."""
        original, resized = np.tile(self.original[::-1], 2), np.tile(self.resized[::-1], 2)
        restored = (boxes - np.tile((self.left, self.top), 2)) * original / resized
        return np.asarray(restored.clip(0, original), np.float32)

    def restore_points(self, points: ArrayLike, clip: bool = True) -> NDArray[np.float32]:
        """Converts points, [..., 2], from the input's pixels to the original picture's."""
        restored = np.subtract(points, (self.left, self.top)) / self.gain
        return np.asarray(restored.clip(0, self.original[::-1]) if clip else restored, np.float32)


def network_input(graph: Graph, picture: Pixels, size: tuple[int, int]) -> tuple[Pixels, Letterbox]:
    """Fits a picture to the input in the way that this model expects."""
    return letterbox(picture, size, graph.channels, graph.framing)


def letterbox(picture: Pixels, size: tuple[int, int], channels: int, framing: Framing) -> tuple[Pixels, Letterbox]:
    """Fits a picture to an input of `size`, and says where it lies there."""
    picture = with_channels(picture, channels)
    if framing.fit == "crop":
        return _cropped(picture, size, framing.zoom)
    original = picture.shape[0], picture.shape[1]
    ratio = min(size[0] / original[0], size[1] / original[1])
    if framing.fit == "stretch":
        (height, width), top, left = size, 0, 0
    elif framing.fit == "corner":  # the sides are rounded down, as YOLOX rounds them
        (height, width), top, left = (max(1, int(side * ratio)) for side in original), 0, 0
    else:
        height, width = (max(1, round(side * ratio)) for side in original)
        top, left = (size[0] - height) // 2, (size[1] - width) // 2
    # Detectors are trained on bilinear samples. A classifier's input is so small that those would skip most of the
    # pixels, so its pictures are averaged.
    method = cv2.INTER_AREA if framing.antialias and ratio < 1 else cv2.INTER_LINEAR
    resized = cv2.resize(picture, (width, height), interpolation=method)
    pixels = np.full((*size, channels), framing.border, np.uint8)
    pixels[top : top + height, left : left + width] = resized.reshape(height, width, channels)
    return pixels, Letterbox(original, (height, width), top, left)


def covered_size(size: tuple[int, int], zoom: float) -> tuple[int, int]:
    """The size that a picture is scaled to cover, before its middle is cropped to `size`."""
    return round(size[0] * zoom), round(size[1] * zoom)


def _cropped(picture: Pixels, size: tuple[int, int], zoom: float) -> tuple[Pixels, Letterbox]:
    """Scales a picture to cover `zoom` times `size`, and keeps its middle, with torchvision's rounding and filter."""
    from PIL import Image

    original = picture.shape[0], picture.shape[1]
    covered = covered_size(size, zoom)
    height = max(covered[0], covered[1] * original[0] // original[1])
    width = max(covered[1], covered[0] * original[1] // original[0])
    top, left = round((height - size[0]) / 2), round((width - size[1]) / 2)
    x1, x2 = (x * original[1] / width for x in (left, left + size[1]))
    y1, y2 = (y * original[0] / height for y in (top, top + size[0]))
    image = Image.fromarray(picture if picture.shape[2] > 1 else picture[:, :, 0])
    pixels = np.array(image.resize(size[::-1], Image.Resampling.BILINEAR, (x1, y1, x2, y2)))
    return pixels.reshape(*size, -1), Letterbox(original, (height, width), -top, -left)


def with_channels(picture: Pixels, channels: int) -> Pixels:
    """Converts grey, RGB or RGBA bytes to grey or RGB.

    Floats are refused, since they are usually normalised already.
    """
    if not isinstance(picture, np.ndarray) or picture.dtype != np.uint8:
        found = picture.dtype if isinstance(picture, np.ndarray) else type(picture).__name__
        raise YolithError(f"a picture must be an array of uint8, 0 to 255 and not normalised; this one is {found}")
    if picture.ndim == 2:
        picture = picture[:, :, None]
    if picture.ndim != 3 or picture.shape[2] not in (1, 3, 4) or not picture.size:
        raise YolithError(f"a picture must be [height, width] or [height, width, 1, 3 or 4], not {list(picture.shape)}")
    picture = picture[:, :, :3]
    if picture.shape[2] == channels:
        return picture
    converted = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY if channels == 1 else cv2.COLOR_GRAY2RGB)
    return np.asarray(converted, np.uint8).reshape(*picture.shape[:2], channels)


def float_input(pixels: Pixels) -> NDArray[np.float32]:
    """Letterboxed pixels as the float graph's `IMAGE`."""
    return pixels.transpose(2, 0, 1).astype(np.float32) / np.float32(255)


def integer_input(pixels: Pixels) -> NDArray[np.int8]:
    """Letterboxed pixels as the integer graph's `IMAGE`."""
    return (pixels.transpose(2, 0, 1).astype(np.int16) - 128).astype(np.int8, order="C")
