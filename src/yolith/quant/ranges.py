"""Chooses the scales and zero point of every 8-bit map, for the least error in the network's outputs."""

import math
from typing import NamedTuple

import numpy as np

from yolith.heads.kind import head_of
from yolith.ir.graph import IMAGE, Attention, Conv, Gate, Graph, Product
from yolith.ir.qgraph import Map
from yolith.quant import sharing
from yolith.quant.assembly import uniform_map
from yolith.quant.attention import operand_maps
from yolith.quant.calibrate import Statistics
from yolith.quant.costs import OCTAVE, ZERO_POINTS, Costs, Indices, Layout, Numbers, costs
from yolith.quant.folding import FINEST_SCALE, folded_table
from yolith.quant.product import FINEST_STEP
from yolith.quant.sensitivity import Sensitivity
from yolith.quant.sharing import Freedom
from yolith.quant.stages import Stage, is_affine

MAX_RESIDUAL_RATIO = 4  # a residual's scale is at most this many times the sum's, so that the table holds the rest
_MAX_OFFSET = 8 * OCTAVE  # a map's finest scale is at most 256 times finer than its coarsest
_CANDIDATES = np.arange(-2 * OCTAVE, _MAX_OFFSET + 1)  # the offsets that a channel tries from its map's scale
_ITERATIONS = 3
_WORTH_A_SCALE = 0.75  # a third or fourth scale coarsens some weights, so it must cut the map's cost to this share
_PICTURES_TO_REVERSE = 16  # fewer pictures do not show that a channel stays below zero


class _Choice(NamedTuple):
    scale_index: int  # of the coarsest channel's scale, in the grid of `Costs`
    zero_point: int


def choose_maps(
    graph: Graph,
    size: tuple[int, int],
    stages: list[Stage],
    statistics: dict[str, Statistics],
    sensitivities: dict[str, Sensitivity],
    by_channel: bool,
) -> dict[str, Map]:
    by_name, owners = {stage.name: stage for stage in stages}, sharing.scale_owners(stages)
    given = {IMAGE: uniform_map((graph.channels, *size), 1 / 255, -128)} | _given_maps(graph, by_name, statistics)
    unpinned, reversible = sharing.unpinned(stages), sharing.reversible(stages) - set(graph.head.outputs)
    layouts = {
        name: _layout(statistics[name], by_channel and name in unpinned, by_channel and name in reversible)
        for name in by_name
        if owners[name] == name and name not in given
    }
    prices = {
        name: costs(statistics[name], sensitivities[name], math.prod(by_name[name].shape[1:]), layout)
        for name, layout in layouts.items()
    }
    groups = [group for group in sharing.proportional_groups(stages, owners) if group[0] in prices]
    freedoms = [
        min(sharing.freedom(stage) for stage in stages if owners[stage.name] in group) if by_channel else Freedom.ONE
        for group in groups
    ]
    while True:
        maps = _complete(stages, owners, given, layouts, _search(stages, owners, prices, groups, freedoms))
        crowded = [
            index
            for index, group in enumerate(groups)
            if Freedom.ONE < freedoms[index] < Freedom.ANY and not all(_folds(by_name[name], maps) for name in group)
        ]
        if not crowded:
            return maps
        for index in crowded:
            freedoms[index] = Freedom(max(len(set(maps[groups[index][0]].scale)) - 1, 1))


def _layout(seen: Statistics, unpinned: bool, reversible: bool) -> Layout:
    """A channel that never rises above zero is stored negated, or the shared zero point would waste range."""
    middle = np.mean([seen.lowest, seen.highest], axis=(0, 1), dtype=np.float64)  # one picture's peak barely moves it
    negative = reversible and len(seen.highest) >= _PICTURES_TO_REVERSE and np.max(seen.highest, 0) < 0
    return Layout(middle * unpinned, np.where(negative, -1.0, np.ones_like(middle)))


def _given_maps(graph: Graph, stages: dict[str, Stage], statistics: dict[str, Statistics]) -> dict[str, Map]:
    """The maps whose range is set by their reader, which is attention or the head."""
    maps: dict[str, Map] = {}
    read = {name for stage in stages.values() for name in stage.reads}
    for name, stage in stages.items():
        if isinstance(stage.node, Attention):
            maps |= operand_maps(stage, stages, statistics)
        elif name in graph.head.outputs and name not in read and is_affine(stage):
            seen = zip(
                np.min(statistics[name].lowest, 0).tolist(), np.max(statistics[name].highest, 0).tolist(), strict=True
            )
            lows, highs = np.array(head_of(graph).logit_spans(name, list(seen))).T
            maps[name] = uniform_map(stage.shape, (highs - lows) / 255, -128 - 255 * lows / (highs - lows))
    return maps


def _search(
    stages: list[Stage],
    owners: dict[str, str],
    prices: dict[str, Costs],
    groups: list[list[str]],
    freedoms: list[Freedom],
) -> dict[str, tuple[Numbers, int]]:
    """Alternates between choosing each map's scale and zero point, and each channel's offset from that scale."""
    padded = [group for group in sharing.padded_groups(stages, owners) if group[0] in prices]
    fixed = sharing.fixed_zero_points(stages, owners)
    offsets = {name: np.zeros(len(each.rounding), np.intp) for name, each in prices.items()}
    for iteration in range(_ITERATIONS + 1):
        choices: dict[str, _Choice] = {}
        for group in padded:
            tables = [prices[name].by_zero_point(offsets[name]) for name in group]
            best = int(ZERO_POINTS[np.argmin(sum(table.min(0) for table in tables))])
            zero_point = next((fixed[name] for name in group if name in fixed), best)
            for name, table in zip(group, tables, strict=True):
                choices[name] = _Choice(int(table[:, zero_point + 128].argmin()), zero_point)
        for group, freedom in zip(groups, freedoms, strict=True):
            if iteration < _ITERATIONS and freedom != Freedom.ONE:
                # The zero point that suits one scale would hold every channel to it, so at first there is none.
                errors = np.sum(
                    [
                        prices[name].by_channel(
                            choices[name].scale_index + _CANDIDATES, choices[name].zero_point if iteration else None
                        )
                        for name in group
                    ],
                    axis=0,
                )
                if freedom != Freedom.ANY:
                    coarsest = min(prices[name].grid[choices[name].scale_index] for name in group)
                    errors[:, (_CANDIDATES > 0) & (coarsest * 2 ** (-_CANDIDATES / OCTAVE) < FINEST_SCALE)] = np.inf
                offsets |= dict.fromkeys(group, _offsets(errors, freedom))
    return {
        name: (prices[name].grid[index] * 2 ** (-offsets[name] / OCTAVE), zero_point)
        for name, (index, zero_point) in choices.items()
    }


def _offsets(errors: Numbers, freedom: Freedom) -> Indices:
    """Each channel's offset from the coarsest scale. `errors` is [channel, candidate]."""
    if freedom == Freedom.ANY:
        chosen = errors.argmin(1)
    else:
        few = 2 * _few_scales(errors[:, ::2], freedom)
        chosen = few[errors[:, few].argmin(1)]
    return np.asarray(np.minimum(chosen - chosen.min(), _MAX_OFFSET))


def _few_scales(errors: Numbers, most: int) -> Indices:
    """The best pair of candidates, and more while each pays. Every channel will take the best of them for itself."""

    def cost(candidates: list[int]) -> float:
        return float(errors[:, candidates].min(1).sum())

    def best_beside(others: list[int]) -> int:
        return int(np.minimum(errors[:, others].min(1, keepdims=True), errors).sum(0).argmin())

    chosen = min(([first, best_beside([first])] for first in np.unique(errors.argmin(1)).tolist()), key=cost)
    while len(chosen) < most:
        more = [*chosen, best_beside(chosen)]
        for _ in range(2 * len(more)):  # each is chosen again beside the others
            more = [*more[1:], best_beside(more[1:])]
        if cost(more) > _WORTH_A_SCALE * cost(chosen):
            break
        chosen = more
    return np.array(chosen)


def _complete(
    stages: list[Stage],
    owners: dict[str, str],
    given: dict[str, Map],
    layouts: dict[str, Layout],
    chosen: dict[str, tuple[Numbers, int]],
) -> dict[str, Map]:
    maps = {IMAGE: given[IMAGE]}
    summed = {owners[name] for stage in stages if stage.residual for name in (stage.name, stage.residual)}
    for stage in stages:
        if stage.name in given:
            maps[stage.name] = given[stage.name]
        elif stage.name in chosen:
            scale, zero_point = chosen[stage.name]
            finest: Numbers = np.zeros(1)
            if isinstance(stage.node, Conv):
                finest = _weight_steps(stage, stage.node, maps)
                if np.ptp(scale) and sharing.freedom(stage) == Freedom.ANY and stage.name not in summed:
                    scale = np.maximum(scale, finest)  # its other channels need not follow
            if stage.residual:
                finest = np.maximum(finest, maps[stage.residual].scale / MAX_RESIDUAL_RATIO)
            if isinstance(stage.node, Gate | Product):  # no finer than the product, so that its gain fits
                finest = np.prod([maps[source.map].scale for source in stage.sources], axis=0)
                finest *= FINEST_STEP if isinstance(stage.node, Product) else 1
            centres, signs = layouts[stage.name]
            scale = signs * scale * max((finest / scale).max(), 1)
            maps[stage.name] = uniform_map(stage.shape, scale, zero_point - centres / scale)
        else:
            source = maps[owners[stage.name]]
            maps[stage.name] = uniform_map(stage.shape, np.resize(source.scale, stage.shape[0]), source.zero_point[0])
    return maps


def _weight_steps(stage: Stage, conv: Conv, maps: dict[str, Map]) -> Numbers:
    """By channel: what one step of a weight adds to a sum. An output cannot be finer, or its gain would not fit."""
    scale = abs(np.concatenate([maps[source.map].scale for source in stage.sources])).reshape(conv.groups, 1, -1)
    largest = abs(conv.weight).max((2, 3)).reshape(conv.groups, -1, conv.weight.shape[1]) * scale
    return np.asarray(largest.max(2).ravel() / 127)


def _folds(stage: Stage, maps: dict[str, Map]) -> bool:
    """Whether the layer's table has room for the curves of all its scales."""
    if not isinstance(stage.node, Conv) or sharing.freedom(stage) != Freedom.FOUR or not np.ptp(maps[stage.name].scale):
        return True
    residual = maps[stage.residual] if stage.residual else None
    return folded_table(stage.node.activation, maps[stage.name], residual) is not None
