"""Joins two convolutions of the same input, such as C3's first pair, so that the input is read once."""

from dataclasses import replace

import numpy as np

from yolith.compiler.limits import MAX_PLANES
from yolith.compiler.operation import Operation


def fuse_siblings(operations: list[Operation]) -> list[Operation]:
    fused: list[Operation] = []
    alone: dict[object, int] = {}
    for operation in operations:
        if operation.weight is not None and not operation.diagonal and operation.residual is None:
            axes = operation.rows, operation.columns
            padded = any(axis.real(range(axis.outputs)) != axis.span(range(axis.outputs)) for axis in axes)
            key = operation.segments, axes, operation.input_format, operation.pad_value if padded else None
            index = alone.pop(key, None)
            if index is not None and sum(fused[index].out_planes + operation.out_planes) <= MAX_PLANES:
                fused[index] = _join(fused[index], operation)
                continue
            alone[key] = len(fused)
        fused.append(operation)
    return fused


def _join(first: Operation, second: Operation) -> Operation:
    assert first.weight is not None and second.weight is not None
    return replace(
        first,
        names=first.names + second.names,
        out_planes=first.out_planes + second.out_planes,
        weight=np.concatenate([first.weight, second.weight]),
        scales=np.concatenate([first.scales, second.scales]),
        tables=first.tables + second.tables,
        macs_per_pixel=first.macs_per_pixel + second.macs_per_pixel,
    )
