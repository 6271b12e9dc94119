"""Chooses the node that multiplies two maps, by their shapes."""

import math

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Multiply, Shuffle
from yolith.ir.graph import Gate, Product


def lower_products(draft: Draft) -> Draft:
    return expand(draft, Multiply, _multiply)


def _multiply(step: Multiply, parts: Replacement) -> None:
    operands = zip(step.inputs, parts.input_shapes, strict=True)
    (source, shape), (factors, (channels, *size)) = sorted(operands, key=lambda each: -math.prod(each[1]))
    if channels not in (1, shape[0]) or tuple(size) not in ((1, 1), shape[1:]):
        raise UnsupportedModel("a map can be multiplied only by one of the same shape, or of one pixel or one channel")
    if channels != shape[0]:
        factors = parts.add(Shuffle("repeated", (factors,), (0,) * shape[0]))
    parts.add(Gate("gate", (source, factors)) if size == [1, 1] else Product("product", (source, factors)))
