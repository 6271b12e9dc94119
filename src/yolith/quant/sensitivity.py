"""Measures, by the gradient, what an error in each map does to the outputs that the head reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from yolith.heads.kind import SCORE_LOGITS, HeadKind, head_of
from yolith.heads.logits import Indices, Logits, sigmoid
from yolith.ir.graph import Graph
from yolith.quant.calibrate import by_pixel, extremes, run_stages
from yolith.quant.stages import Stage
from yolith.vision.boxes import Floats
from yolith.vision.letterbox import Pixels

CONF = 0.1  # the cells that score above this count in full
CELL_WEIGHT = 1.5  # the most that one cell of one output counts for; a score of one half counts 1
BACKGROUND = 0.2  # what all the rest of an output counts for
TRIAL_CLIP = 0.25  # the share of each channel's extreme that is cut off to measure what clipping costs


@dataclass
class Sensitivity:
    """Sums, over pictures, of squared errors in the outputs. The pairs are for the low side and the high."""

    noise: NDArray[np.float64]  # by channel: from noise of variance 1 in every pixel
    clipped: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))  # from the trial clip
    if_everywhere: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))  # from noise as large as that


def measure(graph: Graph, stages: list[Stage], inputs: Iterable[Pixels]) -> dict[str, Sensitivity]:
    """One backward pass serves all outputs: with random signs, the cross terms of their gradients average to zero."""
    found = {stage.name: Sensitivity(np.zeros(stage.shape[0])) for stage in stages}
    head, random = head_of(graph), np.random.default_rng(0)
    for pixels in inputs:
        outputs = {}
        with torch.enable_grad():
            for stage, _, _, output in run_stages(stages, pixels, differentiable=True):
                output.register_hook(partial(_observe, found[stage.name], output.detach()))
                if stage.name in head.outputs:
                    outputs[stage.name] = output[0]
        weights = _weights(head, {name: each.detach().numpy() for name, each in outputs.items()}, pixels.shape[:2])
        signed = [torch.tensor(np.where(random.random(each.shape) < 0.5, each, -each)) for each in weights.values()]
        torch.autograd.backward(list(outputs.values()), signed)
    return found


def _observe(seen: Sensitivity, output: torch.Tensor, gradient: torch.Tensor) -> None:
    values, slopes, (lowest, highest) = by_pixel(output), by_pixel(gradient), map(torch.tensor, extremes(output))
    noise = slopes.square().sum(0).double()
    seen.noise += noise.numpy()
    for side, extreme in enumerate((lowest.clamp(max=0), highest.clamp(min=0))):
        excess = values - (1 - TRIAL_CLIP) * extreme
        excess = excess.clamp_(min=0) if side else excess.clamp_(max=0)
        seen.clipped[side] += excess.mul_(slopes).sum(0).double().square().sum().item()
        seen.if_everywhere[side] += (noise * (TRIAL_CLIP * extreme.double()).square()).sum().item()


@dataclass(frozen=True, eq=False)
class _Watched(Logits):
    """Notes which of its values a head picks out."""

    picked: list[tuple[Indices, Indices, Indices]] = field(default_factory=list)

    def at(self, row: Indices, column: Indices, channels: Indices | None = None) -> Floats:
        every = np.arange(len(self.stored))[None]
        self.picked.append((every if channels is None else channels, row[:, None], column[:, None]))
        return super().at(row, column, channels)


def _weights(head: HeadKind, outputs: dict[str, Floats], size: tuple[int, ...]) -> dict[str, Floats]:
    """How much each value matters. An output that the head takes whole counts as much as one cell."""
    watched = {name: _Watched(values) for name, values in outputs.items()}
    head.candidates(watched, CONF, (size[0], size[1]))
    weights = {}
    for name, values in outputs.items():
        weight = np.zeros_like(values)
        spans = np.array(head.logit_spans(name, [(0, 1)] * len(values)))
        for place in watched[name].picked:
            score = sigmoid(values[place])
            weight[place] = np.where((spans[place[0]] == SCORE_LOGITS).all(-1), 2 * np.sqrt(score * (1 - score)), 1)
        weight /= np.maximum(np.linalg.norm(weight, axis=0) / CELL_WEIGHT, 1)
        weights[name] = weight + (BACKGROUND if watched[name].picked else CELL_WEIGHT) / values.size**0.5
    return weights
