"""The one layer that the host computes."""

from yolith.ir.qgraph import Integers


def reorg(values: Integers, stride: int) -> Integers:
    """Darknet's reorg of [channels, height, width].

    It reinterprets the numbers as a map with fewer channels and longer sides, and does a space-to-depth of that. So it
    moves values between distant pixels, which the core cannot do by the way that it addresses its input.
    """
    channels, height, width = values.shape
    spread = values.reshape(channels // stride**2, height, stride, width, stride)
    return spread.transpose(2, 4, 0, 1, 3).reshape(channels * stride**2, height // stride, width // stride)
