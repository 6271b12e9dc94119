"""Rewrites a float graph in the shape of the integer graph: convolutions and pools over lists of sources.

Concat and upsample become the way that a layer reads its input, and an Add becomes a residual. What cannot be expressed
so is written out by a convolution that copies.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from yolith.errors import UnsupportedModel, YolithError
from yolith.graph import IMAGE, Activation, Add, Concat, Conv, Graph, MaxPool, Node, Padding, Reorg, Upsample
from yolith.qgraph import Source

type Shape = tuple[int, int, int]  # channels, height, width


@dataclass(frozen=True)
class Stage:
    """A layer of the integer graph, still in float. A convolution has one group, or one for each channel."""

    node: Conv | MaxPool | Reorg  # reads `sources`, whatever its own `inputs` say
    sources: tuple[Source, ...]
    shape: Shape
    float_node: str
    residual: str | None = None

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def reads(self) -> list[str]:
        return [source.map for source in self.sources] + ([self.residual] if self.residual else [])


def plan(graph: Graph, size: tuple[int, int]) -> list[Stage]:
    planner = _Planner(graph, size)
    for node in graph.nodes:
        planner.add(node)
    for output in graph.head.outputs:
        planner.stored(output)
    return list(planner.stages.values())


def shapes(graph: Graph, size: tuple[int, int]) -> dict[str, Shape]:
    """The shape of every map of the float graph."""
    known: dict[str, Shape] = {IMAGE: (graph.channels, *size)}
    for node in graph.nodes:
        inputs = [known[name] for name in node.inputs]
        channels, height, width = inputs[0]
        if any(shape[1:] != (height, width) or (isinstance(node, Add) and shape[0] != channels) for shape in inputs):
            raise UnsupportedModel(f"{node.name}: at {size[0]}x{size[1]} its inputs do not fit together: {inputs}")
        match node:
            case Conv():
                out, per_group, rows, columns = node.weight.shape
                if per_group * node.groups != channels or out % node.groups or node.bias.shape != (out,):
                    raise YolithError(f"{node.name}: weights of {node.weight.shape} do not fit {channels} channels")
                known[node.name] = (out, *_windows(node, height, width, rows, columns))
            case MaxPool():
                known[node.name] = (channels, *_windows(node, height, width, node.kernel, node.kernel))
            case Add():
                known[node.name] = inputs[0]
            case Concat():
                known[node.name] = (sum(shape[0] for shape in inputs), height, width)
            case Upsample():
                known[node.name] = (channels, 2 * height, 2 * width)
            case Reorg():
                step = node.stride
                if channels % step**2 or height % step or width % step:
                    raise UnsupportedModel(f"{node.name}: a stride of {step} does not divide its input of {inputs[0]}")
                known[node.name] = (channels * step**2, height // step, width // step)
    return known


def multiplications(graph: Graph, size: tuple[int, int]) -> int:
    known = shapes(graph, size)
    return sum(node.weight.size * math.prod(known[node.name][1:]) for node in graph.nodes if isinstance(node, Conv))


def _windows(node: Conv | MaxPool, height: int, width: int, rows: int, columns: int) -> tuple[int, int]:
    top, left, bottom, right = node.padding
    if height + top + bottom < rows or width + left + right < columns:
        raise UnsupportedModel(f"{node.name}: its input of {height}x{width} is smaller than its kernel")
    return (height + top + bottom - rows) // node.stride + 1, (width + left + right - columns) // node.stride + 1


class _Planner:
    def __init__(self, graph: Graph, size: tuple[int, int]) -> None:
        self.shapes = shapes(graph, size)
        self.outputs = graph.head.outputs
        self.readers = Counter([*self.outputs, *(name for node in graph.nodes for name in node.inputs)])
        self.stages: dict[str, Stage] = {}
        self.views: dict[str, tuple[Source, ...]] = {IMAGE: (Source(IMAGE),)}  # how to read each float node's output

    def add(self, node: Node) -> None:
        first = node.inputs[0]
        match node:
            case Conv() if node.groups > 1 and node.groups == len(node.weight) == self.shapes[first][0]:
                single = self.views[first] if len(self.views[first]) == 1 else (Source(self.stored(first)),)
                self._emit(Stage(node, single, self.shapes[node.name], node.name))
            case Conv():
                self._emit(Stage(_dense(node), self.views[first], self.shapes[node.name], node.name))
            case MaxPool() | Reorg():
                self._emit(Stage(node, (Source(self.stored(first)),), self.shapes[node.name], node.name))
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
        """Sources that may stand beside others, which the image may not."""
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

    def _takes_residual(self, name: str) -> bool:
        stage = self.stages[name]
        return (
            isinstance(stage.node, Conv) and self.readers[name] == 1 and not stage.residual and IMAGE not in stage.reads
        )

    def _copy(self, name: str, float_node: str, view: tuple[Source, ...]) -> Conv:
        channels = self.shapes[float_node][0]
        weight, bias = np.ones((channels, 1, 1, 1), np.float32), np.zeros(channels, np.float32)
        copy = Conv(name, (float_node,), weight, bias, 1, Padding(), channels, Activation())
        return copy if len(view) == 1 else _dense(copy)


def _dense(conv: Conv) -> Conv:
    out, per_group, rows, columns = conv.weight.shape
    weight = np.zeros((out, conv.groups, per_group, rows, columns), np.float32)
    weight[np.arange(out), np.arange(out) // (out // conv.groups)] = conv.weight
    return replace(conv, weight=weight.reshape(out, -1, rows, columns), groups=1)
