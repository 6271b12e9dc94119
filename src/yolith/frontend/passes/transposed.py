"""Turns a transposed convolution of stride 2 into an ordinary one, over a map with zeros between its pixels.

Depth-to-space is such a transposed convolution, whose weights only pick values.
"""

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import DepthToSpace, TransposedConv
from yolith.ir.graph import Activation, Conv, Padding, Spread


def spread_transposed_convs(draft: Draft) -> Draft:
    return expand(expand(draft, DepthToSpace, _as_transposed_conv), TransposedConv, _spread_and_convolve)


def _as_transposed_conv(step: DepthToSpace, parts: Replacement) -> None:
    inputs = parts.input_shapes[0][0]
    picks = np.eye(inputs, dtype=np.float32)
    weight = (
        picks.reshape(inputs, -1, 2, 2) if step.interleaved else picks.reshape(inputs, 2, 2, -1).transpose(0, 3, 1, 2)
    )
    parts.add(TransposedConv("conv", step.inputs, weight, np.zeros(inputs // 4, np.float32), 2, Padding(), 1))


def _spread_and_convolve(step: TransposedConv, parts: Replacement) -> None:
    (inputs, _, rows, columns), (top, left, bottom, right), groups = step.weight.shape, step.cropped, step.groups
    # The spread map already ends in a row and a column of zeros.
    padding = Padding(rows - 1 - top, columns - 1 - left, rows - 2 - bottom, columns - 2 - right)
    if step.stride != 2 or min(padding) < 0:
        raise UnsupportedModel(
            f"a transposed {rows}x{columns} convolution with stride {step.stride} and padding {tuple(step.cropped)}; "
            "it must have stride 2 and at least double the map, as 2x2 with no padding does"
        )
    flipped = step.weight.reshape(groups, inputs // groups, -1, rows, columns).swapaxes(1, 2)[..., ::-1, ::-1]
    weight = flipped.reshape(-1, inputs // groups, rows, columns).copy()
    spread = parts.add(Spread("spread", (step.inputs[0],)))
    parts.add(Conv("conv", (spread,), weight, step.bias, 1, padding, groups, Activation()))
