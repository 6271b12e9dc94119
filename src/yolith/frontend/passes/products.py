"""Chooses the node that multiplies two maps, by their shapes."""

from yolith.errors import UnsupportedModel
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.expand import Replacement, expand
from yolith.frontend.passes.steps import Multiply
from yolith.ir.graph import Gate


def lower_products(draft: Draft) -> Draft:
    return expand(draft, Multiply, _multiply)


def _multiply(step: Multiply, parts: Replacement) -> None:
    operands = zip(step.inputs, parts.input_shapes, strict=True)
    (source, shape), (factors, factors_shape) = sorted(operands, key=lambda each: each[1][1:] == (1, 1))
    if factors_shape != (shape[0], 1, 1):
        raise UnsupportedModel("a map can be multiplied only by one number for each of its channels")
    parts.add(Gate("gate", (source, factors)))
