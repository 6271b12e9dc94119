"""A small network, a picture, and the digest of what the integer reference makes of them.

The digest is stored here, so that a board's host does not need PyTorch. The weights and pixels come from the SHAKE hash
and not from a random number generator, so that no library's new release can change them.
"""

import hashlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import TABLE_ENTRIES, Integers, Map, QConv, QGraph, QMaxPool, Source

HEIGHT, WIDTH = 12, 20
SHA256 = "af12e1924992a99bf025c6cfb75112fbd79963e8e35e8fdba153956a335f8108"


def noise(name: str, size: int) -> bytes:
    return hashlib.shake_128(name.encode()).digest(size)


def picture() -> NDArray[np.uint8]:
    return np.frombuffer(noise(IMAGE, HEIGHT * WIDTH * 3), np.uint8).reshape(HEIGHT, WIDTH, 3)


def graph() -> QGraph:
    """Has a stride, a residual, a pool, a concatenation, an upsampling, and enough channels to use every multiplier."""
    layers = (
        _conv("stem", [Source(IMAGE)], (16, 3, 3, 3), shift=10, stride=2),
        _conv("add", [Source("stem")], (16, 16, 3, 3), shift=11, residual="stem"),
        QMaxPool("pool", (Source("add"),), 2, 2, Padding(0, 0, 0, 0), "pool"),
        _conv("head", [Source("add"), Source("pool", upsample=True)], (18, 32, 1, 1), shift=10),
    )
    shapes = {IMAGE: (3, 1), "stem": (16, 2), "add": (16, 2), "pool": (16, 4), "head": (18, 2)}
    maps = {
        name: Map(channels, HEIGHT // stride, WIDTH // stride, np.ones(channels), np.zeros(channels))
        for name, (channels, stride) in shapes.items()
    }
    return QGraph(maps, layers, ("head",))


def digest(maps: Mapping[str, Integers]) -> str:
    return hashlib.sha256(maps["head"].tobytes()).hexdigest()


def _conv(
    name: str, sources: list[Source], shape: tuple[int, ...], shift: int, stride: int = 1, residual: str | None = None
) -> QConv:
    channels, pad = shape[0], shape[2] // 2
    weight = np.frombuffer(noise(name, int(np.prod(shape))), np.int8).clip(-127).reshape(shape)
    knots = (np.arange(TABLE_ENTRIES + 1, dtype=np.int32) - TABLE_ENTRIES // 2) * 256
    return QConv(
        name=name,
        sources=tuple(sources),
        weight=weight,
        depthwise=False,
        stride=stride,
        padding=Padding(pad, pad, pad, pad),
        pad_value=-3,
        bias=np.frombuffer(noise(f"{name} bias", 2 * channels), "<i2").astype(np.int32) >> 2,
        multiplier=np.full(channels, 100_000, np.int32),
        shift=np.full(channels, shift, np.int32),
        table=np.stack([knots[:-1], np.diff(knots)], 1),
        float_node=name,
        residual=residual,
        residual_multiplier=30_000 if residual else 0,
    )
