"""From what an importer wrote down to the float graph. Every format goes through the same passes."""

from collections.abc import Callable

from yolith.frontend.passes.activations import fuse_activations
from yolith.frontend.passes.affine import fold_affine
from yolith.frontend.passes.averages import convolve_averages
from yolith.frontend.passes.channels import split_channels
from yolith.frontend.passes.check import check
from yolith.frontend.passes.concats import distribute_concats
from yolith.frontend.passes.draft import Draft, Step
from yolith.frontend.passes.normalisation import fold_normalisation
from yolith.frontend.passes.padding import fold_padding
from yolith.frontend.passes.parallel import merge_parallel
from yolith.ir.graph import Graph

# Each removes one kind of step. A step that reads a step of another kind waits, so the list is run until none is left.
PASSES: tuple[Callable[[Draft], Draft], ...] = (
    convolve_averages,
    fold_padding,
    fold_affine,
    merge_parallel,
    fuse_activations,
    split_channels,
)


def finish(draft: Draft) -> Graph:
    check(draft)
    while steps := _steps(draft):
        for each in PASSES:
            draft = each(draft)
            check(draft, after=each.__name__)
        assert _steps(draft) != steps, f"no pass removes {steps[0]}"
    for each in distribute_concats, fold_normalisation:
        draft = each(draft)
        check(draft, after=each.__name__)
    nodes = tuple(node for node in draft.nodes if not isinstance(node, Step))
    return Graph(draft.channels, nodes, draft.head, draft.class_names, draft.size, draft.framing, draft.feed)


def _steps(draft: Draft) -> list[str]:
    return [node.name for node in draft.nodes if isinstance(node, Step)]
