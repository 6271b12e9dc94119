"""Lays out weights, scales and tables in the order that an engine reads them."""

import numpy as np
from numpy.typing import NDArray

from yolith.compiler.plan import Plan
from yolith.hardware.layout import BEAT, WORD
from yolith.qgraph import MULTIPLIER_BITS

ALIGNMENT = 512  # a whole burst


class Constants:
    """The constants region. Equal blocks are stored once."""

    def __init__(self) -> None:
        self._offsets: dict[bytes, int] = {}
        self._streams: dict[Plan, int] = {}
        self._image = bytearray()

    @property
    def size(self) -> int:
        return len(self._image)

    def image(self) -> NDArray[np.uint8]:
        return np.frombuffer(self._image, np.uint8)

    def weights(self, plan: Plan) -> int:
        """The offset in bytes of the plan's weight stream."""
        if plan not in self._streams:
            self._streams[plan] = self._add(weight_stream(plan))
        return self._streams[plan]

    def tables(self, plan: Plan) -> int:
        return self._add(np.concatenate(plan.operation.tables).astype("<i4").tobytes())

    def _add(self, block: bytes) -> int:
        if block not in self._offsets:
            self._offsets[block] = self.size
            self._image += block + bytes(-len(block) % ALIGNMENT)
        return self._offsets[block]


def weight_stream(plan: Plan) -> bytes:
    """For each output plane: its scales, then the weights of each of its passes, each padded to whole beats."""
    bias, multiplier, shift = plan.operation.scales.T
    scales = ((bias & 0xFFFF_FFFF) | multiplier << 32 | shift << 32 + MULTIPLIER_BITS).astype("<i8")
    blocks = [_pad_to_beats(scales.view(np.int8).reshape(plan.out_planes, plan.scale_beats, -1))]
    if plan.operation.weight is not None:
        blocks.append(_pad_to_beats(_passes(plan, plan.operation.weight)))
    return np.concatenate(blocks, axis=1).tobytes()


def _pad_to_beats(blocks: NDArray[np.int8]) -> NDArray[np.int8]:
    return np.pad(blocks, ((0, 0), (0, 0), (0, -blocks.shape[2] % BEAT))).reshape(len(blocks), -1)


def _passes(plan: Plan, weight: NDArray[np.int8]) -> NDArray[np.int8]:
    """[plane, pass, weight]: passes by part, group, kernel row, kernel column, slice; weights by output, tap, input."""
    engine, side, (down, across) = plan.engine, plan.side, plan.kernel_steps
    full = len(weight), plan.groups * plan.planes_per_group * WORD, down * side, across * side
    padded = np.pad(weight, [(0, size - have) for size, have in zip(full, weight.shape, strict=True)])
    outputs = plan.out_planes, plan.parts, engine.outputs
    inputs = plan.groups, plan.planes_per_group, WORD // engine.inputs, engine.inputs
    axes = padded.reshape(*outputs, *inputs, down, side, across, side)[:, :, :, :, :, : plan.slices]
    return axes.transpose(0, 1, 3, 7, 9, 5, 2, 4, 8, 10, 6).reshape(plan.out_planes, plan.passes, engine.multipliers)
