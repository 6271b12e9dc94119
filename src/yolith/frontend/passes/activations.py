"""Fuses an activation into the convolution before it."""

from dataclasses import replace

from yolith.frontend.passes.absorb import absorb
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.steps import Activate
from yolith.ir.graph import Activation, Conv


def fuse_activations(draft: Draft) -> Draft:
    return absorb(draft, Activate, _activated)


def _activated(conv: Conv, step: Activate) -> Conv | None:
    return replace(conv, activation=step.activation) if conv.activation == Activation() else None
