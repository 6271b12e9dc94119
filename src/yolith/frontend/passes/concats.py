"""Applies a depthwise convolution or a sum to each part of a concatenation separately.

The core reads a concatenation for nothing in an ordinary convolution, but these two would need it copied into one map.
"""

from dataclasses import replace
from itertools import accumulate, pairwise

from yolith.frontend.passes.check import channel_counts
from yolith.frontend.passes.draft import Draft, DraftNode, without_unread
from yolith.ir.graph import Add, Concat, Conv, Node


def distribute_concats(draft: Draft) -> Draft:
    channels = channel_counts(draft)
    nodes: dict[str, DraftNode] = {}
    for node in draft.nodes:
        joins = [source for name in node.inputs if isinstance(source := nodes.get(name), Concat)]
        splits = {tuple(channels[name] for name in join.inputs) for join in joins}
        pieces: list[Node] = []
        if len(joins) == len(node.inputs) and len(splits) == 1 and node.name not in draft.head.outputs:
            (widths,) = splits
            pieces = _pieces(node, joins, widths)
        if not pieces or any(piece.name in channels for piece in pieces):
            nodes[node.name] = node
            continue
        nodes |= {piece.name: piece for piece in pieces}
        channels |= {piece.name: width for piece, width in zip(pieces, widths, strict=True)}
        nodes[node.name] = Concat(node.name, tuple(piece.name for piece in pieces))
    return without_unread(draft, tuple(nodes.values()))


def _pieces(node: DraftNode, joins: list[Concat], widths: tuple[int, ...]) -> list[Node]:
    names = [f"{node.name}.{index}" for index in range(len(widths))]
    if isinstance(node, Add):
        return [
            Add(name, (first, second)) for name, first, second in zip(names, *(j.inputs for j in joins), strict=True)
        ]
    if not isinstance(node, Conv) or not node.groups == len(node.weight) == sum(widths):
        return []
    spans = (slice(*ends) for ends in pairwise(accumulate(widths, initial=0)))
    return [
        replace(node, name=name, inputs=(source,), weight=node.weight[span], bias=node.bias[span], groups=width)
        for name, source, span, width in zip(names, joins[0].inputs, spans, widths, strict=True)
    ]
