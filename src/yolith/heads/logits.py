"""A head's output as the back end gave it. Scores are compared as integers, and only what passes becomes float."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yolith.ir.qgraph import Map
from yolith.ir.scaling import dequantize
from yolith.vision.boxes import Floats

type Indices = NDArray[np.intp]

_SLACK = 1e-3  # sifting lowers the threshold by this much, which is far more than float32's rounding
_LEAST_SCORE = 1e-30  # `sigmoid` stops falling a little below this


@dataclass(frozen=True, eq=False)
class Logits:
    stored: NDArray[Any]  # [channels, height, width]
    scaling: Map | None = None  # what its integers stand for; None if it holds floats

    @staticmethod
    def of(output: "Logits | Floats") -> "Logits":
        return output if isinstance(output, Logits) else Logits(output)

    def whole(self) -> Floats:
        return self.stored if self.scaling is None else dequantize(self.scaling, self.stored)

    def may_score(self, conf: float, channels: slice = slice(None)) -> NDArray[np.bool_]:
        """[channel, row, column]: true wherever the sigmoid is above `conf`, and in few other places."""
        stored, least = self.stored[channels], _least_logit(conf)
        if least == -math.inf:
            return np.ones(stored.shape, bool)
        if self.scaling is None:
            return stored >= least
        floors = score_floors(self.scaling, 8 * stored.itemsize, conf)[channels]
        return np.asarray(stored >= floors.astype(stored.dtype)[:, None, None])

    def may_outscore(self, conf: float, channels: slice, background: int) -> NDArray[np.bool_]:
        """The same for a softmax that includes `background`. It is at most the sigmoid of the lead over that."""
        stored, rival, least = self.stored[channels], self.stored[background], _least_logit(conf)
        if self.scaling is None:
            return np.asarray(stored - rival >= least)
        scale, zero_point = self.scaling.scale, self.scaling.zero_point
        bar = (rival - zero_point[background]) * scale[background] + least
        return np.asarray(stored >= bar / scale[channels, None, None] + zero_point[channels, None, None])

    def at(self, row: Indices, column: Indices, channels: Indices | None = None) -> Floats:
        """The values of some cells, as [cell, channel]. `channels`, if given, chooses them for each cell."""
        channels = np.arange(len(self.stored))[None] if channels is None else channels
        values = self.stored[channels, row[:, None], column[:, None]].astype(np.float32)
        if self.scaling is None:
            return values
        zero_point, scale = (
            part.astype(np.float32)[channels] for part in (self.scaling.zero_point, self.scaling.scale)
        )
        return (values - zero_point) * scale


def score_floors(scaling: Map, bits: int, conf: float) -> NDArray[np.int64]:
    """For each channel, the integer below which its sigmoid cannot be above `conf`."""
    steps = np.floor(_least_logit(conf) / scaling.scale + scaling.zero_point)
    return np.asarray(steps.clip(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1), np.int64)


def _least_logit(conf: float) -> float:
    """A little less than the logit whose sigmoid is `conf`."""
    score = min(conf, 1) * (1 - _SLACK)
    return -math.inf if score < _LEAST_SCORE else math.log(score / (1 - score)) - _SLACK


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-80))), np.float32)


def softmax(logits: Floats) -> Floats:
    """Rounds exactly where the C runtime does.

    Quantised logits that differ by the same number of steps give scores that all but tie, and both decoders must put
    those in the same order, or NMS would keep different boxes.
    """
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64).astype(np.float32)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True, dtype=np.float64).astype(np.float32), np.float32)
