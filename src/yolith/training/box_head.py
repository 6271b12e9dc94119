"""Trains a one-object head on a classifier's frozen backbone, from as little as a hundred labelled pictures.

The head has two stages. The first is a logistic regression on the backbone's last two resolutions, which gives a heat
map: how much of each cell the class covers. The second is a small network that predicts the score and the largest
object's box from the heat map alone, so that it cannot memorise a picture. The second stage is trained on
cross-validated heat maps, each from a regression that never saw that picture, so they are as noisy as those of new
pictures.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from yolith.errors import YolithError
from yolith.hardware.board_registers import HEIGHT, WIDTH
from yolith.heads import ClassifierHead, stock
from yolith.ir.framing import Framing
from yolith.ir.graph import IMAGE, Activation, Concat, Conv, Graph, Padding, Upsample
from yolith.reference import floating
from yolith.standalone.pins import from_rgb565, to_rgb565
from yolith.vision.letterbox import Pixels, float_input, with_channels

type Corners = NDArray[np.float32]  # [object, 4]: x1, y1, x2, y2, as shares of the picture

FOLDS = 4
SMALLEST = 0.02  # share of a view that an object's box must cover for the view to count as showing one
RIDGE = 0.03
BATCH = 128
HEAT_STEPS, BOX_STEPS = 400, 1500


def train_box_head(
    classifier: Graph, examples: Sequence[tuple[Pixels, Corners]], name: str, views: int, seed: int
) -> Graph:
    """The classifier's backbone with the new head. Each example is seen in `views` random crops."""
    if not isinstance(classifier.head, ClassifierHead) or classifier.size is None or classifier.channels != 3:
        raise YolithError("the backbone must come from a classifier of RGB pictures")
    if len(examples) < FOLDS or not any(len(corners) for _, corners in examples):
        raise YolithError(f"training needs {FOLDS} pictures or more, and a label of {name} in one of them")
    fine, coarse, cells = _head_inputs(classifier, classifier.size)
    backbone = classifier.nodes[: [node.name for node in classifier.nodes].index(coarse) + 1]
    backbone_graph = replace(classifier, nodes=backbone)
    random = np.random.default_rng(seed)
    fine_maps, coarse_maps, objects = [], [], list[Corners]()
    for picture, corners in examples:
        pictures, seen = zip(*_views(picture, corners, classifier.size, views, random), strict=True)
        maps = _run(backbone_graph, pictures)
        fine_maps.append(maps[fine].half())
        coarse_maps.append(maps[coarse].half())
        objects += seen

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        folds = torch.arange(len(objects)).div(views, rounding_mode="floor") % FOLDS
        coverage = torch.tensor(np.stack([_coverage(corners, cells) for corners in objects]))
        weight, bias, heat = _fit_heat(torch.cat(fine_maps), torch.cat(coarse_maps), coverage, folds)
        layers = _fit_box(heat, torch.tensor(np.stack([largest(corners) for corners in objects])))

    head: list[Conv | Concat | Upsample] = [Upsample("box.up", (coarse,)), Concat("box.both", (fine, "box.up"))]
    head.append(_conv("box.heat", "box.both", weight, bias, 1, 0, Activation("sigmoid")))
    for index, layer in enumerate(layers):
        activation = Activation("linear" if layer is layers[-1] else "relu")
        weight, bias = layer.state_dict().values()
        stride, pad = layer.stride[0], int(layer.padding[0])
        head.append(_conv(f"box.{index}", head[-1].name, weight, bias, stride, pad, activation))
    framing = Framing("stretch", antialias=True)
    return Graph(
        3, (*backbone, *head), stock.one_box(head[-1].name), (name,), classifier.size, framing, classifier.feed
    )


def largest(corners: Corners) -> Corners:
    """The largest box, or one of no size."""
    boxes = np.vstack([np.zeros((1, 4), np.float32), corners])
    return np.asarray(boxes[np.argmax((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))])


def _head_inputs(classifier: Graph, size: tuple[int, int]) -> tuple[str, str, tuple[int, int]]:
    """The two maps that the head reads, the finer one first, and the finer one's size.

    The coarser is the last map before the classifier's pool, and the finer is the last map with twice its resolution.
    """
    maps = _run(classifier, [np.zeros((*size, 3), np.uint8)])
    last = {(values.shape[2], values.shape[3]): name for name, values in maps.items() if values.shape[2:] != (1, 1)}
    rows, columns = min(last)
    if (2 * rows, 2 * columns) not in last:
        raise YolithError(f"the backbone ends at {rows}x{columns}, and the head also needs a map of twice that size")
    return last[2 * rows, 2 * columns], last[rows, columns], (2 * rows, 2 * columns)


def _run(graph: Graph, pictures: Sequence[Pixels]) -> dict[str, Tensor]:
    batch = torch.tensor(np.stack([float_input(picture) for picture in pictures]))
    maps = {IMAGE: batch.contiguous(memory_format=torch.channels_last)}
    for node in graph.nodes:
        maps[node.name] = floating.run_node(node, [maps[name] for name in node.inputs])
    return maps


def _views(
    picture: Pixels, corners: Corners, size: tuple[int, int], count: int, random: np.random.Generator
) -> Iterator[tuple[Pixels, Corners]]:
    """Yields random crops, mirrored and tinted.

    Half are scaled as the board scales them, and half as `yolith run` does.
    """
    picture = np.asarray(cv2.resize(with_channels(picture, 3), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)
    whole = np.array([WIDTH, HEIGHT])
    for _ in range(count):
        extent = (whole * np.minimum(1, random.uniform(0.45, 1.15) * random.uniform(0.8, 1.2, 2))).astype(int)
        left, top = origin = random.integers(0, whole - extent + 1)
        as_board = random.random() < 0.5
        method = cv2.INTER_NEAREST_EXACT if as_board else cv2.INTER_AREA
        crop = cv2.resize(picture[top : top + extent[1], left : left + extent[0]], size[::-1], interpolation=method)
        gains = (random.uniform(0.7, 1.3) * random.uniform(0.9, 1.1, 3)).astype(np.float32)
        view = (crop * gains).clip(0, 255).astype(np.uint8)
        seen = ((corners * np.tile(whole, 2) - np.tile(origin, 2)) / np.tile(extent, 2)).clip(0, 1)
        if random.random() < 0.5:
            view, seen = view[:, ::-1], seen[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0]
        yield from_rgb565(to_rgb565(view)) if as_board else view, seen.astype(np.float32)


def _coverage(corners: Corners, cells: tuple[int, int]) -> NDArray[np.float32]:
    """The share of each cell that lies in the box that covers most of it."""

    def along(axis: int, count: int) -> NDArray[np.floating]:
        low, high = ((corners[:, [side]] * count - np.arange(count)).clip(0, 1) for side in (axis, axis + 2))
        return np.asarray(high - low)

    down, across = along(1, cells[0]), along(0, cells[1])
    return np.asarray((down[:, :, None] * across[:, None, :]).max(axis=0, initial=0), np.float32)


def _steps(parameters: Sequence[Tensor], count: int, rate: float, views: int) -> Iterator[Tensor]:
    """Gives batches of indices, and takes a step with the gradients that the caller leaves."""
    optimiser = torch.optim.Adam(parameters, rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, count)
    for _ in range(count):
        optimiser.zero_grad()
        yield torch.randint(views, (BATCH,))
        optimiser.step()
        schedule.step()


def _fit_heat(fine: Tensor, coarse: Tensor, coverage: Tensor, folds: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The weight and bias fitted to all views, and each view's heat map from the fit that left its fold out."""
    some = torch.randperm(len(fine))[:512]
    spreads, means = zip(*(torch.std_mean(maps[some].float(), (0, 2, 3)) for maps in (fine, coarse)), strict=True)
    spread, mean = torch.cat(spreads), torch.cat(means)
    spread = spread + spread.mean() / 10  # or a channel that is nearly dead would get a huge weight
    standard = torch.zeros(FOLDS + 1, len(spread), requires_grad=True)  # the last row leaves no fold out
    level = torch.logit(coverage.mean().clamp(0.01, 0.99)).repeat(FOLDS + 1).requires_grad_()

    def fitted() -> tuple[Tensor, Tensor]:
        return (standard / spread)[:, :, None, None], level - standard @ (mean / spread)

    def logits(chosen: Tensor) -> Tensor:
        weight, bias = fitted()
        of_fine, of_coarse = weight.split([fine.shape[1], coarse.shape[1]], 1)
        wide = functional.interpolate(functional.conv2d(coarse[chosen].float(), of_coarse), scale_factor=2.0)
        return functional.conv2d(fine[chosen].float(), of_fine, bias) + wide

    for batch in _steps([standard, level], HEAT_STEPS, 0.01, len(fine)):
        wanted = coverage[batch, None].expand(-1, FOLDS + 1, -1, -1)
        allowed = (folds[batch, None] != torch.arange(FOLDS + 1)).float()
        losses = functional.binary_cross_entropy_with_logits(logits(batch), wanted, reduction="none").mean((2, 3))
        ((losses * allowed).sum(0).div(allowed.sum(0)).sum() + RIDGE * standard.square().sum()).backward()

    with torch.no_grad():
        everything = torch.arange(len(fine))
        heat = torch.cat([logits(chunk) for chunk in everything.split(BATCH)])[everything, folds].sigmoid()
        weight, bias = fitted()
    return weight[-1:], bias[-1:], heat[:, None]


def _fit_box(heat: Tensor, boxes: Tensor) -> list[nn.Conv2d]:
    present = ((boxes[:, 2:] - boxes[:, :2]).prod(1) >= SMALLEST).float()
    layers = [
        nn.Conv2d(1, 16, 3, 2, 1),
        nn.Conv2d(16, 32, (heat.shape[2] // 2, heat.shape[3] // 2)),
        nn.Conv2d(32, 5, 1),
    ]
    model = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2], nn.Flatten())
    for batch in _steps(list(model.parameters()), BOX_STEPS, 0.005, len(heat)):
        outputs = model(heat[batch])
        misplaced = (outputs[:, 1:] - boxes[batch]).abs().sum(1) * present[batch]
        (functional.binary_cross_entropy_with_logits(outputs[:, 0], present[batch]) + 2 * misplaced.mean()).backward()
    return layers


def _conv(name: str, source: str, weight: Tensor, bias: Tensor, stride: int, pad: int, activation: Activation) -> Conv:
    return Conv(name, (source,), weight.numpy(), bias.numpy(), stride, Padding(pad, pad, pad, pad), 1, activation)
