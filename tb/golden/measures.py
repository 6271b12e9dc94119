"""What the benchmarks and the tests of cycle counts share: a picture to run, and the bytes that a program moves."""

import numpy as np
from numpy.typing import NDArray

from tb.golden.instructions import Instruction, input_segments, output_segments, side_segments, weight_segments
from yolith.hardware import isa
from yolith.hardware.layout import WORD
from yolith.hardware.targets import Target
from yolith.ir.graph import IMAGE
from yolith.ir.program import Program
from yolith.ir.qgraph import QGraph


def noise(graph: QGraph) -> NDArray[np.uint8]:
    """A random picture for a graph. Cycle counts do not depend on what a picture shows."""
    picture = graph.maps[IMAGE]
    return np.random.default_rng(0).integers(0, 256, (picture.height, picture.width, picture.channels), np.uint8)


def moved_bytes(program: Program, target: Target) -> tuple[int, int]:
    """The bytes that the instructions move through the memory port, and through the local RAM."""
    words = {False: 0, True: 0}
    for step, fields in zip(program.steps, map(isa.decode, program.instructions), strict=False):
        instr = Instruction(**fields)
        weights = weight_segments(instr, target.engines[step.engine])
        for segment in (*input_segments(instr), *weights, *side_segments(instr), *output_segments(instr)):
            words[segment.address >= isa.LOCAL] += len(segment.words)
    return WORD * words[False], WORD * words[True]
