"""The loop that is shared by the passes which fold a step into the convolution before it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from yolith.frontend.passes.check import channel_counts
from yolith.frontend.passes.draft import Draft, DraftNode, reader_counts, with_inputs_renamed
from yolith.frontend.passes.steps import Step
from yolith.ir.graph import Activation, Conv, Padding


def absorb[T: Step](draft: Draft, kind: type[T], fold: Callable[[Conv, T], Conv | None]) -> Draft:
    """`fold` returns the convolution that does the work of both, or None if there is no such convolution.

    The convolution keeps its name and place if the step is its only reader. Otherwise it stays as it is, and the step
    becomes a second convolution beside it. A step that cannot be folded gets a 1x1 convolution of its own, so `fold`
    must always succeed for a convolution that only copies. A step that reads another step is left for a later round.
    """
    channels, readers = channel_counts(draft), reader_counts(draft)
    nodes: dict[str, DraftNode] = {}
    renamed: dict[str, str] = {}
    for original in draft.nodes:
        node = with_inputs_renamed(original, renamed)
        source = nodes.get(node.inputs[0])
        if not isinstance(node, kind) or isinstance(source, Step):
            nodes[node.name] = node
        elif not isinstance(source, Conv) or (both := fold(source, node)) is None:
            alone = fold(copying_conv(node, channels[original.inputs[0]]), node)
            assert alone
            nodes[node.name] = alone
        elif readers[source.name] == 1:
            nodes[source.name], renamed[node.name], readers[source.name] = both, source.name, readers[node.name]
        else:
            nodes[node.name] = replace(both, name=node.name)
    head = draft.head.renamed(renamed)
    read = {*head.outputs, *(name for node in nodes.values() for name in node.inputs)}
    kept = tuple(node for node in nodes.values() if node.name in read or not readers[node.name])
    return replace(draft, nodes=kept, head=head)


def copying_conv(step: Step, channels: int) -> Conv:
    """A convolution in the step's place that leaves its input unchanged."""
    weight, bias = np.ones((channels, 1, 1, 1), np.float32), np.zeros(channels, np.float32)
    return Conv(step.name, (step.inputs[0],), weight, bias, 1, Padding(), channels, Activation())
