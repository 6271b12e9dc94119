"""Folds padding into the convolutions and max-pools that read it."""

from dataclasses import replace

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Activate, Draft, Pad, Step, reading
from yolith.ir.graph import Conv, MaxPool, Node, Padding

_NEVER_WINS = float(np.finfo(np.float16).min)  # how an export in half precision spells minus infinity
_NOT_NEGATIVE = ("relu", "relu6", "sigmoid", "hardsigmoid")


def fold_padding(draft: Draft) -> Draft:
    pads = {node.name: node for node in draft.nodes if isinstance(node, Pad)}
    rectified = {
        node.name for node in draft.nodes if isinstance(node, Conv | Activate) and node.activation.kind in _NOT_NEGATIVE
    }
    nodes: list[Node | Step] = []
    for node in draft.nodes:
        for pad in (pads[name] for name in node.inputs if name in pads):
            node = _padded(node, pad, pad.inputs[0] in rectified)
        if node.name not in pads:
            nodes.append(node)
    for name in pads.keys() & draft.head.outputs:
        raise _misplaced(pads[name])
    return replace(draft, nodes=tuple(nodes))


def _padded(node: Node | Step, pad: Pad, rectified: bool) -> Conv | MaxPool:
    """A zero cannot win a maximum over a `rectified` map either, which is how Keras pads a ResNet's pool."""
    if not isinstance(node, Conv | MaxPool):
        raise _misplaced(pad)
    harmless = pad.fill == 0 if isinstance(node, Conv) else pad.fill <= (0 if rectified else _NEVER_WINS)
    if any(pad.padding) and not harmless:
        raise UnsupportedModel(
            f"{pad.origin}: fills with {pad.fill:g}; a convolution pads with 0, a max-pool with -inf"
        )
    padding = Padding(*(own + more for own, more in zip(node.padding, pad.padding, strict=True)))
    return replace(reading(node, {pad.name: pad.inputs[0]}), padding=padding)


def _misplaced(pad: Pad) -> UnsupportedModel:
    return UnsupportedModel(f"{pad.origin}: padding is supported only just before a convolution or a max-pool")
