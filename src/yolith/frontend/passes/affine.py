"""Folds batch norm, and any other gain and offset, into the convolution before it."""

from dataclasses import replace

import numpy as np

from yolith.frontend.passes.absorb import absorb
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.steps import Affine, BatchNorm
from yolith.ir.graph import Activation, Conv


def fold_affine(draft: Draft) -> Draft:
    nodes = tuple(node.as_affine() if isinstance(node, BatchNorm) else node for node in draft.nodes)
    return absorb(replace(draft, nodes=nodes), Affine, _scaled)


def _scaled(conv: Conv, step: Affine) -> Conv | None:
    # A positive gain has the same effect before a ReLU as after it.
    commutes = conv.activation.kind in ("relu", "leaky") and np.all(step.gain > 0) and not np.any(step.offset)
    if conv.activation != Activation() and not commutes:
        return None
    weight = np.multiply(conv.weight, np.reshape(step.gain, (-1, 1, 1, 1)), out=np.empty_like(conv.weight))
    return replace(conv, weight=weight, bias=(conv.bias * step.gain + step.offset).astype(np.float32))
