"""Folds a change in the order of channels, as in ShuffleNet, into the weights of the convolutions that read it.

No value needs to move. The pass notes which channel of which stored map each channel of a shuffled map is, through any
slices and concatenations that follow. A convolution then reads those stored maps, with its weights rearranged to
match. Only a reader that has no such weights, such as a depthwise convolution or a pool, costs a layer that copies.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from yolith.frontend.passes.check import channel_counts
from yolith.frontend.passes.draft import Draft, DraftNode, reader_counts, without_unread
from yolith.frontend.passes.steps import Channels, Shuffle
from yolith.ir.graph import IMAGE, Activation, Add, Concat, Conv, Padding, ungrouped

type Origins = list[tuple[str, int] | None]  # for each channel, a map and a channel of it; None for one of zeros


def fold_shuffles(draft: Draft) -> Draft:
    return _Folder(draft).run()


class _Folder:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._by_name = draft, {node.name: node for node in draft.nodes}
        self._channels, self._readers = channel_counts(draft), reader_counts(draft)
        self._origins: dict[str, Origins] = {}  # of every concatenation and every shuffled map
        self._shuffled: set[str] = set()

    def run(self) -> Draft:
        nodes: list[DraftNode] = []
        for node in self._draft.nodes:
            self._note(node)
            nodes += self._rewritten(node)
        return without_unread(self._draft, tuple(nodes))

    def _origins_of(self, name: str) -> Origins:
        return self._origins.get(name) or [(name, channel) for channel in range(self._channels[name])]

    def _note(self, node: DraftNode) -> None:
        reads_shuffled = not self._shuffled.isdisjoint(node.inputs)
        if isinstance(node, Shuffle) or (isinstance(node, Channels) and (reads_shuffled or IMAGE in node.inputs)):
            source, order = self._origins_of(node.inputs[0]), node.order if isinstance(node, Shuffle) else node.kept
            self._origins[node.name] = [None if channel is None else source[channel] for channel in order]
            self._shuffled.add(node.name)
        elif isinstance(node, Concat):
            self._origins[node.name] = [origin for name in node.inputs for origin in self._origins_of(name)]
            if reads_shuffled:
                self._shuffled.add(node.name)

    def _rewritten(self, node: DraftNode) -> list[DraftNode]:
        if node.name in self._shuffled:  # It is dropped at the end, unless something still reads it.
            return self._written_out(node)
        if isinstance(node, Conv) and node.inputs[0] in self._shuffled and not 1 < node.groups == len(node.weight):
            return self._reading(ungrouped(node), self._origins[node.inputs[0]])
        if isinstance(node, Add):
            for name, other in (node.inputs, node.inputs[::-1]):
                if other in self._shuffled and (conv := self._plain_1x1(name)):
                    # The convolution takes over the sum. BlazeFace's shortcuts, padded with channels, need this.
                    weight = np.hstack([conv.weight, _identity(len(conv.weight))])
                    origins = self._origins_of(conv.inputs[0]) + self._origins[other]
                    return self._reading(replace(conv, name=node.name, weight=weight), origins)
        return [node]

    def _plain_1x1(self, name: str) -> Conv | None:
        conv = self._by_name.get(name)
        if not isinstance(conv, Conv) or self._readers[name] > 1 or conv.activation != Activation():
            return None
        return (
            conv if (conv.weight.shape[2:], conv.stride, conv.groups, any(conv.padding)) == ((1, 1), 1, 1, 0) else None
        )

    def _written_out(self, node: DraftNode) -> list[DraftNode]:
        origins, source = self._origins[node.name], node.inputs[0]
        kept = [origin[1] for origin in origins if origin and origin[0] == source]
        if len(kept) == len(origins) and source != IMAGE and self._readers[source] == 1:
            return [Channels(node.name, (source,), kept)]  # The layer that makes the map may be able to reorder it.
        bias = np.zeros(len(origins), np.float32)
        return self._reading(
            Conv(node.name, (source,), _identity(len(bias)), bias, 1, Padding(), 1, Activation()), origins
        )

    def _reading(self, conv: Conv, origins: Origins) -> list[DraftNode]:
        """The convolution of these channels, as one that reads the whole maps that they come from."""
        maps = list(dict.fromkeys(origin[0] for origin in origins if origin))
        *starts, total = np.cumsum([0, *(self._channels[name] for name in maps)])
        weight = np.zeros((len(conv.weight), total, *conv.weight.shape[2:]), np.float32)
        for index, origin in enumerate(origins):
            if origin:
                weight[:, starts[maps.index(origin[0])] + origin[1]] += conv.weight[:, index]
        if len(maps) == 1:
            return [replace(conv, inputs=(maps[0],), weight=weight)]
        name = f"{conv.name}.sources"
        while name in self._channels:
            name += "_"
        return [Concat(name, tuple(maps)), replace(conv, inputs=(name,), weight=weight)]


def _identity(channels: int) -> NDArray[np.float32]:
    return np.eye(channels, dtype=np.float32)[..., None, None]
