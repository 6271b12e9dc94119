"""Turns resizing into the core's one kind of it, which repeats each pixel twice along both axes.

Formats have many conventions for where an output pixel lies in the source. This pass works out those positions, and
accepts any convention under which they are the ones that it can produce.
"""

import numpy as np
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Resize
from yolith.ir.graph import Upsample

_FACTORS = (2, 4, 8)


def lower_resizes(draft: Draft) -> Draft:
    return expand(draft, Resize, _resize)


def _resize(step: Resize, parts: Replacement) -> None:
    size = parts.input_shapes[0][1:]
    positions = [_positions(step, *each) for each in zip(size, step.output_size(size), step.scales, strict=True)]
    factor = round(step.scales[0])
    if step.mode != "nearest" or step.scales not in [(each, each) for each in _FACTORS]:
        raise UnsupportedModel(f"{step.mode} resizing by {step.scales[0]:g}x{step.scales[1]:g} is not supported")
    if not all(np.array_equal(each, np.arange(len(each)) // factor) for each in positions):
        raise UnsupportedModel(f"{step.coordinates} coordinates with {step.rounding} shift the map")
    source = step.inputs[0]
    for index in range(factor.bit_length() - 1):
        source = parts.add(Upsample(str(index + 1), (source,)))


def _positions(step: Resize, inputs: int, outputs: int, scale: float) -> NDArray[np.float64]:
    """Where along one axis of the source each output pixel is taken from."""
    index = np.arange(outputs)
    exact = {
        "asymmetric": index / scale,
        "half_pixel": (index + 0.5) / scale - 0.5,
        "tf_half_pixel_for_nn": (index + 0.5) / scale,
        "align_corners": index * (inputs - 1) / max(outputs - 1, 1),
    }[step.coordinates].round(9)
    if step.mode == "nearest":
        exact = {
            "floor": np.floor(exact),
            "ceil": np.ceil(exact),
            "round_prefer_floor": np.ceil(exact - 0.5),
            "round_prefer_ceil": np.floor(exact + 0.5),
        }[step.rounding]
    return np.asarray(exact.clip(0, inputs - 1))
