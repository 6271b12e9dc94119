"""A compiled program: everything that the driver needs to run a network on one target."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Region(IntEnum):
    """The core reaches memory through four base registers, so a program runs at any address."""

    CONSTANTS = 0
    SCRATCH = 1
    INPUT = 2
    OUTPUT = 3


@dataclass(frozen=True)
class Placement:
    """Where a map lies. See `hardware.layout` for the order of its bytes."""

    region: Region
    offset: int  # bytes
    channels: int
    height: int
    width: int
    bits: int = 8


@dataclass(frozen=True)
class Step:
    """What one instruction computes."""

    layers: tuple[str, ...]  # There are several if convolutions of the same input, or a pool, were fused.
    engine: int
    rows: tuple[int, int]  # of the output: the first, and one past the last
    columns: tuple[int, int]
    macs: int  # the model's own products, without those spent on padded channels


@dataclass(frozen=True)
class HostStep:
    """Darknet's reorg layer, which the driver computes while the core is stopped at a breakpoint."""

    before: int  # the number of the instruction that follows it
    source: str
    target: str
    stride: int


@dataclass(frozen=True, eq=False)
class OnChip:
    """The maps that stay in the local RAM, and what the debugger needs to send them through memory and read them."""

    # The maps of each circular buffer, with the places in memory that are kept free for them.
    groups: tuple[dict[str, Placement], ...]
    instructions: NDArray[np.uint32]  # the program's instructions, with every map in memory


@dataclass(frozen=True, eq=False)
class Program:
    target: str
    fingerprint: int  # A hash of the instruction set and the target's parameters. The core's own must be the same.
    instructions: NDArray[np.uint32]  # [instruction, word]; one for each step, then the one that ends the frame
    constants: NDArray[np.uint8]
    region_bytes: tuple[int, ...]  # by Region
    # The maps in memory: not those that are fused away or stay on chip. Unless the target is `onchip`, no two overlap.
    maps: dict[str, Placement]
    outputs: tuple[str, ...]
    steps: tuple[Step, ...]
    estimated_cycles: int  # of a frame, by the compiler's timing model
    activation_bits: int = 8
    host_steps: tuple[HostStep, ...] = ()
    on_chip: OnChip | None = None
