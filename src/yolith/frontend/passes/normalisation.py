"""Folds a model's input range and channel order into its first layers, since `IMAGE` is always RGB in 0..1."""

from collections import Counter
from dataclasses import replace

import numpy as np

from yolith.errors import YolithError
from yolith.frontend.normalisation import UNCHANGED, Rescale, as_rescale, range_shown_by
from yolith.frontend.passes.draft import Draft, DraftNode, with_inputs_renamed
from yolith.frontend.passes.steps import Affine, BatchNorm, Shuffle
from yolith.ir.graph import IMAGE, Activation, Conv, Padding, ungrouped

_NORMALISED = f"{IMAGE}.normalised"


def take_own_rescaling(draft: Draft) -> tuple[Draft, Rescale]:
    """Removes the arithmetic that the model itself does on the picture, and returns it.

    That arithmetic may show the input's range, as a division by 255 does. The draft's feed then says so.
    """
    own, picture, order = UNCHANGED, IMAGE, np.arange(draft.channels)  # the model may swap its channels first
    while picture not in draft.head.outputs:
        step, *others = [node for node in draft.nodes if picture in node.inputs]
        if not others and isinstance(step, Shuffle) and Counter(step.order) == Counter(range(draft.channels)):
            picture, order = step.name, order[np.array(step.order)]
            continue
        if others or not isinstance(step, Affine | BatchNorm) or step.name in draft.head.outputs:
            break
        affine = step.as_affine() if isinstance(step, BatchNorm) else step
        gain, offset = Rescale.of(affine.gain, affine.offset)
        own = own.then(Rescale(*(part[order.argsort()] if len(part) > 1 else part for part in (gain, offset))))
        nodes = (with_inputs_renamed(node, {step.name: picture}) for node in draft.nodes if node is not step)
        draft = replace(draft, nodes=tuple(nodes))
    if draft.feed.range_basis not in ("given", "file") and (shown := range_shown_by(own)):
        draft = replace(draft, feed=replace(draft.feed, mean=shown.mean, std=shown.std, range_basis="file"))
    return draft, own


def fold_normalisation(draft: Draft, own: Rescale) -> Draft:
    """The result is exact at the padded border too, so this pass comes last, when every layer has all its padding."""
    rescale, bgr = as_rescale(draft.feed).then(own), draft.feed.bgr
    if {len(rescale.gain), len(rescale.offset)} - {1, draft.channels}:
        raise YolithError(f"the model's input has {draft.channels} channel, so its mean and std are one number each")
    gain, offset = (np.broadcast_to(part, draft.channels) for part in rescale)
    if (gain == 1).all() and not offset.any() and not bgr:
        return draft
    fills = -offset / gain  # the pixel value that the model sees as zero, and so must be padded with
    is_colour = bool(((fills >= 0) & (fills <= 1)).all())
    colour = float(fills[0]) if np.ptp(fills) < 1e-6 else tuple(fills[:: -1 if bgr else 1].tolist())

    def can_fold(node: DraftNode) -> bool:
        return isinstance(node, Conv) and (is_colour or not any(node.padding))

    def folded(conv: Conv) -> Conv:
        weight = conv.weight.reshape(conv.groups, -1, *conv.weight.shape[1:])
        gains, offsets = (part.reshape(conv.groups, 1, -1, 1, 1) for part in (gain, offset))
        conv = replace(
            conv,
            weight=(weight * gains).reshape(conv.weight.shape).astype(np.float32),
            bias=(conv.bias + (weight * offsets).sum(axis=(2, 3, 4)).ravel()).astype(np.float32),
            fill=colour if is_colour else 0.0,
        )
        return _blue_first(conv) if bgr else conv

    if all(can_fold(node) for node in draft.nodes if IMAGE in node.inputs):
        nodes = [folded(node) if isinstance(node, Conv) and IMAGE in node.inputs else node for node in draft.nodes]
        return replace(draft, nodes=tuple(nodes))

    # No pixel stands for zero, or something other than a convolution reads the picture, so it needs a layer of its own.
    weight = np.diag(gain).astype(np.float32)[..., None, None]
    first = Conv(_NORMALISED, (IMAGE,), weight, offset.astype(np.float32), 1, Padding(), 1, Activation())
    others = (with_inputs_renamed(node, {IMAGE: _NORMALISED}) for node in draft.nodes)
    return replace(draft, nodes=(_blue_first(first) if bgr else first, *others))


def _blue_first(conv: Conv) -> Conv:
    """The convolution that gives, for a picture in RGB, what this one gives for the same picture in BGR."""
    conv = ungrouped(conv)
    return replace(conv, weight=conv.weight[:, ::-1].copy())
