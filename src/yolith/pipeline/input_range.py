"""Refuses a model whose input's range is not known, or whose own behaviour speaks against the usual 0..1.

A trained network keeps its maps and its logits near one in size. So a detector that was trained on 0..255 has a
first layer that hardly responds to pictures in 0..1, and logits that respond normally to the same pictures as bytes.
The user's pictures may be dark or empty, so both responses are measured on test cards that are drawn here.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.normalisation import BYTES, CENTRED, IMAGENET, RANGE_FLAGS, as_rescale
from yolith.heads.kind import head_of
from yolith.ir.feed import Feed
from yolith.ir.graph import Conv, Graph
from yolith.quant.variety import evenly_spaced
from yolith.reference import floating
from yolith.vision.boxes import Floats
from yolith.vision.letterbox import Pixels, float_input, with_channels

_USUAL = Feed()
_PICTURES = 4  # how many of the user's pictures are tried
_PATCHES = 40  # how many coloured patches a test card has
# A first layer's response counts as faint if it is under `_FAINT_SHARE` of the layer's biases, with that limit kept
# between these two. Below 1/16, a response 255 times as large would be nearer to one. The stock YOLOs give 5 to 17.
_FAINT = (1 / 16, 1 / 4)
_FAINT_SHARE = 1 / 4
_NORMAL = (0.25, 16.0)  # how far a trained model's logits move from one card to the other
_NOTHING, _SURE = 0.25, 0.5  # scores: the default threshold, and a confident box


class _Response(NamedTuple):
    """How far some maps move between two pictures, as the root of their mean square."""

    first_layer: float
    outputs: float


def require_range(graph: Graph) -> None:
    if graph.feed and graph.feed.range_basis == "unknown":
        raise UnsupportedModel(f"the file does not show how its input is scaled. Say so with {RANGE_FLAGS}")


def check_range(graph: Graph, pictures: Sequence[Pixels]) -> None:
    """`pictures` are fitted to the input. What the user has said, or the file's own arithmetic shows, is not tested."""
    feed = graph.feed
    if not feed or feed.range_basis in ("given", "file") or (feed.mean, feed.std) != (_USUAL.mean, _USUAL.std):
        return
    with np.errstate(all="ignore"):  # a wrong range may overflow, and then proves nothing
        reason = _objection(graph, evenly_spaced(pictures, _PICTURES), from_known_tool=feed.range_basis == "exporter")
    if reason:
        raise UnsupportedModel(f"its input does not seem to be 0..1: {reason}. Say what it is with {RANGE_FLAGS}")


def _objection(graph: Graph, pictures: list[Pixels], from_known_tool: bool) -> str | None:
    """Why the input does not seem to be 0..1, if there is a reason.

    A file `from_known_tool` is trusted unless its first layer contradicts that range.
    """
    cards = _test_cards(pictures[0].shape)
    usual = _response(graph, cards, _USUAL)
    bias = float(np.sqrt(np.square(_first_layer(graph).bias).mean()))
    if usual.first_layer < np.clip(_FAINT_SHARE * bias, *_FAINT) and _suits_bytes(graph, cards):
        return "its first layer hardly responds to pictures in that range, and the model responds normally to 0..255"
    if from_known_tool or any(_best_score(graph, each, _USUAL) > _NOTHING for each in pictures):
        return None
    if any(_best_score(graph, each, _USUAL) > _SURE for each in cards):  # so the pictures are only dark, or empty
        return None
    rivals = {"-1..1": CENTRED} | ({"ImageNet's statistics": IMAGENET} if graph.channels == 3 else {})
    if usual.outputs < _NORMAL[0] and _suits_bytes(graph, cards):
        rivals = {"0..255": BYTES} | rivals
    for name, rival in rivals.items():
        if 2 * sum(_best_score(graph, each, rival) > _SURE for each in pictures) >= len(pictures):
            return f"it finds nothing in the calibration pictures in that range, and is sure of objects with {name}"
    return None


def _suits_bytes(graph: Graph, cards: list[Pixels]) -> bool:
    """Whether the model responds normally to 0..255. Untrained weights often respond to neither range."""
    return _NORMAL[0] < _response(graph, cards, BYTES).outputs < _NORMAL[1]


def _first_layer(graph: Graph) -> Conv:
    return next(node for node in graph.nodes if isinstance(node, Conv))


def _response(graph: Graph, cards: list[Pixels], feed: Feed) -> _Response:
    one, other = (_maps(graph, card, feed) for card in cards)

    def moved(names: Sequence[str]) -> float:
        return float(np.sqrt(np.mean([np.square(one[name] - other[name]).mean() for name in names])))

    return _Response(moved([_first_layer(graph).name]), moved(graph.head.outputs))


def _best_score(graph: Graph, picture: Pixels, feed: Feed) -> float:
    boxes = head_of(graph).decode(_maps(graph, picture, feed), _NOTHING, size=(picture.shape[0], picture.shape[1]))
    return float(np.max(boxes.scores, initial=0))


def _maps(graph: Graph, picture: Pixels, feed: Feed) -> dict[str, Floats]:
    gain, offset = (part[:, None, None] for part in as_rescale(feed))
    return floating.run(graph, (float_input(picture) * gain + offset).astype(np.float32))


def _test_cards(shape: tuple[int, ...]) -> list[Pixels]:
    """Two pictures of overlapping patches, from large to small, in the purest colours and in black and white."""
    random, (height, width, channels) = np.random.default_rng(0), shape
    colours = np.array(list(product((0, 255), repeat=3)), np.uint8)
    cards = []
    for _ in range(2):
        card = np.full((height, width, 3), 128, np.uint8)
        for index, share in enumerate(np.geomspace(1 / 2, 1 / 16, _PATCHES)):
            rows, columns = int(np.ceil(share * height)), int(np.ceil(share * width))
            top, left = random.integers(height - rows + 1), random.integers(width - columns + 1)
            card[top : top + rows, left : left + columns] = colours[index % len(colours)]
        cards.append(with_channels(card, channels))
    return cards
