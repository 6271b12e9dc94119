"""One module on the walk through a checkpoint, and the list of the kinds that can be translated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.checkpoint import StandIn, children, kind
from yolith.frontend.passes import obstacles
from yolith.frontend.passes.check import channel_counts
from yolith.frontend.passes.draft import Draft, DraftNode
from yolith.frontend.passes.steps import Channels, Dilated, Shuffle, SpaceToDepth, Unsupported
from yolith.ir.graph import Add, Concat, Conv, Head

type Nodes = list[DraftNode]
type Emitter = Callable[..., str]  # takes a `Block` and the names of its inputs, and returns the name of its output

TRY_ONNX = "export the model to ONNX and compile that, since ONNX is read operator by operator"
_EMITTERS: dict[str, Emitter] = {}


def emits(*kinds: str) -> Callable[[Emitter], Emitter]:
    def register(emitter: Emitter) -> Emitter:
        _EMITTERS.update(dict.fromkeys(kinds, emitter))
        return emitter

    return register


def emit(nodes: Nodes, name: str, module: StandIn, *inputs: str) -> str:
    """Appends a module's nodes, and returns the name of its output. `refuse_unsupported` must be called at the end."""
    message = f"{name}: {kind(module)} is not supported in a .pt file"
    if kind(module) in _EMITTERS:
        try:
            return _EMITTERS[kind(module)](Block(nodes, name, module), *inputs)
        except UnsupportedModel as reason:
            message = str(reason)
    nodes.append(Unsupported(name, inputs, message, (0, 0, 0)))
    return name


def refuse_unsupported(nodes: Nodes, *others: str) -> None:
    """An unknown module has an unknown shape, so the passes cannot run on a draft that holds one."""
    if modules := [node.message for node in nodes if isinstance(node, Unsupported)]:
        advice = (
            f"docs/models.md lists the modules that are supported. If the others are made of such layers, {TRY_ONNX}"
        )
        raise obstacles.refusal([*modules, *obstacles.beyond_the_engines(nodes)], advice, others)


def picture_channels(nodes: Nodes) -> int:
    """A checkpoint does not record how many channels its input has, so they are taken from the first convolution."""
    stem = next(node.conv if isinstance(node, Dilated) else node for node in nodes if isinstance(node, Conv | Dilated))
    return int(stem.weight.shape[1] * stem.groups // (4 if isinstance(nodes[0], SpaceToDepth) else 1))


@dataclass(frozen=True)
class Block:
    nodes: Nodes
    name: str
    module: Any

    def has(self, attribute: str) -> bool:
        return bool(getattr(self.module, attribute, None))

    def inside(self, part: str) -> str:
        return f"{self.name}.{part}".lstrip(".")

    def part(self, child: str) -> "Block":
        return Block(self.nodes, self.inside(child), getattr(self.module, child))

    def parts(self) -> list["Block"]:
        return [self.part(child) for child in children(self.module)]

    def run(self, *inputs: str) -> str:
        return emit(self.nodes, self.name, self.module, *inputs)

    def through(self, source: str, *parts: str) -> str:
        """Runs the named children one after another."""
        for child in parts:
            source = self.part(child).run(source)
        return source

    def append(self, node: DraftNode) -> str:
        self.nodes.append(node)
        return node.name

    def sum(self, first: str, second: str, name: str = "") -> str:
        return self.append(Add(self.inside(name) if name else self.name, (first, second)))

    def joined(self, parts: list[str], name: str = "cat") -> str:
        return self.append(Concat(self.inside(name), tuple(parts)))

    def shuffled(self, source: str, channels: int, groups: int) -> str:
        """ShuffleNet's shuffle, which takes one channel from each group in turn."""
        order = np.arange(channels).reshape(groups, channels // groups).T.ravel()
        return self.append(Shuffle(self.inside("shuffle"), (source,), tuple(order.tolist())))

    def channel_count(self, source: str) -> int:
        """How many channels a map has, for a module that does not record it."""
        if any(isinstance(node, Unsupported) for node in self.nodes):
            return 0  # The model is refused anyway.
        return channel_counts(Draft(picture_channels(self.nodes), tuple(self.nodes), Head(), (), None))[source]

    def channels(self, name: str, source: str, first: int, count: int) -> str:
        return self.append(Channels(self.inside(name), (source,), range(first, first + count)))
