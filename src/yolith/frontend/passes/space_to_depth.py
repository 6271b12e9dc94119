"""Folds space-to-depth, as in YOLOv5's Focus layer, into the convolutions that read it."""

from dataclasses import replace

import numpy as np

from yolith.frontend.passes.absorb import copying_conv
from yolith.frontend.passes.check import channel_counts
from yolith.frontend.passes.draft import Draft, DraftNode, without_unread
from yolith.frontend.passes.steps import SpaceToDepth
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.graph import Conv, Padding, ungrouped


def fold_space_to_depth(draft: Draft) -> Draft:
    """For any other reader, a convolution that copies writes the map out."""
    channels = channel_counts(draft)
    steps = {node.name: node for node in draft.nodes if isinstance(node, SpaceToDepth)}
    nodes: list[DraftNode] = []
    for node in draft.nodes:
        if isinstance(node, SpaceToDepth):
            node = _reading_the_source(ungrouped(copying_conv(node, channels[node.name])), node)
        elif isinstance(node, Conv) and node.inputs[0] in steps and _can_double(node):
            node = _reading_the_source(node, steps[node.inputs[0]])
        nodes.append(node)
    return without_unread(draft, tuple(nodes))


def _can_double(conv: Conv) -> bool:
    return conv.groups == conv.stride == 1 and 2 * max(conv.weight.shape[2:]) <= MAX_KERNEL


def _reading_the_source(conv: Conv, step: SpaceToDepth) -> Conv:
    """The same convolution on the full-size map has twice the kernel, stride and padding."""
    out, inputs, rows, columns = conv.weight.shape
    weight = np.zeros((out, inputs // len(step.offsets), 2 * rows, 2 * columns), np.float32)
    for (row, column), part in zip(step.offsets, np.split(conv.weight, len(step.offsets), axis=1), strict=True):
        weight[:, :, row::2, column::2] += part
    padding = Padding(*(2 * side for side in conv.padding))
    return replace(conv, inputs=(step.inputs[0],), weight=weight, stride=2, padding=padding)
