"""Turns a slice of a convolution's channels into a smaller convolution."""

from dataclasses import replace

import numpy as np

from yolith.frontend.passes.absorb import absorb, copying_conv
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Channels
from yolith.ir.graph import Conv, ungrouped


def split_channels(draft: Draft) -> Draft:
    return absorb(expand(draft, Channels, _copy, only=lambda step: step.copied), Channels, _narrowed)


def _copy(step: Channels, parts: Replacement) -> None:
    copy = _narrowed(copying_conv(step, parts.input_shapes[0][0]), step)
    assert copy
    parts.add(copy)


def _narrowed(conv: Conv, step: Channels) -> Conv | None:
    """A grouped convolution with a large kernel is left whole, since it would cost far more without its groups."""
    if conv.groups > 1 and conv.weight.shape[2:] != (1, 1):
        return None
    conv, kept = ungrouped(conv), np.array(step.kept)
    return replace(conv, weight=conv.weight[kept], bias=conv.bias[kept])
