"""Runs frames on the RTL for the benchmarks, and refuses to report one that is wrong."""

import sys
import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yolith.compiler import lower
from yolith.debug.profile import Profile, summarise
from yolith.errors import HardwareFault
from yolith.graph import IMAGE
from yolith.hardware import isa
from yolith.hardware.layout import WORD
from yolith.hardware.targets import Target
from yolith.program import Program
from yolith.qgraph import QGraph
from yolith.reference import integer
from yolith.runtime.driver import Driver
from yolith.runtime.rtl import RtlDevice
from yolith.vision.letterbox import integer_input


@dataclass(frozen=True)
class Run:
    program: Program
    profile: Profile
    cycles_per_second: float  # of the simulator, in processor time

    @property
    def cycles(self) -> int:
        return self.profile.frame.cycles


def noise(graph: QGraph) -> NDArray[np.uint8]:
    """A picture for it. Cycles do not depend on what a picture shows."""
    picture = graph.maps[IMAGE]
    return np.random.default_rng(0).integers(0, 256, (picture.height, picture.width, picture.channels), np.uint8)


def run_frame(graph: QGraph, target: Target) -> Run:
    program, pixels = lower(graph, target), noise(graph)
    print(f"simulating about {program.estimated_cycles:,} cycles of {target.name}", file=sys.stderr)
    with closing(Driver(RtlDevice(target))) as driver:
        driver.load(program)
        started = time.process_time()
        frame = driver.run(pixels)
        seconds = time.process_time() - started
        trace = driver.read_trace()
    expected = integer.run(graph, integer_input(pixels))
    for name, values in frame.outputs.items():
        if not np.array_equal(values, expected[name]):
            raise HardwareFault(f"{name} differs from the reference on {target.name}")
    return Run(program, summarise(program, trace, frame.cycles), frame.cycles / seconds)


def moved_bytes(program: Program) -> tuple[int, int]:
    """What the instructions move: through the memory port, and through the local RAM."""
    words = {False: 0, True: 0}
    for f in map(isa.decode, program.instructions[:-1]):
        first = f["last_plane0"] + 1
        row = first * (f["last_word0"] + 1) + (f["last_plane"] + 1 - first) * (f["last_word1"] + 1)
        pixels = f["last_band"] * (f["last_band_pixel"] + 1) + f["last_tail_pixel"] + 1
        written = (f["last_out_plane"] + 1) * pixels >> 2 * f["fused_pool"]
        words[f["source0"] >> isa.OFFSET_BITS == isa.LOCAL] += (f["last_real_row"] + 1 - f["pad_top"]) * row
        words[f["target0"] >> isa.OFFSET_BITS == isa.LOCAL] += written
        words[False] += f["weight_loads"] * (f["last_weight_word"] + 1) + 128 * f["table_count"]
        words[False] += f["add_residual"] * written
    return WORD * words[False], WORD * words[True]
