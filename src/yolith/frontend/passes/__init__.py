"""Turns the draft that an importer wrote into the float graph. Every format goes through the same passes."""

from collections.abc import Callable

from yolith.frontend.passes.activations import fuse_activations
from yolith.frontend.passes.affine import fold_affine
from yolith.frontend.passes.averages import convolve_averages
from yolith.frontend.passes.channels import split_channels
from yolith.frontend.passes.check import check
from yolith.frontend.passes.concats import distribute_concats
from yolith.frontend.passes.dilation import fill_dilations, split_large_kernels
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.normalisation import fold_normalisation, take_own_rescaling
from yolith.frontend.passes.obstacles import refuse_if_unsupported
from yolith.frontend.passes.padding import fold_padding
from yolith.frontend.passes.parallel import merge_parallel
from yolith.frontend.passes.prelu import lower_prelus
from yolith.frontend.passes.products import lower_products
from yolith.frontend.passes.resizing import lower_resizes
from yolith.frontend.passes.shuffles import fold_shuffles
from yolith.frontend.passes.space_to_depth import fold_space_to_depth
from yolith.frontend.passes.steps import Step, Unsupported
from yolith.frontend.passes.transposed import spread_transposed_convs
from yolith.ir.graph import Graph

# Each pass removes one kind of step. Those that write new layers come first, so that the others can fold steps into
# them. A step may have to wait for the one before it, so the list is run until no step is left.
PASSES: tuple[Callable[[Draft], Draft], ...] = (
    fill_dilations,
    spread_transposed_convs,
    lower_resizes,
    convolve_averages,
    lower_products,
    lower_prelus,
    fold_padding,
    fold_shuffles,
    fold_space_to_depth,
    fold_affine,
    merge_parallel,
    fuse_activations,
    split_channels,
)


def finish(draft: Draft) -> Graph:
    check(draft)
    draft, rescale = take_own_rescaling(draft)
    draft = _without_steps(split_large_kernels(_without_steps(draft)))  # a kernel is split once it has its padding
    refuse_if_unsupported(draft)
    draft = fold_normalisation(distribute_concats(draft), rescale)
    check(draft, after="distribute_concats or fold_normalisation")
    nodes = tuple(node for node in draft.nodes if not isinstance(node, Step | Unsupported))
    return Graph(draft.channels, nodes, draft.head, draft.class_names, draft.size, draft.framing, draft.feed)


def unsupported_in(draft: Draft) -> list[str]:
    """The reasons for which `finish` would refuse some of the draft's nodes."""
    return [node.message for node in _without_steps(draft).nodes if isinstance(node, Unsupported)]


def _without_steps(draft: Draft) -> Draft:
    while steps := _steps(draft):
        for each in PASSES:
            draft = each(draft)
            check(draft, after=each.__name__)
        assert _steps(draft) != steps, f"no pass removes {steps[0]}"
    return draft


def _steps(draft: Draft) -> list[str]:
    return [f"{node.name} ({type(node).__name__})" for node in draft.nodes if isinstance(node, Step)]
