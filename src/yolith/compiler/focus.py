"""Turns a convolution of the picture at stride 2 into one at stride 1, if that takes fewer passes.

The picture has at most four channels, which would leave most of the array idle. The engine can read each square of 2x2
pixels as one pixel of 16 channels, as YOLOv5's Focus layer does. A kernel of half the size then gives the same sums.
"""

from dataclasses import replace

import numpy as np

from yolith.compiler.loops import Loops
from yolith.compiler.operation import Axis, Operation, Task
from yolith.hardware.isa import InputFormat
from yolith.hardware.layout import WORD, ceil_div
from yolith.hardware.targets import Target


def apply_focus(tasks: list[Task], target: Target) -> list[Task]:
    return [_focus(task, target) if isinstance(task, Operation) else task for task in tasks]


def _focus(operation: Operation, target: Target) -> Operation:
    axes = operation.rows, operation.columns
    if (
        operation.input_format != InputFormat.PIXELS
        or operation.bits != 8
        or operation.weight is None
        or any(axis.stride != 2 or axis.inputs % 2 for axis in axes)
    ):
        return operation
    # Odd padding starts the kernel in the middle of a square, so it gains a leading row or column of zeros.
    growth = [(axis.before % 2, (axis.before + axis.kernel) % 2) for axis in axes]
    weight = np.pad(operation.weight[:, :4], ((0, 0), (0, 0), *growth))
    outputs, _, rows, columns = weight.shape
    squares = weight.reshape(outputs, 4, rows // 2, 2, columns // 2, 2).transpose(0, 3, 5, 1, 2, 4)
    halved = [
        Axis(axis.inputs // 2, axis.outputs, size // 2, 1, ceil_div(axis.before, 2))
        for axis, size in zip(axes, (rows, columns), strict=True)
    ]
    focused = replace(
        operation,
        input_format=InputFormat.FOCUS,
        rows=halved[0],
        columns=halved[1],
        weight=squares.reshape(outputs, WORD, rows // 2, columns // 2),
        diagonal=False,
        used_channels=WORD,
    )
    return min(focused, operation, key=lambda each: Loops(each, target, 0).passes)
