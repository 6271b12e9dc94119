"""Joins layers that one instruction can do together, so that a map is not written or not read twice."""

from collections import Counter
from dataclasses import replace

import numpy as np

from yolith.compiler.limits import MAX_PLANES
from yolith.compiler.operation import Axis, Operation, Segment, Stage, reads
from yolith.compiler.plan import Plan
from yolith.hardware.targets import Target
from yolith.qgraph import QGraph


def private_maps(stages: list[Stage], graph: QGraph) -> set[str]:
    """Those that are read just once, and so need not exist in memory."""
    uses = Counter(name for stage in stages for name in reads(stage))
    return {name for name, count in uses.items() if count == 1 and name not in graph.outputs}


def fuse_pools(stages: list[Stage], graph: QGraph, target: Target) -> list[Stage]:
    """A 2x2 max-pool of stride 2 moves into the drain of the convolution before it."""
    private = private_maps(stages, graph)
    fused: list[Stage] = []
    convolutions: dict[tuple[Segment, ...], tuple[int, Operation]] = {}
    for stage in stages:
        if isinstance(stage, Operation):
            if stage.weight is None and stage.segments in convolutions and _halves(stage.rows, stage.columns):
                index, conv = convolutions[stage.segments]
                rows = replace(conv.rows, outputs=stage.rows.outputs, pool=2)
                columns = replace(conv.columns, outputs=stage.columns.outputs, pool=2)
                both = replace(conv, names=stage.names, fused=conv.names, rows=rows, columns=columns)
                if all(Plan(both, target, engine).fits(1, 1) for engine in range(len(target.engines))):
                    fused[index] = both
                    continue
            if stage.weight is not None and stage.residual is None and stage.names[0] in private:
                convolutions[(Segment(stage.names, stage.out_planes[0], upsample=False),)] = len(fused), stage
        fused.append(stage)
    return fused


def _halves(*axes: Axis) -> bool:
    return all((a.kernel, a.stride, a.before) == (2, 2, 0) and 2 * a.outputs <= a.inputs for a in axes)


def fuse_siblings(stages: list[Stage]) -> list[Stage]:
    """Two convolutions of the same input, such as C3's first pair, become one with two targets."""
    fused: list[Stage] = []
    alone: dict[object, tuple[int, Operation]] = {}
    for stage in stages:
        if isinstance(stage, Operation) and not stage.diagonal and stage.residual is None:
            axes = stage.rows, stage.columns
            padded = any(axis.real(range(axis.outputs)) != axis.span(range(axis.outputs)) for axis in axes)
            key = stage.segments, axes, stage.input_format, stage.pad_value if padded else None
            if key in alone and sum(alone[key][1].out_planes + stage.out_planes) <= MAX_PLANES:
                index, first = alone.pop(key)
                fused[index] = _join(first, stage)
                continue
            alone[key] = len(fused), stage
        fused.append(stage)
    return fused


def _join(first: Operation, second: Operation) -> Operation:
    assert first.weight is not None and second.weight is not None
    return replace(
        first,
        names=first.names + second.names,
        fused=first.fused + second.fused,
        out_planes=first.out_planes + second.out_planes,
        weight=np.concatenate([first.weight, second.weight]),
        scales=np.concatenate([first.scales, second.scales]),
        tables=first.tables + second.tables,
        macs_per_pixel=first.macs_per_pixel + second.macs_per_pixel,
    )
