"""Makes cases: from the directed recipes, and at random."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tb.golden.case import Case
from tb.golden.graphs import GraphBuilder, expected_maps, random_graph
from tb.golden.recipes import ON_CHIP, PRODUCTS, RECIPES, Recipe, one_column, one_row
from yolith.compiler import lower
from yolith.compiler.style import Style
from yolith.hardware import isa
from yolith.hardware.targets import Target
from yolith.ir.qgraph import QGraph

WRAPPING = Style(block_share=0.02, whole_share=0, reload_price=0, rent=0)
"""Puts all that it can in the smallest rings, which for a small graph is seldom the fastest way."""

SHORT_SHAPES = (one_column, 2), (one_column, 3), (one_row, 3)
"""For last bands of one pixel, and tiles that start in mid-word."""


def make_case(
    name: str,
    graph: QGraph,
    pictures: Sequence[NDArray[np.uint8]],
    target: Target,
    engines: tuple[int, ...] | None = None,
    chain: bool = True,
    style: Style | None = None,
) -> Case:
    expected = [expected_maps(graph, pixels) for pixels in pictures]
    return Case(name, graph, lower(graph, target, engines, chain, style=style), list(pictures), expected)


def widths(target: Target) -> list[int]:
    """The activations' bits that a target can run."""
    return sorted({8, target.activation_bits})


def takes_weight_maps(target: Target) -> bool:
    return all(engine.takes_weight_maps for engine in target.engines)


def recipes_for(target: Target) -> list[Recipe]:
    return [recipe for recipe in RECIPES if recipe not in PRODUCTS or takes_weight_maps(target)]


def directed(
    recipe: Recipe,
    target: Target,
    seed: int,
    engines: tuple[int, ...] | None = None,
    bits: int | None = None,
    chain: bool | None = None,
) -> Case:
    """By default at the target's greatest width, and with maps on chip only if the recipe is about that."""
    chain = recipe in ON_CHIP if chain is None else chain
    bits = bits or target.activation_bits
    builder = recipe(partial(GraphBuilder, seed, bits=bits, weight_bits=min(bits, target.weight_bits)))
    name = f"{recipe.__name__} ({bits} bits, engines {engines or 'all'}{', chained' * chain})"
    return make_case(
        name, builder.graph(), [builder.pixels(), builder.pixels()], target, engines, chain, WRAPPING if chain else None
    )


def random_case(target: Target, seed: int, layers: int, side: int) -> Case:
    """Consecutive seeds take turns at the widths, the local RAM, and sharing the work or keeping it to one engine."""
    bits = widths(target)[::-1][seed % len(widths(target))]
    weight_bits, products = min(bits, target.weight_bits), takes_weight_maps(target) and seed % 5 < 2
    graph, pixels = random_graph(seed, layers, side, bits=bits, weight_bits=weight_bits, products=products)
    engines = [None, *((index,) for index in range(len(target.engines))), None][seed % (len(target.engines) + 2)]
    return make_case(
        f"random graph {seed}", graph, [pixels], target, engines, seed % 3 > 0, WRAPPING if seed % 3 == 1 else None
    )


def short_bands(target: Target, seed: int, shapes: Sequence[tuple[Recipe, int]] = SHORT_SHAPES) -> list[Case]:
    """Each recipe is compiled as if a band held only so many pixels."""
    made = []
    for (recipe, pixels), engine in product(shapes, range(len(target.engines))):
        case = directed(recipe, replace(target, band_pixels=pixels), seed, (engine,))
        made.append(replace(case, program=replace(case.program, fingerprint=target.fingerprint)))
    return made


def only_end(case: Case) -> Case:
    """A program that ends at once."""
    program = replace(case.program, instructions=isa.encode({"opcode": isa.Opcode.END})[None], steps=(), outputs=())
    return replace(case, name="only an end", program=program, graph=replace(case.graph, layers=()))
