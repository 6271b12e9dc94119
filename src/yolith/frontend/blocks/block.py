"""One module on the walk through a checkpoint, and the list of the kinds that can be translated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from yolith.errors import UnsupportedModel
from yolith.frontend.checkpoint import StandIn, children, kind
from yolith.frontend.passes.draft import DraftNode
from yolith.frontend.passes.steps import Channels
from yolith.ir.graph import Add, Concat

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
    """Appends a module's nodes, and returns the name of its output."""
    if kind(module) not in _EMITTERS:
        raise UnsupportedModel(
            f"{name}: {kind(module)} is not supported in a .pt file; these are: {', '.join(sorted(_EMITTERS))}. "
            f"If it holds only what those do, {TRY_ONNX}"
        )
    return _EMITTERS[kind(module)](Block(nodes, name, module), *inputs)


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

    def channels(self, name: str, source: str, first: int, count: int) -> str:
        return self.append(Channels(self.inside(name), (source,), range(first, first + count)))
