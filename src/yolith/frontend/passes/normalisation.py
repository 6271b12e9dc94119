"""Folds a model's input range and channel order into its first layers, since `IMAGE` is always RGB in 0..1."""

from dataclasses import replace

import numpy as np

from yolith.errors import YolithError
from yolith.frontend.normalisation import as_rescale
from yolith.frontend.passes.draft import Draft, Step, reading
from yolith.ir.graph import IMAGE, Activation, Conv, Node, Padding, ungrouped

_NORMALISED = f"{IMAGE}.normalised"


def fold_normalisation(draft: Draft) -> Draft:
    """Exact at the padded border too. It comes last, once the layers that read the picture have all their padding."""
    rescale, bgr = as_rescale(draft.feed).then(draft.rescale), draft.feed.bgr
    if {len(rescale.gain), len(rescale.offset)} - {1, draft.channels}:
        raise YolithError(f"the model's input has {draft.channels} channel, so its mean and std are one number each")
    gain, offset = (np.broadcast_to(part, draft.channels) for part in rescale)
    if (gain == 1).all() and not offset.any() and not bgr:
        return draft
    fills = -offset / gain  # the pixel that becomes the zero of the padding
    one_grey = np.ptp(fills) < 1e-6 and 0 <= fills[0] <= 1

    def takes_it(node: Node | Step) -> bool:
        return isinstance(node, Conv) and (one_grey or not any(node.padding))

    def folded(conv: Conv) -> Conv:
        weight = conv.weight.reshape(conv.groups, -1, *conv.weight.shape[1:])
        gains, offsets = (part.reshape(conv.groups, 1, -1, 1, 1) for part in (gain, offset))
        conv = replace(
            conv,
            weight=(weight * gains).reshape(conv.weight.shape).astype(np.float32),
            bias=(conv.bias + (weight * offsets).sum(axis=(2, 3, 4)).ravel()).astype(np.float32),
            fill=float(fills[0]) if one_grey else 0.0,
        )
        return _blue_first(conv) if bgr else conv

    if all(takes_it(node) for node in draft.nodes if IMAGE in node.inputs):
        nodes = [folded(node) if isinstance(node, Conv) and IMAGE in node.inputs else node for node in draft.nodes]
        return replace(draft, nodes=tuple(nodes))

    # A layer pads all its channels with one value, so here the normalisation needs a layer of its own.
    weight = np.diag(gain).astype(np.float32)[..., None, None]
    first = Conv(_NORMALISED, (IMAGE,), weight, offset.astype(np.float32), 1, Padding(), 1, Activation())
    others = (reading(node, {IMAGE: _NORMALISED}) for node in draft.nodes)
    return replace(draft, nodes=(_blue_first(first) if bgr else first, *others))


def _blue_first(conv: Conv) -> Conv:
    """The convolution that makes of RGB what this one makes of BGR."""
    conv = ungrouped(conv)
    return replace(conv, weight=conv.weight[:, ::-1].copy())
