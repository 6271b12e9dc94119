"""How pictures and maps lie in memory.

A map is [planes][height][width][16]: planes of 16 channels, so that bursts are long and a concatenation is adjacent
planes. The picture is [height][width][RGBX], each row padded to a whole word.
"""

import numpy as np
from numpy.typing import NDArray

WORD = 16  # bytes, and channels in a plane
BEAT = 32  # bytes
PIXELS_PER_WORD = 4
PAGE = 4096


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def align(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def planes(channels: int) -> int:
    return ceil_div(channels, WORD)


def map_bytes(channels: int, height: int, width: int) -> int:
    return planes(channels) * height * width * WORD


def picture_bytes(height: int, width: int) -> int:
    return height * ceil_div(width, PIXELS_PER_WORD) * WORD


def pack_picture(pixels: NDArray[np.uint8]) -> bytes:
    """From [height, width, channels]."""
    height, width, channels = pixels.shape
    padded = np.zeros((height, align(width, PIXELS_PER_WORD), WORD // PIXELS_PER_WORD), np.uint8)
    padded[:, :width, :channels] = pixels
    return padded.tobytes()


def unpack_map(data: bytes, channels: int, height: int, width: int) -> NDArray[np.int8]:
    """To [channels, height, width], without the channels that pad the last plane."""
    stored = np.frombuffer(data, np.int8).reshape(planes(channels), height, width, WORD)
    return stored.transpose(0, 3, 1, 2).reshape(-1, height, width)[:channels].copy()
