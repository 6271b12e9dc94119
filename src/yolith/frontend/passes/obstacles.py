"""Puts everything that keeps a model from running into one message."""

from collections.abc import Iterable, Iterator, Sequence

from yolith.errors import UnsupportedModel
from yolith.frontend.normalisation import RANGE_FLAGS
from yolith.frontend.passes.draft import Draft, DraftNode
from yolith.frontend.passes.steps import Unsupported
from yolith.hardware.limits import MAX_KERNEL
from yolith.ir.feed import Feed
from yolith.ir.graph import Conv, Graph, MaxPool

_ADVICE = (
    "Replace such layers with supported ones, which docs/models.md lists, and train the model again; or cut the model "
    "before them, and compile that part with --head none"
)


def refusal(layers: Iterable[str], advice: str = _ADVICE, others: Sequence[str] = ()) -> UnsupportedModel:
    """Each of `layers` has the form "where: why". Those with the same reason share a line of the message."""
    places: dict[str, list[str]] = {}
    for message in dict.fromkeys(layers):
        where, _, why = message.partition(": ")
        places.setdefault(why, []).append(where)
    lines = [f"{first}{f' and {len(more)} more' if more else ''}: {why}" for why, (first, *more) in places.items()]
    if len(lines) == 1 and not others:
        return UnsupportedModel(f"{lines[0]}. {advice}")
    listed = "".join(f"\n  - {line}" for line in (*lines, *others))
    return UnsupportedModel(f"{len(lines) + len(others)} things keep it from running:{listed}\n{advice}")


def refuse_if_unsupported(draft: Draft) -> None:
    """Raises if any part of the draft cannot run. The message then also has what later stages would have refused."""
    layers = [node.message for node in draft.nodes if isinstance(node, Unsupported)]
    if layers:
        others = [draft.head_refusal] if draft.head_refusal else _unknown_range(draft.feed)
        raise refusal([*layers, *beyond_the_engines(draft.nodes)], others=others)
    if draft.head_refusal:
        raise UnsupportedModel(draft.head_refusal)


def refuse_if_beyond_the_engines(graph: Graph) -> None:
    """The compiler would refuse these layers too, but only the first of them."""
    if layers := list(beyond_the_engines(graph.nodes)):
        raise refusal(layers, others=_unknown_range(graph.feed))


def _unknown_range(feed: Feed | None) -> list[str]:
    unknown = feed and feed.range_basis == "unknown"
    return [f"the file does not show how its input is scaled. Say so with {RANGE_FLAGS}"] if unknown else []


def beyond_the_engines(nodes: Iterable[DraftNode]) -> Iterator[str]:
    """The layers that the float graph can hold, but that no core can run."""
    for node in nodes:
        if isinstance(node, Conv | MaxPool):
            rows, columns = node.weight.shape[2:] if isinstance(node, Conv) else (node.kernel, node.kernel)
            if node.stride > 2:
                yield f"{node.name}: stride {node.stride}; the engines support 1 and 2"
            if max(rows, columns) > MAX_KERNEL:
                yield f"{node.name}: kernel {rows}x{columns}; the engines support {MAX_KERNEL}x{MAX_KERNEL}"
