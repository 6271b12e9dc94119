"""Turns dilation into a kernel with zeros between its taps, and splits a kernel that is too large for the core."""

from dataclasses import replace
from itertools import product

import numpy as np

from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Activate, Dilated
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.graph import Activation, Add, Conv, Padding


def fill_dilations(draft: Draft) -> Draft:
    return expand(draft, Dilated, _fill)


def _fill(step: Dilated, parts: Replacement) -> None:
    weight = np.zeros((*step.conv.weight.shape[:2], *step.kernel), np.float32)
    weight[:, :, :: step.dilation[0], :: step.dilation[1]] = step.conv.weight
    parts.add(replace(step.conv, inputs=(step.inputs[0],), weight=weight))


def split_large_kernels(draft: Draft) -> Draft:
    """A padded kernel is the sum of its halves, each of which needs the padding of only one side."""
    return expand(draft, Conv, _split, only=_can_split)


def _halves(taps: int, before: int, after: int) -> list[tuple[int, int, int, int]]:
    """Along one axis, for each part: its first tap, the tap after its last, and its padding before and after.

    The two parts overlap, since a part can leave out only as many taps as there is padding on that side.
    """
    if taps <= MAX_KERNEL:
        return [(0, taps, before, after)]
    fits = before + after < taps and taps - min(before, after) <= MAX_KERNEL
    return [(0, taps - after, before, 0), (before, taps, 0, after)] if fits else []


def _parts(conv: Conv) -> list[tuple[tuple[int, int, int, int], ...]]:
    (rows, columns), (top, left, bottom, right) = conv.weight.shape[2:], conv.padding
    return list(product(_halves(rows, top, bottom), _halves(columns, left, right)))


def _can_split(conv: Conv) -> bool:
    return len(_parts(conv)) > 1


def _split(conv: Conv, parts: Replacement) -> None:
    remaining, bias, total = conv.weight.copy(), conv.bias, ""
    for index, ((first_row, end_row, top, bottom), (first, end, left, right)) in enumerate(_parts(conv)):
        taps = np.s_[:, :, first_row:end_row, first:end]
        padding, weight = Padding(top, left, bottom, right), remaining[taps].copy()
        part = parts.add(
            replace(conv, name=f"part{index}", weight=weight, bias=bias, padding=padding, activation=Activation())
        )
        remaining[taps], bias = 0, np.zeros_like(bias)
        total = parts.add(Add(f"sum{index}", (total, part))) if total else part
    if conv.activation != Activation():
        parts.add(Activate("activation", (total,), conv.activation))
