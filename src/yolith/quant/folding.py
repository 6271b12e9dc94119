"""Folded tables: one activation table that holds the curve several times, for channels of up to four scales.

Each half of the table holds one or two curves, which run from the middle outwards, so the lower half is read backwards.
No input can take a channel out of its own curve. On the side of the curve's flat tail, the channel has a limit. On the
other side, an outer curve ends where the table does. An inner curve ends where `normal` saturates, which is at a
`level` equal to the channel's multiplier. That fixes the multiplier, and costs the channel up to a bit of its weights.
"""

import math
from typing import NamedTuple

import numpy as np

from yolith.ir.graph import Activation
from yolith.ir.qgraph import TABLE_ENTRIES, Map
from yolith.quant.tables import SEGMENT, SETTLED, STEEPEST, Curve, Table, entries

FOLDED = ("silu", "mish", "hardswish", "relu6")  # these are flat far below zero, where a limit changes nothing
FINEST_SCALE = 0.002  # the curve of a finer scale would need too many segments, or too steep ones
# The most for a segment's width over the root of the scale. Where SiLU bends, it then errs 2/3 as much as rounding.
_WIDEST = 3.3
_HALF = TABLE_ENTRIES // 2


class _Section(NamedTuple):
    """One curve's part of a half. Its knots are counted from the middle of the table."""

    first: int
    zero: int  # where the activation's input is zero
    last: int
    width: float  # of a segment


def folded_table(activation: Activation, output: Map, residual: Map | None) -> Table | None:
    """None if the table has no room for all its curves."""
    scales, kinds, counts = np.unique(output.scale, return_inverse=True, return_counts=True)
    every = [Curve.of(activation, output, residual, 8, int((kinds == kind).argmax())) for kind in range(len(scales))]
    longest, *others = sorted(range(len(scales)), key=lambda kind: -_length(every[kind]))
    halves = {1: [longest, *others[2:]], -1: others[:2]}  # the longest curve shares its half last, with the shortest
    levels, jumps = np.zeros(TABLE_ENTRIES + 1), []
    origin, step, multiplier = np.zeros((3, len(scales)))
    limits = np.zeros((len(scales), 2), np.int32)
    for side, half in halves.items():
        inner_first = sorted(half, key=lambda kind: counts[kind])  # so that the fewest channels lose a bit
        curves = [every[kind] for kind in inner_first]
        if not (sections := _sections(curves)):
            return None
        for kind, curve, (first, zero, last, width) in zip(inner_first, curves, sections, strict=True):
            knots = np.arange(first, last + 1)
            levels[_HALF + side * knots] = curve.chords(np.asarray((knots - zero) * width, np.float64))
            origin[kind], step[kind], limits[kind] = -zero * width, side * width / SEGMENT, (side, side * first)
            if last < _HALF:
                multiplier[kind] = SEGMENT * last
                jumps.append(_HALF + last if side > 0 else _HALF - last - 1)
    table = entries(levels)
    table[jumps, 1] = 0  # of the segment between two curves, only the base is ever read
    return Table(table, origin[kinds], step[kinds], curves[0].multiplier, limits[kinds], multiplier[kinds])


def _ends(curve: Curve) -> tuple[float, float]:
    """The inputs at which it has become flat below zero, and has saturated above."""
    return curve.end(-SETTLED), curve.end(SETTLED + (curve.limit - curve.offset) * curve.scale)


def _length(curve: Curve) -> float:
    """In segments whose width is the root of the scale. Those have the same error, in steps, at every scale."""
    low, high = _ends(curve)
    return float((high - low) / curve.scale**0.5)


def _sections(curves: list[Curve]) -> list[_Section]:
    """Shares a half of the table between these curves. Empty if they do not fit."""
    ratio = sum(map(_length, curves)) / (_HALF - 3 * len(curves))  # the other segments allow for rounding to knots
    sections: list[_Section] = []
    for curve in curves:
        (low, high), width = _ends(curve), curve.aligned(ratio * curve.scale**0.5)
        if ratio > _WIDEST or not 0 < width <= STEEPEST * curve.scale:
            return []
        first = sections[-1].last + 1 if sections else 0
        zero = first + math.ceil(-low / width)
        sections.append(_Section(first, zero, _HALF if curve is curves[-1] else zero + math.ceil(high / width), width))
    return sections
