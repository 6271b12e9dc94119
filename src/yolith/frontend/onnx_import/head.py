"""Gathers the evidence about an ONNX detector's head: its last convolutions, and what the tail after them does."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from onnx import NodeProto

from yolith.errors import UnsupportedModel
from yolith.frontend.onnx_import.model import Array, Model
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.heads.evidence import End, Export, Tail, stride_of

_MOVING = {"Reshape", "Flatten", "Transpose", "Concat", "Split", "Slice", "Gather", "Squeeze", "Unsqueeze"}
_NO_EFFECT = {"Identity", "Cast", "Shape"}
# Exports for accelerators often add the sum or the best of the scores, to sift by.
_SCORING = {"Sigmoid", "Softmax", "ReduceSum", "ReduceMax", "Clip"}
_SELECTING = ("NonMaxSuppression", "TopK", "NonZero")  # what follows these depends on the picture's contents


def describe(model: Model, trunk: Trunk) -> Export:
    sigmoids, softmaxes, tail = _survey(model, trunk)
    ends = []
    for value, name in trunk.ends.items():
        _, channels, rows, columns = trunk.shapes[value]
        shape, stride = (channels, rows, columns), stride_of(trunk.size, (rows, columns))
        label, source = _label(model, value), trunk.convolved(name)
        ends.append(End(name, shape, stride, sigmoids[name], softmaxes[name], label, source))
    return Export(
        tuple(ends),
        size=trunk.size,
        named_classes=len(model.class_names),
        metadata=model.metadata,
        tool=model.tool,
        tail=tail,
        run_tail=partial(_arrays, model, trunk),
        quantised=model.quantised,
        nms_free=_is_nms_free(model),
    )


def _survey(model: Model, trunk: Trunk) -> tuple[dict[str, set[int]], dict[str, set[int]], Tail]:
    """Each end's channels that reach a sigmoid, those that reach a softmax, and how far the tail goes.

    Every channel is filled with a number of its own, which shows where it has gone however the tail moves it about.
    """
    counts = {name: trunk.shapes[value][1] for value, name in trunk.ends.items()}
    numbers = np.linspace(0.1, 0.9, sum(counts.values()) + 2, dtype=np.float32)[1:-1] * np.float32(np.pi)
    tags = dict(zip(counts, np.split(numbers, np.cumsum(list(counts.values()))[:-1]), strict=True))
    reached: dict[str, dict[str, set[int]]] = {kind: {name: set() for name in tags} for kind in ("Sigmoid", "Softmax")}
    computes = adds_positions = False
    for node, values in _run(model, trunk, {name: each[:, None, None] for name, each in tags.items()}):
        if node.op_type in reached and np.isin(found := np.unique(values[node.input[0]]), numbers).all():
            for name, channels in reached[node.op_type].items():
                channels.update(np.flatnonzero(np.isin(tags[name], found)).tolist())
        computes |= node.op_type not in _MOVING | _NO_EFFECT | _SCORING
        if node.op_type in ("Add", "Sub"):
            constants = [model.constants[name] for name in node.input if name in model.constants]
            adds_positions |= any(each.size > 1 and np.ptp(each) > 0 for each in constants)
    tail: Tail = "decodes" if adds_positions else "computes" if computes else "rearranges"
    return reached["Sigmoid"], reached["Softmax"], tail


def _is_nms_free(model: Model) -> bool:
    """Ultralytics' suppression of oriented boxes is spelt with other operators, but its metadata tells of it."""
    operators = {node.op_type for node in model.nodes}
    if any("NMS" in each or each == "NonMaxSuppression" for each in operators):
        return model.metadata.get("end2end") == "True"
    suppresses = "'nms': True" in model.metadata.get("args", "")
    return ("TopK" in operators and not suppresses) or model.metadata.get("end2end") == "True"


def _label(model: Model, end: str) -> str:
    """The names of a last convolution and of its weights, and of whatever adds its bias or scales it."""
    names = []
    for node in reversed(model.nodes):
        if end in node.output:
            names += [node.name, *node.input[1:]]
            if node.op_type == "Conv":
                break
            end = next(name for name in node.input if name not in model.constants)
    return " ".join(names)


def _run(model: Model, trunk: Trunk, logits: Mapping[str, Array]) -> Iterator[tuple[NodeProto, dict[str, Array]]]:
    """Computes the tail node by node, but for the nodes that pick out boxes and all that follows from them."""
    shapes = trunk.shapes
    values = model.constants | {end: np.broadcast_to(logits[name], shapes[end]) for end, name in trunk.ends.items()}
    for node in trunk.tail:
        values |= {name: np.ones(shapes[name], np.float32) for name in node.input if name in shapes.keys() - values}
        if node.op_type in _SELECTING or not all(name in values for name in node.input if name):
            continue
        try:
            values |= model.evaluate(node, values)
        except UnsupportedModel:  # such as a runtime's own operator for NMS
            continue
        yield node, values


def _arrays(model: Model, trunk: Trunk, logits: Mapping[str, Array]) -> Iterator[Array]:
    """Every array of floats that the tail computes from these logits, for the first picture of a batch."""
    for node, values in _run(model, trunk, logits):
        for array in (values[name] for name in node.output):
            if array.ndim and array.size and array.dtype.kind == "f":
                yield array[0] if array.ndim > 1 and len(array) == model.batch else array
