"""Joins layers that one instruction can do together, so that a map need not be written, or need not be read twice."""

from collections import Counter
from dataclasses import replace

import numpy as np

from yolith.compiler.loops import Loops
from yolith.compiler.operation import Axis, Operand, Operation, Task, reads
from yolith.hardware.limits import MAX_PLANES
from yolith.hardware.targets import Target
from yolith.ir.qgraph import QGraph


def private_maps(tasks: list[Task], graph: QGraph) -> set[str]:
    """The maps that only one layer reads, and that therefore need never be written if that layer is fused."""
    uses = Counter(name for task in tasks for name in reads(task))
    return {name for name, count in uses.items() if count == 1 and name not in graph.outputs}


def fuse_pools(tasks: list[Task], graph: QGraph, target: Target) -> list[Task]:
    """A 2x2 max-pool of stride 2 moves into the drain of the convolution before it."""
    private = private_maps(tasks, graph)
    fused: list[Task] = []
    convolutions: dict[tuple[Operand, ...], tuple[int, Operation]] = {}
    for task in tasks:
        if isinstance(task, Operation):
            if task.weight is None and task.operands in convolutions and _halves(task.rows, task.columns):
                index, conv = convolutions[task.operands]
                rows = replace(conv.rows, outputs=task.rows.outputs, pool=2)
                columns = replace(conv.columns, outputs=task.columns.outputs, pool=2)
                both = replace(conv, names=task.names, fused=conv.names, rows=rows, columns=columns)
                if all(Loops(both, target, engine).fits(1, 1) for engine in range(len(target.engines))):
                    fused[index] = both
                    continue
            if task.weight is not None and task.residual is None and task.names[0] in private:
                convolutions[(Operand(task.names, task.out_planes[0], upsample=False),)] = len(fused), task
        fused.append(task)
    return fused


def _halves(*axes: Axis) -> bool:
    """Whether a pool takes squares of 2x2 pixels that neither overlap nor reach into the padding."""
    return all((a.kernel, a.stride, a.before) == (2, 2, 0) and 2 * a.outputs <= a.inputs for a in axes)


def fuse_siblings(tasks: list[Task]) -> list[Task]:
    """Two convolutions of the same input, such as C3's first pair, become one with two outputs."""
    fused: list[Task] = []
    unpaired: dict[object, tuple[int, Operation]] = {}
    for task in tasks:
        if isinstance(task, Operation) and not (task.diagonal or task.residual or task.weight_map):
            axes = task.rows, task.columns
            padded = any(axis.real(range(axis.outputs)) != axis.span(range(axis.outputs)) for axis in axes)
            key = task.operands, axes, task.input_format, task.pad_value if padded else None
            if key in unpaired and sum(unpaired[key][1].out_planes + task.out_planes) <= MAX_PLANES:
                index, first = unpaired.pop(key)
                fused[index] = _join(first, task)
                continue
            unpaired[key] = len(fused), task
        fused.append(task)
    return fused


def _join(first: Operation, second: Operation) -> Operation:
    assert first.weight is not None and second.weight is not None
    return replace(
        first,
        names=first.names + second.names,
        fused=first.fused + second.fused,
        out_planes=first.out_planes + second.out_planes,
        last_channels=second.last_channels,
        weight=np.concatenate([first.weight, second.weight]),
        scales=np.concatenate([first.scales, second.scales]),
        tables=first.tables + second.tables,
        macs_per_pixel=first.macs_per_pixel + second.macs_per_pixel,
    )
