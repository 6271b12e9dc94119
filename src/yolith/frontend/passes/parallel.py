"""Merges the sum of two linear convolutions of one map, as in RepVGG's blocks, into one convolution."""

from dataclasses import replace

import numpy as np

from yolith.frontend.passes.draft import Draft, DraftNode, reader_counts, without_unread
from yolith.ir.graph import Activation, Add, Conv


def merge_parallel(draft: Draft) -> Draft:
    readers = reader_counts(draft)
    nodes: dict[str, DraftNode] = {}
    for node in draft.nodes:
        convs = [conv for name in node.inputs if isinstance(conv := nodes.get(name), Conv) and readers[name] == 1]
        merged = (
            isinstance(node, Add) and len(convs) == 2 and _merged(*sorted(convs, key=lambda conv: conv.weight.size))
        )
        nodes[node.name] = replace(merged, name=node.name) if merged else node
    return without_unread(draft, tuple(nodes.values()))


def _merged(small: Conv, large: Conv) -> Conv | None:
    top, left, bottom, right = margins = np.subtract(large.padding, small.padding)
    alike = (small.inputs, small.stride, small.groups) == (large.inputs, large.stride, large.groups)
    if not alike or {small.activation, large.activation} != {Activation()} or margins.min() < 0:
        return None
    weight = np.pad(small.weight, ((0, 0), (0, 0), (top, bottom), (left, right)))
    fits = weight.shape == large.weight.shape
    return replace(large, weight=large.weight + weight, bias=large.bias + small.bias) if fits else None
