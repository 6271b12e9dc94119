"""Folds padding into the convolutions and max-pools that read it. For other readers, a layer adds the zeros."""

from dataclasses import replace

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft, DraftNode, with_inputs_renamed, without_unread
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Activate, Pad
from yolith.ir.graph import Conv, MaxPool, Padding

_MINUS_INFINITY = float(np.finfo(np.float16).min)  # as an export in half precision writes it
_NEVER_NEGATIVE = ("relu", "relu6", "sigmoid", "hardsigmoid")


def fold_padding(draft: Draft) -> Draft:
    pads = {node.name: node for node in draft.nodes if isinstance(node, Pad)}
    not_negative = {
        node.name
        for node in draft.nodes
        if isinstance(node, Conv | Activate) and node.activation.kind in _NEVER_NEGATIVE
    }
    nodes: list[DraftNode] = []
    for node in draft.nodes:
        while isinstance(node, Conv | MaxPool) and (pad := pads.get(node.inputs[0])):
            if not (padded := _padded(node, pad, pad.inputs[0] in not_negative)):
                break
            node = padded
        nodes.append(node)
    return expand(without_unread(draft, tuple(nodes)), Pad, _pad_by_a_layer)


def _padded(node: Conv | MaxPool, pad: Pad, not_negative: bool) -> Conv | MaxPool | None:
    """A max-pool's own padding never wins. Nor does a zero on a map that is not negative, as in Keras's ResNets."""
    same_fill = pad.fill == 0 if isinstance(node, Conv) else pad.fill <= (0 if not_negative else _MINUS_INFINITY)
    padding = Padding(*(own + more for own, more in zip(node.padding, pad.padding, strict=True)))
    rows, columns = node.weight.shape[2:] if isinstance(node, Conv) else (node.kernel, node.kernel)
    every_window_touches_the_map = max(padding[::2]) < rows and max(padding[1::2]) < columns
    if any(pad.padding) and not (same_fill and every_window_touches_the_map):
        return None
    return replace(with_inputs_renamed(node, {pad.name: pad.inputs[0]}), padding=padding)


def _pad_by_a_layer(pad: Pad, parts: Replacement) -> None:
    if any(pad.padding) and pad.fill != 0:
        raise UnsupportedModel(f"pads with {pad.fill:g}; it must be 0, or minus infinity before a max-pool")
    add_zeros(parts, pad.inputs[0], pad.padding)


def add_zeros(parts: Replacement, source: str, padding: Padding, gain: float = 1.0) -> str:
    """Appends a layer that pads a map. Its kernel has one tap, and is just large enough always to touch the map."""
    rows, columns = padding.top + padding.bottom, padding.left + padding.right
    kernel = np.zeros((rows + 1, columns + 1))
    kernel[padding.bottom, padding.right] = gain
    return parts.filter("padded", source, kernel, padding=Padding(rows, columns, rows, columns))


def crop(parts: Replacement, source: str, margins: Padding) -> str:
    """Appends a layer that takes these margins off a map: an unpadded kernel with one tap."""
    kernel = np.zeros((margins.top + margins.bottom + 1, margins.left + margins.right + 1))
    kernel[margins.top, margins.left] = 1
    return parts.filter("cropped", source, kernel)
