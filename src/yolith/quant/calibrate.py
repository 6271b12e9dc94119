"""Runs the float model on the calibration pictures, and keeps what the quantiser needs to know of each layer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from yolith.errors import YolithError
from yolith.ir.graph import IMAGE, Attention, Conv
from yolith.quant.stages import Stage
from yolith.reference import floating
from yolith.vision.boxes import Floats
from yolith.vision.letterbox import Pixels, float_input

WINDOWS = 16_384  # how many windows are sampled from each convolution's input, over all pictures
SAMPLES = 1024  # and how many pixels from each layer's output
MAX_WINDOW_VALUES = 2304  # beyond 3x3x256, a covariance takes more time and memory than it is worth


@dataclass
class Moments:
    """The sums that give the mean and covariance of a convolution's input windows, for each of its groups."""

    count: int
    total: torch.Tensor  # [group, value]
    products: torch.Tensor  # [group, value, value]

    @property
    def mean(self) -> torch.Tensor:
        return self.total.double() / self.count

    @property
    def covariance(self) -> torch.Tensor:
        return self.products.double() / self.count - self.mean[:, :, None] * self.mean[:, None, :]

    def merged(self, other: "Moments") -> "Moments":
        return Moments(self.count + other.count, self.total + other.total, self.products + other.products)


@dataclass
class AttentionStatistics:
    """A query's odds are exp(score - its top score). The arrays are by channel of the values."""

    lowest_top: float
    highest_top: float
    largest_sum: NDArray[np.float64]  # in magnitude, of the values weighted by the odds
    most_negative: NDArray[np.float64]  # of the output, as a magnitude

    def merged(self, other: "AttentionStatistics") -> "AttentionStatistics":
        return AttentionStatistics(
            min(self.lowest_top, other.lowest_top),
            max(self.highest_top, other.highest_top),
            np.maximum(self.largest_sum, other.largest_sum),
            np.maximum(self.most_negative, other.most_negative),
        )


def _unseen_attention() -> AttentionStatistics:
    return AttentionStatistics(np.inf, -np.inf, np.zeros(1), np.zeros(1))


@dataclass
class Statistics:
    """What calibration saw of one layer. The arrays have a value for each channel."""

    below: NDArray[np.float64]  # how far the activation's input went below zero
    above: NDArray[np.float64]
    lowest: list[Floats] = field(default_factory=list)  # of the output, in each picture
    highest: list[Floats] = field(default_factory=list)
    samples: list[Floats] = field(default_factory=list)  # [before the activation or output, pixel, channel]
    windows: Moments | None = None
    attention: AttentionStatistics = field(default_factory=_unseen_attention)

    @property
    def peaks(self) -> NDArray[np.float64]:
        """The output's largest magnitude."""
        return np.asarray(abs(np.array(self.lowest + self.highest, np.float64)).max(0))

    def merged(self, other: "Statistics") -> "Statistics":
        """With the other's pictures after its own."""
        return Statistics(
            np.maximum(self.below, other.below),
            np.maximum(self.above, other.above),
            self.lowest + other.lowest,
            self.highest + other.highest,
            self.samples + other.samples,
            self.windows and other.windows and self.windows.merged(other.windows),
            self.attention.merged(other.attention),
        )


def run_stages(
    stages: list[Stage], pixels: Pixels, differentiable: bool = False
) -> Iterator[tuple[Stage, list[torch.Tensor], torch.Tensor, torch.Tensor]]:
    """Yields each stage, its operands, its value before activation, and its output. Dead maps are freed."""
    last_reader = {name: stage.name for stage in stages for name in (stage.name, *stage.reads)}
    image = torch.tensor(float_input(pixels))[None].contiguous(memory_format=torch.channels_last)
    maps = {IMAGE: image.requires_grad_(differentiable)}
    for stage in stages:
        if isinstance(stage.node, Conv):
            operands = [_read(stage, maps)]
            before = floating.convolve(stage.node, operands[0])
            output = floating.activate(stage.node.activation, before)
        else:
            operands = [maps[source.map] for source in stage.sources]
            output = before = floating.run_node(stage.node, operands)
        if stage.residual:
            output = output + maps[stage.residual]
        maps[stage.name] = output.relu() if stage.rectified else output
        yield stage, operands, before, maps[stage.name]
        maps = {name: values for name, values in maps.items() if last_reader[name] != stage.name}


def by_pixel(values: torch.Tensor) -> torch.Tensor:
    """A batch of one map, as [pixel, channel]."""
    return values[0].permute(1, 2, 0).reshape(-1, values.shape[1])


def calibrate(stages: list[Stage], inputs: Iterable[Pixels], count: int, windows: bool) -> dict[str, Statistics]:
    """`inputs` are `count` letterboxed pictures.

    `windows` says whether to gather what the compensated rounding of weights needs.
    """
    statistics = {stage.name: Statistics(np.zeros(stage.shape[0]), np.zeros(stage.shape[0])) for stage in stages}
    generator, random = torch.Generator().manual_seed(0), np.random.default_rng(0)
    for pixels in inputs:
        for stage, operands, before, output in run_stages(stages, pixels):
            seen = statistics[stage.name]
            if isinstance(stage.node, Conv) and windows:
                _observe_windows(seen, stage.node, stage, operands[0], -(-WINDOWS // count), generator)
            if isinstance(stage.node, Attention):
                seen.attention = seen.attention.merged(_observe_attention(*operands))
            (least, most), (lowest, highest) = extremes(before), extremes(output)
            seen.below, seen.above = np.maximum(seen.below, -least), np.maximum(seen.above, most)
            seen.lowest.append(lowest)
            seen.highest.append(highest)
            rows, columns = (random.integers(side, size=-(-SAMPLES // count)) for side in stage.shape[1:])
            seen.samples.append(np.stack([each[0].numpy()[:, rows, columns].T for each in (before, output)]))
    for name, seen in statistics.items():
        if not np.isfinite([seen.below, seen.above, seen.peaks]).all():
            raise YolithError(f"{name}: the float model gives NaN or infinity here; did its training diverge?")
    return statistics


def extremes(values: torch.Tensor) -> tuple[Floats, Floats]:
    """Each channel's lowest and highest value. Whole rows are compared first, which is quicker."""
    rows = values[0].permute(1, 2, 0).numpy()
    return rows.min(0).min(0), rows.max(0).max(0)


def _read(stage: Stage, maps: dict[str, torch.Tensor]) -> torch.Tensor:
    parts = [
        functional.interpolate(maps[source.map], scale_factor=2.0) if source.upsample else maps[source.map]
        for source in stage.sources
    ]
    return parts[0] if len(parts) == 1 else torch.cat(parts, 1)


def _observe_attention(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> AttentionStatistics:
    scores = floating.scores(queries, keys)[0]
    tops = scores.amax(0)
    odds = (scores - tops).exp()
    sums, totals = values[0].flatten(1) @ odds, odds.sum(0)
    by_channel = (part.amax(1).double().numpy() for part in (sums.abs(), -sums / totals))
    return AttentionStatistics(tops.min().item(), tops.max().item(), *by_channel)


def _observe_windows(
    seen: Statistics, conv: Conv, stage: Stage, source: torch.Tensor, count: int, generator: torch.Generator
) -> None:
    values = conv.weight[0].size
    if values > MAX_WINDOW_VALUES:
        return
    _, height, width = stage.shape
    pixels = torch.randint(height * width, (count,), generator=generator)
    if height * width <= count:
        pixels = torch.arange(height * width)
    padded = floating.pad(source, conv.padding, conv.fill) if any(conv.padding) else source
    pitch, (rows, columns) = padded.shape[3], conv.weight.shape[2:]
    taps = (pitch * torch.arange(rows)[:, None] + torch.arange(columns)).flatten()
    corners = conv.stride * (pixels // width * pitch + pixels % width)
    sample = by_pixel(padded).index_select(0, (corners[:, None] + taps).flatten())
    sample = sample.view(len(pixels), len(taps), conv.groups, -1).permute(2, 0, 3, 1).reshape(conv.groups, -1, values)
    if seen.windows is None:
        seen.windows = Moments(0, torch.zeros(conv.groups, values), torch.zeros(conv.groups, values, values))
    seen.windows.count += len(pixels)
    seen.windows.total += sample.sum(1)
    seen.windows.products.baddbmm_(sample.mT, sample)
