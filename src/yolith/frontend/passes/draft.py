"""What an importer produces: a float graph that may also hold steps, which the passes turn into its layers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from yolith.frontend.passes.steps import Step, Unsupported
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing
from yolith.ir.graph import Head, Node

type DraftNode = Node | Step | Unsupported


@dataclass(frozen=True)
class Draft:
    """A model as its file describes it. The first fields are those of `Graph`."""

    channels: int
    nodes: tuple[DraftNode, ...]
    head: Head
    class_names: tuple[str, ...]
    size: tuple[int, int] | None
    framing: Framing = field(default_factory=Framing)
    feed: Feed = field(default_factory=Feed)
    # Why the head was not recognised, if it was not. It is reported together with any `Unsupported` nodes.
    head_refusal: str = ""


def with_inputs_renamed[T: DraftNode](node: T, names: Mapping[str, str]) -> T:
    return replace(node, inputs=tuple(names.get(name, name) for name in node.inputs))  # type: ignore[arg-type]


def reader_counts(draft: Draft) -> Counter[str]:
    """How often each map is read, by nodes and by the head."""
    return Counter([*draft.head.outputs, *(name for node in draft.nodes for name in node.inputs)])


def without_unread(draft: Draft, nodes: tuple[DraftNode, ...]) -> Draft:
    """The draft with these nodes in place of its own, less those that have lost their last reader."""
    never_read, needed = {node.name for node in draft.nodes} - reader_counts(draft).keys(), set(draft.head.outputs)
    kept: list[DraftNode] = []
    for node in reversed(nodes):
        if node.name in needed or node.name in never_read:
            needed.update(node.inputs)
            kept.append(node)
    return replace(draft, nodes=tuple(reversed(kept)))
