"""The state of a translation: the draft's nodes so far, and what each ONNX value stands for."""

import math
import re
from dataclasses import replace

import numpy as np
from onnx import NodeProto

from yolith.errors import YolithError
from yolith.frontend.onnx_import import activation
from yolith.frontend.onnx_import.model import Array, Model, Shape, label, refusal
from yolith.frontend.onnx_import.values import Candidate, Pending, Subsampled, Value, Written
from yolith.frontend.passes.draft import DraftNode
from yolith.frontend.passes.steps import Activate, Affine, SpaceToDepth, Step, Unsupported
from yolith.ir.graph import IMAGE, Conv

UNCONNECTED = ("",)  # the input of a pending step, until it is written
CANNOT_RESHAPE = "before the head, a map can change its shape only if it is one pixel, or for attention"
_MAX_VALUES = 1 << 27  # of a map that is examined value by value


def check_size(name: str, shape: Shape) -> None:
    """One damaged number can make a map so large that examining it would take all the memory."""
    if math.prod(shape) > _MAX_VALUES:
        raise YolithError(f"{name} would be a map of {list(shape)}; the file is damaged, or its input far too large")


class Writer:
    def __init__(self, model: Model, size: tuple[int, int]) -> None:
        self.model = model
        self.nodes: dict[str, DraftNode] = {}
        self.values: dict[str, Value] = {model.input: Written((model.batch, model.channels, *size), IMAGE)}
        self.pictures = {IMAGE}  # the draft's input, and the maps that only rescale it
        self.slices: dict[tuple[str, range], str] = {}  # the names of the slices so far, by map and channels
        self._names: dict[Value, str] = {}

    def append(self, node: DraftNode) -> str:
        """Returns the node's name in the draft. Layer names become file names, but ONNX names can be anything."""
        name = stem = re.sub(r"[^A-Za-z0-9_-]+", ".", node.name).strip(".")[-100:] or "layer"
        copies = 0
        while name in self.nodes or name == IMAGE:
            copies += 1
            name = f"{stem}.{copies}"
        self.nodes[name] = replace(node, name=name)
        return name

    def write(self, shape: Shape, node: DraftNode) -> Written:
        return Written(shape, self.append(node))

    def first_input(self, node: NodeProto) -> Value:
        if node.input[0] not in self.values:
            raise refusal(node, "its first input must be a feature map")
        return self.values[node.input[0]]

    def source(self, node: NodeProto, index: int = 0) -> str:
        """The draft's name for one of a node's inputs."""
        self.first_input(node)
        return self.name_of(self.values[node.input[index]])

    def blank(self, name: str) -> Array:
        """Zeros in the shape of an ONNX value. They take no memory."""
        return np.broadcast_to(np.float32(0), self.values[name].shape)

    def start(self, node: NodeProto, shape: Shape, step: Conv | Step) -> Pending:
        """A layer on the node's first input, which an activation may follow."""
        return Pending(shape, self.source(node), (Candidate((step,), activation.PROBE),), node)

    def pending(self, node: NodeProto, value: Value) -> Pending:
        if isinstance(value, Pending):
            return value
        return Pending(value.shape, self.name_of(value), (Candidate((), activation.PROBE),), node)

    def name_of(self, value: Value) -> str:
        """The draft's name for a value. A pattern that is still unfinished is written now, as far as it goes."""
        if isinstance(value, Written):
            return value.name
        if value not in self._names:
            self._names[value] = self._finish(value)
        return self._names[value]

    def unsupported(self, node: NodeProto, inputs: tuple[str, ...], message: object, shape: Shape) -> str:
        channels, rows, columns = (*shape[1:], 1, 1, 1)[:3]
        return self.append(Unsupported(label(node), inputs, str(message), (channels, rows, columns)))

    def _finish(self, value: Value) -> str:
        assert not isinstance(value, Written)
        if isinstance(value, Pending):
            name, steps = value.source, finished_steps(value)
            for index, step in enumerate(value.steps if steps is None else steps):
                # The passes keep the first one's name, so the others must not use up a name that the model has.
                name = self.append(replace(step, name=f"{name}.step" if index else step.name, inputs=(name,)))
            if steps is not None:
                return name
            reason = f"ends an activation that is none of {activation.SUPPORTED}"
        elif isinstance(value, Subsampled):
            if value.step == (2, 2):
                return self.append(SpaceToDepth(f"{label(value.last)}.step", (value.name,), value.offsets))
            name, reason = value.name, "rows and columns can be sliced only in steps of 2, as a Focus layer does"
        else:
            name, reason = value.name, CANNOT_RESHAPE
        return self.unsupported(value.last, (name,), refusal(value.last, reason), value.shape)


def finished_steps(value: Pending) -> tuple[Conv | Step, ...] | None:
    """All the steps of the first candidate whose curve is a straight line or a known activation."""
    for steps, curve in value.candidates:
        if line := activation.as_line(curve):
            return steps if line == (1, 0) else (*steps, Affine(label(value.last), UNCONNECTED, *line))
        if found := activation.recognise(curve):
            return (*steps, Activate(label(value.last), UNCONNECTED, found))
    return None
