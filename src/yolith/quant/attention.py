"""Attention as layers that the core has: products whose weights are a map, max-pools, and tables.

Probabilities are never stored, since 8 bits cannot hold both a row with one strong key and a row with hundreds of
weak ones. The odds, exp(score - the query's highest), are. They weigh the values, and the division by their sum comes
last, between logarithms: the weighted sum U is stored as c = asinh(U / k), which keeps its relative precision, and

    U / sum = k / 2 * (exp(c - log sum) - exp(-c - log sum))

is two layers with a table each.
"""

import math

import numpy as np
from numpy.typing import NDArray

from yolith.ir.graph import Padding
from yolith.ir.qgraph import PLANE, Map
from yolith.quant.assembly import Assembly, uniform_map
from yolith.quant.calibrate import AttentionStatistics, Statistics
from yolith.quant.stages import Stage
from yolith.quant.tables import FULL_LEVEL, KNOTS, SEGMENT, SYMMETRIC, entries

TOP = 127  # the largest value of a map that serves as weights, and of the odds; neither has a zero point
HEADROOM = 1.25  # queries, keys and values reach this many times as far as calibration saw
SUM_HEADROOM = 1.5  # the same for the weighted sums, where it costs little, since their scale is logarithmic
COMPRESSION = 48  # the largest weighted sum over k; the table's segments must stay well short of k

_ODDS_SPAN = 8.0  # nats under a query's highest score that the table covers; the odds are zero from 5.6
_HARMLESS_STEP = 0.3  # nats; the largest odds are then at least three quarters of `TOP`
_LEAST_UNIT = 2.0**-20  # of a score, so that a dead head's bias still fits
_ONE = 64  # the constant that stands beside the values, and whose weighted sum is the odds' own
_ASINH = math.asinh(COMPRESSION)
_EXPONENTS = 1.5 + 6 * KNOTS  # the last two tables' input: from 0.01 to 1,800 steps of their output
_MAX_RATIO = 5  # of the negative half's scale to the output's; it keeps the positive half within its table
_POOLED_SIDE = 3
_REPEATS = math.isqrt(PLANE)  # the side of the square of pixels that holds the highest score


def operand_maps(stage: Stage, stages: dict[str, Stage], statistics: dict[str, Statistics]) -> dict[str, Map]:
    """Symmetric, with a scale for each channel. A query's channel and the key's have the same product of scales."""
    names = [source.map for source in stage.sources]
    queries, keys, values = (_reach(statistics[name]) / TOP for name in names)
    low, high = _score_span(statistics[stage.name].attention)
    unit = max((queries * keys).max(), (high - low) / (2 * TOP * TOP * PLANE), _LEAST_UNIT)
    query_scale = np.sqrt(unit * queries / keys)
    scales = query_scale, unit / query_scale, values
    return {name: uniform_map(stages[name].shape, scale) for name, scale in zip(names, scales, strict=True)}


def _reach(seen: Statistics) -> NDArray[np.float64]:
    reach = HEADROOM * seen.peaks
    return np.asarray(np.maximum(reach, reach.max() / 256 or 1.0))


def _score_span(seen: AttentionStatistics) -> tuple[float, float]:
    """What a query's highest score may be."""
    margin = (HEADROOM - 1) * (seen.highest_top - seen.lowest_top) + 1
    return seen.lowest_top - margin, seen.highest_top + margin


def assemble_attention(parts: Assembly, stage: Stage, seen: AttentionStatistics) -> None:
    queries, keys, values = (source.map for source in stage.sources)
    odds, least = _odds(parts, stage.name, queries, keys, seen)
    _weigh(parts, stage, odds, least, values, seen)


def _odds(parts: Assembly, name: str, queries: str, keys: str, seen: AttentionStatistics) -> tuple[str, float]:
    """A map with a channel for each key, and how far below `TOP` a query's largest odds can lie, in nats."""
    depth, height, width = parts.shape(keys)
    unit = parts.maps[queries].scale[0] * parts.maps[keys].scale[0]
    low, high = _score_span(seen)
    # A step of the highest score is a whole share in each of a plane's channels. It is as coarse as does no harm, so
    # that the score seldom saturates.
    share = min(math.ceil(max((high - low) / (2 * TOP), _HARMLESS_STEP) / (PLANE * unit)), TOP)
    step, centre = PLANE * share, round((low + high) / 2 / unit)

    # Pools work across pixels, so here the keys are the pixels; a product with the identity transposes the result.
    scores = parts.conv(f"{name} (scores)", [keys], queries, SEGMENT / step, -centre, SYMMETRIC)
    identity = parts.constant("identity", np.eye(height * width, dtype=np.int8).reshape(-1, height, width))
    highest = parts.conv(f"{name} (highest)", [identity], _maximum(parts, scores), SEGMENT, 0, SYMMETRIC)

    # The highest score is subtracted inside the product, at full width, by a plane of constants beside the keys.
    weight = np.eye(PLANE + depth, depth, -PLANE)[..., None, None]
    widened = parts.conv(f"{name} (keys)", [keys], weight, SEGMENT, [-share] * PLANE + [0] * depth, SYMMETRIC)
    span = max(_ODDS_SPAN, unit * SEGMENT)  # so that the gain fits
    table = entries(TOP * np.exp(span / 2 * (KNOTS - 1)))
    bias = span / 2 / unit - centre - step / 2
    odds = parts.conv(f"{name} (odds)", [highest, queries], widened, 2 * FULL_LEVEL * unit / span, bias, table)
    return odds, min(step * unit, 2.0)


def _maximum(parts: Assembly, scores: str) -> str:
    """Pools each channel to its maximum, which is repeated in `PLANE` pixels."""
    name = scores
    while max(size := parts.shape(name)[1:]) > _POOLED_SIDE:
        height, width = size
        padding = Padding(bottom=height % 2, right=width % 2)
        name = parts.pool(f"{scores[:-1]} of {height}x{width}, halved)", name, 2, 2, padding)
    kernel = max(size) + _REPEATS - 1
    padding = Padding(kernel - size[0], kernel - size[1], _REPEATS - 1, _REPEATS - 1)
    return parts.pool(f"{scores[:-1]}, pooled)", name, kernel, 1, padding)


def _weigh(parts: Assembly, stage: Stage, odds: str, least: float, values: str, seen: AttentionStatistics) -> None:
    name, (depth, height, width) = stage.name, parts.shape(values)
    tokens, value_scale = height * width, parts.maps[values].scale
    selector = parts.constant("selector", np.eye(depth, depth + PLANE)[:, None])
    ones = parts.constant("ones", np.tile([0] * depth + [_ONE] * PLANE, (tokens, 1, 1)))
    transposed = parts.conv(f"{name} (values)", [selector], values, SEGMENT, 0, SYMMETRIC, residual=(ones, 1))

    full = TOP * np.clip(SUM_HEADROOM * seen.largest_sum / value_scale, TOP, TOP * tokens)
    sum_gains, sum_weight, log_offset = _logarithm(TOP * math.exp(-least), TOP * tokens)
    gains = FULL_LEVEL * np.concatenate([1 / full, sum_gains / _ONE])
    sums = parts.conv(f"{name} (sums)", [odds], transposed, gains, 0, entries(TOP * _compressed(KNOTS)))

    output = parts.maps[name]
    half_k = full / COMPRESSION / 2 * value_scale
    # It holds the least sum of odds that there can be, or a query that attends to one key would get the wrong sign.
    negative_reach = half_k / (TOP * math.exp(-least)) + HEADROOM * seen.most_negative
    ratio = float(np.clip((negative_reach / output.scale).max() / 255, 1 / 2, _MAX_RATIO))
    unit = _ASINH / TOP**2  # nats to one of these layers' totals
    gain, origin = FULL_LEVEL * unit / np.ptp(_EXPONENTS) * 2, _EXPONENTS.mean()
    exponent = np.log(half_k / output.scale) - log_offset - origin
    own, total = TOP * np.eye(depth), np.full((depth, PLANE), -sum_weight)
    down, up = (np.hstack([sign * own, total])[..., None, None] for sign in (-1, 1))
    table = entries(TOP - np.exp(_EXPONENTS))
    negative = parts.conv(f"{name} (negative)", [sums], down, gain, (exponent - math.log(ratio)) / unit, table)
    table = entries(np.exp(_EXPONENTS) + output.zero_point[0] - TOP * ratio)
    parts.conv(name, [sums], up, gain, exponent / unit, table, residual=(negative, ratio), float_node=stage.float_node)


def _compressed(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """The inverse hyperbolic sine, scaled to map -1..1 onto itself."""
    return np.asarray(np.arcsinh(COMPRESSION * shares.clip(-1, 1)) / _ASINH)


def _logarithm(least: float, most: float) -> tuple[NDArray[np.float64], int, float]:
    """A logarithm from the table that the values use: the sum of `PLANE` channels whose gains are evenly spaced in it.

    A number that is larger by that spacing moves each channel up to its neighbour's value, so their sum rises by one
    full scale, provided that the first is saturated and the last near zero. Returns the gains, and the weight and
    offset that make nats of the sum.
    """
    weight = math.ceil(TOP * math.log(8 * COMPRESSION * most / least) / (PLANE - 1) / _ASINH)
    spacing = weight * _ASINH / TOP
    gains = np.exp(-spacing * np.arange(PLANE)) / least
    probes = np.geomspace(least, most, 1024)
    return gains, weight, float(np.mean(np.log(probes) - spacing * _compressed(probes[:, None] * gains).sum(axis=1)))
