"""Shows the kinds of head an ONNX detector's last convolutions, and what the model does with them."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from yolith.frontend.onnx_import.model import Array, Model
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.heads.evidence import End, Export

_REARRANGING = {"Reshape", "Flatten", "Transpose", "Concat", "Identity", "Cast"}
# What exports for accelerators leave after the last convolutions. None of it makes a box.
_NOT_DECODING = _REARRANGING | {"Split", "Sigmoid", "ReduceSum", "Clip"}
_SELECTING = ("NonMaxSuppression", "TopK", "NonZero")  # by then the boxes are decoded


def describe(model: Model, trunk: Trunk) -> Export:
    ends = []
    for value, name in trunk.ends.items():
        _, channels, rows, columns = trunk.shapes[value]
        stride = round(trunk.size[0] / rows)
        squashed, label = _is_squashed(trunk, value), _label(model, value)
        ends.append(End(name, (channels, rows, columns), stride, squashed, label, trunk.convolved(name)))
    decodes = any(node.op_type not in _NOT_DECODING for node in trunk.tail)
    tables = partial(_tables, model, trunk) if decodes else None
    return Export(tuple(ends), False, len(model.class_names), model.metadata, model.tool, tables, _is_nms_free(model))


def _is_nms_free(model: Model) -> bool:
    """Ultralytics' suppression of oriented boxes is spelt with other operators, but its metadata tells of it."""
    operators = {node.op_type for node in model.nodes}
    if "NonMaxSuppression" in operators or "'nms': True" in model.metadata.get("args", ""):
        return model.metadata.get("end2end") == "True"
    return "TopK" in operators or model.metadata.get("end2end") == "True"


def _is_squashed(trunk: Trunk, end: str) -> bool:
    holders = {end}
    for node in trunk.tail:
        if node.op_type in _REARRANGING and holders.intersection(node.input):
            holders.update(node.output)
    return any(node.op_type == "Sigmoid" and node.input[0] in holders for node in trunk.tail)


def _label(model: Model, end: str) -> str:
    return " ".join(text for node in model.nodes if end in node.output for text in (node.name, *node.input[1:]))


def _tables(model: Model, trunk: Trunk, logits: Mapping[str, Array]) -> Iterator[Array]:
    """Each matrix that the model's tail computes from these logits, both ways up. One of them should list the boxes."""
    shapes = trunk.shapes
    values = model.constants | {end: np.broadcast_to(logits[name], shapes[end]) for end, name in trunk.ends.items()}
    for node in trunk.tail:
        if node.op_type in _SELECTING:
            return
        values |= {name: np.ones(shapes[name], np.float32) for name in node.input if name in shapes.keys() - values}
        results = model.evaluate(node, values)
        values |= results
        for result in results.values():
            if result.ndim == 3 and result.size:
                yield from (result[0], result[0].T)
