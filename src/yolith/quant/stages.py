"""Rewrites a float graph in the shape of the integer graph: convolutions and pools over lists of sources.

Concat and upsample become the way that a layer reads its input, and an Add becomes a residual. What cannot be expressed
so is written out by a convolution that copies.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.ir.graph import (
    IMAGE,
    Activation,
    Add,
    Attention,
    Concat,
    Conv,
    Gate,
    Graph,
    MaxPool,
    Node,
    Padding,
    Product,
    Reorg,
    Spread,
    Upsample,
    ungrouped,
)
from yolith.ir.qgraph import Source
from yolith.ir.shapes import Shape, shapes


@dataclass(frozen=True)
class Stage:
    """A layer of the integer graph, or a few, still in float. A convolution has one group, or one for each channel."""

    node: Conv | MaxPool | Reorg | Spread | Gate | Product | Attention  # reads `sources`, whatever its own `inputs` say
    sources: tuple[Source, ...]
    shape: Shape
    float_node: str
    residual: str | None = None
    rectified: bool = False  # a ReLU follows the residual; the output's saturation does that, with its zero at -128
    symmetric: bool = False  # attention reads it, and chooses its scales

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def reads(self) -> list[str]:
        return [source.map for source in self.sources] + ([self.residual] if self.residual else [])


def is_rectifier(stage: Stage) -> bool:
    """With 16-bit maps, all such layers have the same table."""
    return isinstance(stage.node, Conv) and stage.node.activation.kind in ("relu", "relu6") and not stage.residual


def is_affine(stage: Stage) -> bool:
    """Such a layer's table is the identity, so each of its channels may have a scale and zero point of its own."""
    return isinstance(stage.node, Conv) and stage.node.activation.kind == "linear" and not stage.residual


def to_stages(graph: Graph, size: tuple[int, int], bits: int = 8) -> list[Stage]:
    if bits != 8 and graph.needs_8_bits:
        name, what = graph.needs_8_bits
        raise UnsupportedModel(f"{name}: {what} needs 8-bit activations; leave out --act-bits, or give --act-bits 8")
    planner = _Planner(graph, size, bits)
    for node in graph.nodes:
        planner.add(node)
    for output in graph.head.outputs:
        planner.stored(output)
    return list(planner.stages.values())


class _Planner:
    def __init__(self, graph: Graph, size: tuple[int, int], bits: int) -> None:
        self.graph, self.bits = graph, bits
        self.shapes = shapes(graph, size)
        self.outputs = graph.head.outputs
        self.readers = Counter([*self.outputs, *(name for node in graph.nodes for name in node.inputs)])
        self.stages: dict[str, Stage] = {}
        self.views: dict[str, tuple[Source, ...]] = {IMAGE: (Source(IMAGE),)}  # how to read each float node's output

    def add(self, node: Node) -> None:
        first = node.inputs[0]
        match node:
            case Conv() if self._rectifies_sum(node):
                self._emit(replace(self.stages[self.stored(first)], float_node=node.name, rectified=True))
            case Conv() if node.groups > 1 and node.groups == len(node.weight) == self.shapes[first][0]:
                single = self.views[first] if len(self.views[first]) == 1 else (Source(self.stored(first)),)
                self._emit(Stage(node, single, self.shapes[node.name], node.name))
            case Conv():
                self._emit(Stage(ungrouped(node), self.views[first], self.shapes[node.name], node.name))
            case MaxPool() | Reorg() | Spread() | Gate() | Product():
                sources = tuple(Source(self.stored(name)) for name in node.inputs)
                self._emit(Stage(node, sources, self.shapes[node.name], node.name))
            case Attention():
                operands = tuple(Source(self._operand(node, index)) for index in range(3))
                self._emit(Stage(node, operands, self.shapes[node.name], node.name))
            case Add():
                self._add(node)
            case Concat():
                self.views[node.name] = tuple(source for name in node.inputs for source in self._view(name))
            case Upsample():
                view = self._view(first)
                if any(source.upsample for source in view):
                    view = (Source(self.stored(first)),)
                self.views[node.name] = tuple(Source(source.map, upsample=True) for source in view)

    def stored(self, name: str) -> str:
        """The layer that writes a float node's output as one plain map. An output's layer has the output's name."""
        view = self.views[name]
        if name != IMAGE and view == (Source(view[0].map),) and (name not in self.outputs or view[0].map == name):
            return view[0].map
        copy = f"{IMAGE}.copy" if name == IMAGE else name
        if copy not in self.stages:
            self.stages[copy] = Stage(self._copy(copy, name, view), view, self.shapes[name], name)
        return copy

    def _view(self, name: str) -> tuple[Source, ...]:
        """Sources that can be concatenated with others. The image cannot be, so it is copied first."""
        return (Source(self.stored(name)),) if name == IMAGE else self.views[name]

    def _emit(self, stage: Stage) -> None:
        self.stages[stage.name] = stage
        self.views[stage.float_node] = (Source(stage.name),)

    def _add(self, add: Add) -> None:
        fusable = [name for name in self.stages if name in add.inputs and self._takes_residual(name)]
        if fusable and add.name not in self.outputs:
            (other,) = set(add.inputs) - {fusable[-1]}
            residual = self.stored(other)
            # Taken out and put back, because the residual may be written after the convolution's old place.
            self._emit(replace(self.stages.pop(fusable[-1]), float_node=add.name, residual=residual))
        else:
            view, residual = self._view(add.inputs[0]), self.stored(add.inputs[1])
            self._emit(Stage(self._copy(add.name, add.name, view), view, self.shapes[add.name], add.name, residual))

    def _rectifies_sum(self, conv: Conv) -> bool:
        """Whether this is a ReLU that a sum's saturation can do. No reader may need another zero point."""
        stage = self.stages.get(self.views[conv.inputs[0]][0].map)
        copies = conv.weight.shape == (conv.groups, 1, 1, 1) and (conv.weight == 1).all() and not conv.bias.any()
        return bool(
            (self.bits, conv.activation.kind, conv.stride, any(conv.padding)) == (8, "relu", 1, False)
            and copies
            and stage
            and stage.residual
            and stage.float_node == conv.inputs[0]
            and self.readers[stage.float_node] == 1
            and conv.name not in self.outputs
            and all(isinstance(node, Conv | Add) for node in self._readers(conv.name))
        )

    def _operand(self, attention: Attention, index: int) -> str:
        """Names a linear layer whose scales attention may choose: the one that makes the map, or else a copy."""
        name = attention.inputs[index]
        stage, others = self.stages.get(name), [node for node in self._readers(name) if node is not attention]
        linear = stage and isinstance(stage.node, Conv) and stage.node.activation == Activation() and not stage.residual
        free = self.readers[name] == len(others) + 1 and all(isinstance(node, Conv) for node in others)
        if not (stage and linear and free and self.views[name] == (Source(name),)):
            copy, view = f"{attention.name} (input {index})", self._view(name)
            stage = Stage(self._copy(copy, name, view), view, self.shapes[name], name)
        self.stages[stage.name] = replace(stage, symmetric=True)
        return stage.name

    def _readers(self, name: str) -> list[Node]:
        return [node for node in self.graph.nodes if name in node.inputs]

    def _takes_residual(self, name: str) -> bool:
        stage = self.stages[name]
        return (
            isinstance(stage.node, Conv) and self.readers[name] == 1 and not stage.residual and IMAGE not in stage.reads
        )

    def _copy(self, name: str, float_node: str, view: tuple[Source, ...]) -> Conv:
        channels = self.shapes[float_node][0]
        weight, bias = np.ones((channels, 1, 1, 1), np.float32), np.zeros(channels, np.float32)
        copy = Conv(name, (float_node,), weight, bias, 1, Padding(), channels, Activation())
        return copy if len(view) == 1 else ungrouped(copy)
