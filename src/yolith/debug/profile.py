"""Computes each layer's figures from the core's counters. It does not need PyTorch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yolith.hardware.layout import BEAT, WORD
from yolith.hardware.registers import Trace
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.program import Program, Step
from yolith.runtime.driver import Driver

_TRAFFIC = {
    "input": (Trace.INPUT_WORDS, WORD),
    "weights": (Trace.WEIGHT_BEATS, BEAT),
    "side": (Trace.SIDE_WORDS, WORD),  # activation tables and residuals
    "output": (Trace.OUTPUT_WORDS, WORD),
}
_COUNTED_WAITS = {
    "dependency": Trace.WAIT_DEPENDENCY,
    "input": Trace.WAIT_INPUT,
    "weights": Trace.WAIT_WEIGHTS,
    "output": Trace.WAIT_OUTPUT,
}
CAUSES = (*_COUNTED_WAITS, "dispatch")  # "dispatch" is the remaining time, in which the engine had no instruction


@dataclass(frozen=True)
class Span:
    """When one instruction ran, in cycles from the start command."""

    layer: int  # index into `Profile.layers`
    engine: int
    load_start: int
    load_end: int
    compute_start: int
    compute_end: int
    retired: int


@dataclass(frozen=True)
class LayerProfile:
    names: tuple[str, ...]  # several where layers share their instructions
    cycles: int  # its share of the frame; see `_share_cycles`
    macs: int
    multiplier_use: float  # 0 to 1: `macs` over what `Profile.multipliers` could do in `cycles`
    bytes: dict[str, int]  # input, weights, side and output
    busy: int  # cycles in which an engine took a pixel, summed over the engines
    waits: dict[str, int]  # the engines' other cycles, by `CAUSES`

    @property
    def total_bytes(self) -> int:
        return sum(self.bytes.values())

    @property
    def time_shares(self) -> dict[str, float]:
        """Busy, then each wait, as shares of the time that the engines spent on it."""
        parts = {"busy": self.busy, **self.waits}
        return {name: cycles / sum(parts.values()) for name, cycles in parts.items()}


@dataclass(frozen=True)
class Profile:
    target: Target
    multipliers: int  # the most products in a cycle, which is half the target's multipliers with 16-bit activations
    estimated_cycles: int
    frame: LayerProfile  # all the layers together, with no names; its cycles are the core's own count
    layers: tuple[LayerProfile, ...]  # in program order
    spans: tuple[Span, ...]  # one for each instruction


def measure(driver: Driver, pixels: NDArray[np.uint8], target: Target | None = None) -> Profile:
    """Runs one frame of the loaded program. `pixels` is the letterboxed picture.

    `target` defaults to the built-in one that the program names.
    """
    cycles = driver.run(pixels).cycles
    return summarise(driver.program, driver.read_trace(), cycles, target)


def summarise(
    program: Program, trace: Sequence[Mapping[Trace, int]], cycles: int, target: Target | None = None
) -> Profile:
    """`trace` is from `Driver.read_trace`, after a frame that took `cycles`."""
    target = target or TARGETS[program.target]
    multipliers = target.multipliers * 8 // program.activation_bits
    groups = list(dict.fromkeys(step.layers for step in program.steps))
    spans = tuple(_span(groups.index(step.layers), step, row) for step, row in zip(program.steps, trace, strict=True))
    counts: list[Counter[Trace]] = [Counter() for _ in groups]
    macs = [0] * len(groups)
    previous: dict[int, Mapping[Trace, int]] = {}
    for step, span, row in zip(program.steps, spans, trace, strict=True):
        counts[span.layer].update(row)
        counts[span.layer].subtract(previous.get(step.engine, {}))
        macs[span.layer] += step.macs
        previous[step.engine] = row
    shares = _share_cycles(spans, len(groups), target, cycles)
    whole = np.diff(np.cumsum(shares).round(), prepend=0).astype(int).tolist()  # rounded so that they still add up
    return Profile(
        target=target,
        multipliers=multipliers,
        estimated_cycles=program.estimated_cycles,
        frame=_figures((), cycles, cycles, sum(macs), sum(counts, Counter()), multipliers),
        layers=tuple(_figures(*each, multipliers) for each in zip(groups, whole, shares, macs, counts, strict=True)),
        spans=spans,
    )


def _span(layer: int, step: Step, row: Mapping[Trace, int]) -> Span:
    times = Trace.LOAD_START, Trace.LOAD_END, Trace.COMPUTE_START, Trace.COMPUTE_END, Trace.RETIRED
    return Span(layer, step.engine, *(row[column] for column in times))


def _figures(
    names: tuple[str, ...], cycles: int, unrounded: float, macs: int, counts: Counter[Trace], multipliers: int
) -> LayerProfile:
    waits = {cause: counts[column] for cause, column in _COUNTED_WAITS.items()}
    return LayerProfile(
        names=names,
        cycles=cycles,
        macs=macs,
        multiplier_use=macs / (unrounded * multipliers),
        bytes={kind: counts[column] * size for kind, (column, size) in _TRAFFIC.items()},
        busy=counts[Trace.BUSY],
        waits=waits | {"dispatch": counts[Trace.COMPUTE_END] - counts[Trace.BUSY] - sum(waits.values())},
    )


def _share_cycles(spans: Sequence[Span], layers: int, target: Target, cycles: int) -> list[float]:
    """Divides the frame's cycles between the layers, which overlap in time.

    Each cycle is divided between the layers that the engines are working on, in proportion to the engines' multipliers.
    An engine works on an instruction from when it is free and the instruction has begun to load, until the last pixel.
    A cycle in which no engine works goes to the layers that ran last, whose results are being written. So the shares
    add up to the frame, and no layer's use of the multipliers exceeds 100%.
    """
    free = [0] * len(target.engines)
    periods = []
    for span in spans:
        periods.append((max(free[span.engine], span.load_start), span.compute_end))
        free[span.engine] = span.compute_end
    edges = np.unique([0, cycles, *np.ravel(periods)])
    weights = np.zeros((len(edges) - 1, layers))
    for span, period in zip(spans, periods, strict=True):
        weights[slice(*np.searchsorted(edges, period)), span.layer] += target.engines[span.engine].multipliers
    weights[0, 0] += 1  # the time to fetch the first instruction goes to the first layer
    weights = weights[np.maximum.accumulate(np.where(weights.any(axis=1), np.arange(len(weights)), 0))]
    shares = np.diff(edges) @ (weights / weights.sum(axis=1, keepdims=True))
    return [float(each) for each in shares]
