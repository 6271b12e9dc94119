"""Widens what calibration saw, where the user's pictures are all much alike.

The ranges then rest on the few added pictures alone. Those drive a network's first layers fully, but deep channels each
respond to one kind of object, and real ones take them two or three times as far.
"""

import math

import numpy as np
import torch

from yolith.ir.graph import Conv
from yolith.quant.calibrate import Statistics
from yolith.quant.stages import Stage
from yolith.reference.floating import activate
from yolith.vision.boxes import Floats

VARIED = 0.7  # pictures whose extremes scatter by this share of the added pictures' scatter each count as a whole one
ENOUGH = 16  # whole pictures, from which nothing is widened
DEVIATIONS = 2.5  # how far the ranges are widened if the user's pictures count for nothing
_DEPTHS = (0.15, 0.5)  # shares of the way through the network, between which the widening rises from none to all
_FAR = torch.tensor([-1e30, 1e30])


def widen(stages: list[Stage], statistics: dict[str, Statistics], own: int, distinct: float) -> None:
    """The first `own` pictures of the statistics are the user's, and count for `distinct`. The rest were added."""
    groups = np.array_split(np.arange(own), math.ceil(distinct) or 1)
    for stage, depth in zip(stages, np.linspace(0, 1, len(stages)), strict=True):
        seen = statistics[stage.name]
        deviations = DEVIATIONS * (1 - distinct / ENOUGH) * float(np.interp(depth, _DEPTHS, (0, 1)))
        least, most = _bounds(stage)
        # Many pictures of one view must not outvote the added ones, so each group of them counts as one.
        seen.lowest = [-each for each in _widened(-np.array(seen.lowest, np.float64), groups, deviations, -least)]
        seen.highest = _widened(np.array(seen.highest, np.float64), groups, deviations, most)


def distinct_pictures(own: dict[str, Statistics], added: dict[str, Statistics]) -> float:
    """How many the user's pictures count for, by how much the channels' peaks scatter between them."""
    peaks, others = (np.hstack([seen.highest for seen in each.values()], dtype=np.float64) for each in (own, added))
    scatter, usual = peaks.std(0), others.std(0)
    variety = float(np.median(scatter[usual > 0] / usual[usual > 0])) if usual.any() else VARIED
    return len(peaks) * min(variety / VARIED, 1) ** 2


def _bounds(stage: Stage) -> tuple[float, float]:
    """What its output can never pass. An activation that is flat far out may still dip on the way, as SiLU does."""
    if not isinstance(stage.node, Conv) or stage.residual:
        return -np.inf, np.inf
    ends = activate(stage.node.activation, _FAR)
    return ends.min().item(), ends.max().item()


def _widened(peaks: np.ndarray, groups: list[np.ndarray], deviations: float, bound: float) -> list[Floats]:
    """`peaks` is [picture, channel]. A last, made-up picture stands for those that the model has yet to meet."""
    added = peaks[sum(map(len, groups)) :]
    # A channel that no added picture excites may yet scatter as much as most do.
    largest, scatter = peaks.max(0), np.maximum(added.std(0), np.median(added.std(0)))
    further = np.maximum(np.minimum(largest + deviations * scatter, bound), largest)
    return [*(peaks[group].max(0) for group in groups), *added, further]
