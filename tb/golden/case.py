"""A program with its inputs and the reference's answers. It needs no PyTorch, so a simulator can unpickle it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from yolith.hardware.layout import WORD
from yolith.ir.program import Program
from yolith.ir.qgraph import Integers, QGraph


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    graph: QGraph
    program: Program
    pictures: list[NDArray[np.uint8]]
    expected: list[dict[str, Integers]]  # every layer's output, for each picture
    # Maps that the host overwrites while the core is frozen before the last layer: see `crops.layer_case`.
    injected: dict[str, Integers] = field(default_factory=dict)

    def steps_of(self, layer: str) -> list[int]:
        return [index for index, step in enumerate(self.program.steps) if layer in step.layers]


def pack_map(values: Integers, padding: int | np.random.Generator = 0) -> NDArray[np.uint8]:
    """A [channels, height, width] map as it lies in memory.

    The last plane's unused channels hold `padding`, or noise.
    """
    channels, height, width = values.shape
    per_word = WORD // values.itemsize
    shape = -channels % per_word, height, width
    spare = np.full(shape, padding) if isinstance(padding, int) else padding.integers(-(2**15), 2**15, shape)
    planes = np.concatenate([values, spare.astype(values.dtype)]).reshape(-1, per_word, height, width)
    return np.ascontiguousarray(planes.transpose(0, 2, 3, 1)).reshape(-1).view(np.uint8)
