"""How pictures and maps lie in memory.

A map is [planes][height][width][16]: planes of 16 channels, so that bursts are long and a concatenation is adjacent
planes. A plane of a 16-bit map has 8 channels. The picture is [height][width][RGBX], each row padded to a whole word.
"""

import numpy as np
from numpy.typing import NDArray

from yolith.ir.qgraph import Integers

WORD = 16  # bytes
BEAT = 32  # bytes
PIXELS_PER_WORD = 4
PAGE = 4096


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def align(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def plane_channels(bits: int) -> int:
    return 8 * WORD // bits


def planes(channels: int, bits: int = 8) -> int:
    return ceil_div(channels, plane_channels(bits))


def map_bytes(channels: int, height: int, width: int, bits: int = 8) -> int:
    return planes(channels, bits) * height * width * WORD


def picture_bytes(height: int, width: int) -> int:
    return height * ceil_div(width, PIXELS_PER_WORD) * WORD


def pack_picture(pixels: NDArray[np.uint8]) -> bytes:
    """The bytes of a picture that is given as [height, width, channels]."""
    import cv2  # numpy takes several times as long to interleave bytes

    height, width, channels = pixels.shape
    padded = np.zeros((height, align(width, PIXELS_PER_WORD), WORD // PIXELS_PER_WORD), np.uint8)
    if channels == 3:
        cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA, padded[:, :width])
        padded.view("<u4")[...] &= 0xFFFFFF
    else:
        padded[:, :width, :channels] = pixels
    return padded.tobytes()


def pack_map(values: Integers) -> bytes:
    """The bytes of a feature map that is given as [channels, height, width], in int8 or int16."""
    channels, height, width = values.shape
    per_plane = plane_channels(8 * values.itemsize)
    padded = np.pad(values, ((0, -channels % per_plane), (0, 0), (0, 0)))
    return padded.reshape(-1, per_plane, height, width).transpose(0, 2, 3, 1).tobytes()


def unpack_map(data: bytes, channels: int, height: int, width: int, bits: int = 8) -> Integers:
    """A feature map as [channels, height, width], without the channels that pad its last plane."""
    import cv2

    stored = np.frombuffer(data, f"<i{bits // 8}").reshape(-1, height * width, plane_channels(bits))
    values = np.empty_like(stored).reshape(len(stored), -1, height * width)
    for plane, unpacked in zip(stored, values, strict=True):
        cv2.transpose(plane, unpacked)
    return values.reshape(-1, height, width)[:channels]


def pack_scales(scales: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each row of bias, multiplier, shift, and a limit's side and knot, as the core's `scale_t`.

    Only 8-bit maps have limits. Their bias has 32 bits and their shift 5, so the limit takes the top bits of both.
    """
    bias, multiplier, shift, side, knot = scales.T
    bias = np.where(side, bias & 0xFFFF_FFFF | knot << 32, bias) & (1 << 40) - 1
    return np.asarray(bias | multiplier << 40 | shift << 57 | np.int64(side > 0) << 62 | np.int64(side != 0) << 63)
