"""Turns PReLU, a leaky ReLU with a slope for each channel, into layers that have one activation table each.

With slope a, PReLU is x + relu(-(1 - a) * x), which is a depthwise layer and a residual. That holds for a up to 1. A
channel with a steeper slope is negated before and after, and the second negation then costs one more layer.
"""

import numpy as np

from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Activate, Affine, PRelu
from yolith.ir.graph import Activation, Add, Conv, Padding


def lower_prelus(draft: Draft) -> Draft:
    return expand(draft, PRelu, _prelu)


def _prelu(step: PRelu, parts: Replacement) -> None:
    (source,), slopes = step.inputs, step.slopes
    if not np.ptp(slopes):
        parts.add(Activate("leaky", (source,), Activation("leaky" if slopes[0] else "relu", float(slopes[0]))))
        return
    signs = np.where(slopes > 1, -1.0, 1.0)
    if signs.min() < 0:
        source = parts.add(Affine("negated", (source,), signs, 0.0))
    weight, bias = (slopes - 1).astype(np.float32).reshape(-1, 1, 1, 1), np.zeros(len(slopes), np.float32)
    below_zero = parts.add(Conv("negative", (source,), weight, bias, 1, Padding(), len(slopes), Activation("relu")))
    total = parts.add(Add("sum", (source, below_zero)))
    if signs.min() < 0:
        parts.add(Affine("restored", (total,), signs, 0.0))
