"""Turns resizing into depthwise layers and the core's one kind of upsampling, which repeats each pixel 2x2 times.

Formats have many conventions for where an output pixel lies in the source. This pass works out those positions, and
accepts any convention under which they are positions that it can produce exactly.
"""

import numpy as np
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.padding import crop
from yolith.frontend.passes.steps import Resize
from yolith.ir.graph import Add, Padding, Upsample

type Numbers = NDArray[np.float64]

_FACTORS = {"nearest": (2, 4, 8, 16, 32), "linear": (2, 4, 8)}  # a bilinear kernel is as wide as its factor


def lower_resizes(draft: Draft) -> Draft:
    return expand(draft, Resize, _resize)


def _resize(step: Resize, parts: Replacement) -> None:
    (source,), size = step.inputs, parts.input_shapes[0][1:]
    output = step.output_size(size)
    if size == (1, 1) != output:
        _repeat_one_pixel(parts, source, output)
        return
    wanted = [_positions(step, *each) for each in zip(size, output, step.scales, strict=True)]

    def matches(factor: float, shift: float) -> bool:
        """Whether output pixel i lies at i / factor + shift along both axes."""
        given = (np.arange(len(each)) / factor + shift for each in wanted)
        if step.mode == "nearest":
            given = (np.floor(each) for each in given)
        return all(np.allclose(a, b.clip(0, side - 1)) for a, b, side in zip(wanted, given, size, strict=True))

    for factor in _FACTORS.get(step.mode, ()):
        excess = Padding(0, 0, factor * size[0] - output[0], factor * size[1] - output[1])
        centred = step.mode == "linear" and matches(factor, 0.5 / factor - 0.5)
        if min(excess) >= 0 and max(excess) < factor and (centred or matches(factor, 0)):
            for index in range(factor.bit_length() - 1):
                source = parts.add(Upsample(str(index + 1), (source,)))
            if step.mode == "linear":
                source = _interpolate(parts, source, factor, centred)
            if any(excess):
                crop(parts, source, excess)
            return
    for shift in (0, 1, 0.5) if step.mode in _FACTORS and output == (size[0] // 2, size[1] // 2) else ():
        if matches(1 / 2, shift):
            parts.filter("halved", source, np.outer([1 - shift, shift], [1 - shift, shift]), stride=2)
            return
    raise UnsupportedModel(_why_not(step))


def _why_not(step: Resize) -> str:
    if step.mode not in _FACTORS:
        return f"{step.mode} resizing is not supported; nearest and bilinear are"
    if step.mode == "linear" and step.coordinates == "align_corners":
        return (
            "bilinear resizing with align_corners gives each pixel weights of its own, which the core cannot do, "
            "unless it takes n pixels to 2n - 1, 4n - 3 or 8n - 7"
        )
    if step.scales[0] == step.scales[1] and step.scales[0] in _FACTORS[step.mode]:
        return f"{step.coordinates} coordinates with {step.rounding} shift the map; use asymmetric with floor"
    factors = ", ".join(map(str, _FACTORS[step.mode]))
    return f"{step.mode} resizing by {step.scales[0]:g}x{step.scales[1]:g}; the factor must be 1/2 or one of {factors}"


def _positions(step: Resize, inputs: int, outputs: int, scale: float) -> Numbers:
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


def _interpolate(parts: Replacement, source: str, factor: int, centred: bool) -> str:
    """Turns a map of repeated pixels into a bilinear one, by averaging `factor` neighbours along each axis in turn.

    At the border, that average must see the last pixel repeated, but the core pads only with zeros. So it is computed
    as the pixel plus a weighted sum of the differences between neighbours, which beyond the border are indeed zero.
    """
    before = factor // 2 if centred else 1
    shares = np.array([0.5, *[1] * (factor - 1), 0.5] if centred else [0, *[1] * factor]) / factor
    weights = (np.arange(factor) >= before) - shares.cumsum()[:-1]
    for axis, shape, padding in (
        ("rows", (-1, 1), Padding(before, 0, factor - before, 0)),
        ("columns", (1, -1), Padding(0, before, 0, factor - before)),
    ):
        differences = parts.filter(f"{axis}.differences", source, np.reshape([-1, 1], shape))
        correction = parts.filter(f"{axis}.correction", differences, weights.reshape(shape), padding=padding)
        source = parts.add(Add(axis, (source, correction)))
    return source


def _repeat_one_pixel(parts: Replacement, source: str, size: tuple[int, int]) -> str:
    """Every kind of resizing just repeats a map of one pixel, as in DeepLab's pooled branch."""
    rows, columns = size
    if size == (1, 1):
        return source
    half = _repeat_one_pixel(parts, source, (-(-rows // 2), -(-columns // 2)))
    doubled, excess = parts.add(Upsample(f"{rows}x{columns}", (half,))), Padding(0, 0, rows % 2, columns % 2)
    return crop(parts, doubled, excess) if any(excess) else doubled
