"""Works out the shape of each map of a float graph, without running it."""

import math

from yolith.errors import UnsupportedModel, YolithError
from yolith.ir.graph import (
    IMAGE,
    Add,
    Attention,
    Concat,
    Conv,
    Gate,
    Graph,
    MaxPool,
    Node,
    Product,
    Reorg,
    Spread,
    Upsample,
)
from yolith.ir.qgraph import QConv, QMaxPool, QReorg

type Shape = tuple[int, int, int]  # channels, height, width

DEFAULT_SIZE = (640, 640)


def shapes(graph: Graph, size: tuple[int, int]) -> dict[str, Shape]:
    """The shape of every map of the float graph."""
    known: dict[str, Shape] = {IMAGE: (graph.channels, *size)}
    for node in graph.nodes:
        inputs = [known[name] for name in node.inputs]
        channels, height, width = inputs[0]
        if not _fit(node, inputs):
            raise UnsupportedModel(f"{node.name}: at {size[0]}x{size[1]} its inputs do not fit together: {inputs}")
        match node:
            case Conv():
                out, per_group, rows, columns = node.weight.shape
                if per_group * node.groups != channels or out % node.groups or node.bias.shape != (out,):
                    raise YolithError(f"{node.name}: weights of {node.weight.shape} do not fit {channels} channels")
                known[node.name] = (out, *windows(node, (height, width), (rows, columns)))
            case MaxPool():
                known[node.name] = (channels, *windows(node, (height, width), (node.kernel, node.kernel)))
            case Add() | Gate() | Product():
                known[node.name] = inputs[0]
            case Attention():
                known[node.name] = inputs[2]
            case Concat():
                known[node.name] = (sum(shape[0] for shape in inputs), height, width)
            case Upsample() | Spread():
                known[node.name] = (channels, 2 * height, 2 * width)
            case Reorg():
                known[node.name] = reorganised(node, inputs[0])
    return known


def _fit(node: Node, inputs: list[Shape]) -> bool:
    if isinstance(node, Gate):
        return inputs[1] == (inputs[0][0], 1, 1)
    alike = not isinstance(node, Add | Product | Attention) or inputs[0] == inputs[1]
    return alike and len({shape[1:] for shape in inputs}) == 1


def multiplications(graph: Graph, size: tuple[int, int]) -> int:
    known = shapes(graph, size)
    return sum(node.weight.size * math.prod(known[node.name][1:]) for node in graph.nodes if isinstance(node, Conv))


def reorganised(node: Reorg | QReorg, shape: Shape) -> Shape:
    (channels, height, width), step = shape, node.stride
    if step < 1 or channels % step**2 or height % step or width % step:
        raise UnsupportedModel(f"{node.name}: a stride of {step} does not divide its input of {shape}")
    return channels * step**2, height // step, width // step


def windows(node: Conv | MaxPool | QConv | QMaxPool, size: tuple[int, int], kernel: tuple[int, int]) -> tuple[int, int]:
    """How many fit down and across a map."""
    (height, width), (rows, columns), (top, left, bottom, right) = size, kernel, node.padding
    if node.stride < 1 or min(kernel) < 1:
        raise YolithError(f"{node.name}: a kernel of {rows}x{columns} with stride {node.stride}")
    if height + top + bottom < rows or width + left + right < columns:
        raise UnsupportedModel(f"{node.name}: its input of {height}x{width} is smaller than its kernel")
    return (height + top + bottom - rows) // node.stride + 1, (width + left + right - columns) // node.stride + 1
