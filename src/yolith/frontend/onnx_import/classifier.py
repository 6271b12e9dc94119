"""Imports a classifier: a trunk, a global average pool, and a dense layer.

The model is first rewritten as the trunk's translator expects it: channels first, with no rescaling of the picture,
and with 1x1 convolutions on a map of one pixel after the pool.
"""

from typing import Any

import numpy as np
from onnx import NodeProto, helper

from yolith.errors import UnsupportedModel
from yolith.frontend.arrays import SIGMOID, scores_as_array
from yolith.frontend.normalisation import BYTES, IMAGENET, UNCHANGED, UNIT, UNKNOWN, Rescale, shown_by
from yolith.frontend.onnx_import.model import Array, Model, attributes, dense_parameters, refusal
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.frontend.passes.draft import Draft
from yolith.frontend.presets import torchvision_framing
from yolith.heads import recognition
from yolith.heads.evidence import End, Export
from yolith.heads.none import LOG_SOFTMAX, NONE, SOFTMAX
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing

_USUAL_SIZE = (224, 224)
# How the tools that sign their exports scale a classifier's input.
_TOOLS_INPUT = {"ultralytics": UNIT, "yolov5": IMAGENET}
_POOLS = ("GlobalAveragePool", "AveragePool", "ReduceMean")
_NO_EFFECT = ("Identity", "Dropout", "Cast")
_RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose")
_ARITHMETIC = ("Add", "Sub", "Mul", "Div")
_SCORING = (SOFTMAX, LOG_SOFTMAX, SIGMOID)
_DENSE = ("Conv", "Gemm", "MatMul", "BatchNormalization", "Relu", "Clip", "HardSwish", "HardSigmoid")
_BESIDE = ("Sigmoid", "HardSigmoid")
_TO_FIRST, _TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def pooled_path(model: Model) -> list[NodeProto]:
    """The nodes from a classifier's pool to its one output. Any other model has none."""
    writers = {name: node for node in model.nodes for name in node.output}
    path: list[NodeProto] = []
    node = writers.get(model.outputs[0]) if len(model.outputs) == 1 else None
    while node and node.op_type in _POOLS + _NO_EFFECT + _RESHAPING + _ARITHMETIC + _SCORING + _DENSE:
        path.insert(0, node)
        if node.op_type in _POOLS:
            return path
        node = writers.get(_feature(model, node))
    return []


def translate(model: Model, size: tuple[int, int] | None, flag: str | None) -> Draft | None:
    """None if its last pool turns out to leave a map, and no dense layer follows. The model is rewritten either way."""
    size = size or model.exported_size or _USUAL_SIZE
    pool, *path = pooled_path(model)
    before = _ancestors(model, pool.output[0])
    read = {name for node in path for name in node.input}  # an activation may be spelt with a node beside the path
    after = [node for node in model.nodes if node in path or (node.op_type in _BESIDE and node.output[0] in read)]
    own = as_channels_first(model, before)
    scoring = [node for node in after if node.op_type not in _NO_EFFECT + _RESHAPING][-1:]
    scoring = [node for node in scoring if node.op_type in _SCORING]
    last_step = scoring[0].op_type if scoring else None
    dense = any(node.op_type in ("Gemm", "MatMul") for node in path)
    resized = flag in (None, "classifier", "box") and model.exported_size not in (None, size)
    for node in after:
        _act_on_one_pixel(model, node, drop=node in scoring)
    model.nodes = before + after

    trunk = Trunk(model, size)
    (end, output), *others = trunk.ends.items()
    _, classes, *pixels = trunk.shapes[end]
    if others or pixels != [1, 1] or any(node.op_type != "Identity" for node in trunk.tail):
        if not dense and not resized:  # a pool of a fixed size may be global only at the exported size
            return None
        raise UnsupportedModel(
            f"at {size[0]}x{size[1]} it does not end in an average over the whole map and a dense layer, "
            "as a classifier must"
        )
    last = End(output, (classes, 1, 1), 1, last_step == SIGMOID, normalised=last_step in (SOFTMAX, LOG_SOFTMAX))
    found = recognition.from_export(Export((last,), pooled=True), flag)
    by_id = model.class_names if len(model.class_names) == found.classes else {}
    names = tuple(by_id.get(index, str(index)) for index in range(found.classes))
    nodes, framing = trunk.nodes_for(found.head.outputs), Framing("stretch", antialias=True)
    if model.tool:  # Both tools keep the middle of a picture, but Ultralytics stretches it for an input not square.
        framing = Framing("crop") if size[0] == size[1] else framing
    elif model.producer == "pytorch":
        framing = torchvision_framing(nodes) or framing
    feed = shown_feed(model, own) or _TOOLS_INPUT.get(model.tool or "", UNKNOWN)
    draft = Draft(model.channels, nodes, found.head, names, size, framing, feed, own)
    return scores_as_array(draft, model.outputs[0], last_step) if flag == NONE else draft


def shown_feed(model: Model, own: Rescale) -> Feed | None:
    """What the input's type shows of its range, or else the rescaling that the model does itself."""
    return BYTES if model.takes_bytes else shown_by(own)


def as_channels_first(model: Model, nodes: list[NodeProto]) -> Rescale:
    """Rewrites a trunk's nodes, and gives the rescaling of the picture that is no longer among them."""
    own = _take_rescaling(model, nodes)
    _put_channels_first(model, nodes)
    return own


def _feature(model: Model, node: NodeProto) -> str:
    return str(next(name for name in node.input if name not in model.constants))


def _ancestors(model: Model, value: str) -> list[NodeProto]:
    needed, nodes = {value}, list[NodeProto]()
    for node in reversed(model.nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.insert(0, node)
    return nodes


def _rewrite(model: Model, node: NodeProto, operator: str, *operands: Array, **options: Any) -> None:
    """In place: the node keeps its name, its feature map and its first output."""
    names = [_constant(model, operand) for operand in operands]
    node.CopyFrom(helper.make_node(operator, [_feature(model, node), *names], node.output[:1], node.name, **options))


def _constant(model: Model, value: Array) -> str:
    name = f"rewritten constant {len(model.constants)}"
    model.constants[name] = value
    return name


def _by_channel(model: Model, node: NodeProto) -> None:
    """Gives an arithmetic node's constants the shape that broadcasts over channels first."""
    for index, name in enumerate(node.input):
        if name in model.constants:
            node.input[index] = _constant(model, model.constants[name].reshape(1, -1, 1, 1))


def _take_rescaling(model: Model, nodes: list[NodeProto]) -> Rescale:
    """Removes the arithmetic that the model does on the picture, and returns it."""
    rescale, picture = UNCHANGED, model.input
    while len(readers := [node for node in nodes if picture in node.input]) == 1:
        (node,) = readers
        if node.op_type in _ARITHMETIC:
            if node.op_type == "Div" and node.input[1] == picture:
                raise refusal(node, "divides by the picture")
            constants = {
                name: np.asarray(model.operand(node, i), float) for i, name in enumerate(node.input) if name != picture
            }
            at_zero, at_one = (
                model.evaluate(node, constants | {picture: np.array(x)})[node.output[0]] for x in (0.0, 1.0)
            )
            rescale = rescale.then(Rescale.of(at_one - at_zero, at_zero))
            _rewrite(model, node, "Identity")
        elif node.op_type not in _NO_EFFECT + _RESHAPING:
            break
        picture = node.output[0]
    return rescale


def _put_channels_first(model: Model, nodes: list[NodeProto]) -> None:
    """Keras works with channels last, and its exporters transpose to and fro around the convolutions."""
    last = {model.input} if model.channels_last else set()
    for node in nodes:
        is_last, options = not last.isdisjoint(node.input), attributes(node)
        order = options.get("perm")
        if node.op_type == "Reshape" and is_last and model.channels == 1:  # how one channel is transposed
            order = _TO_FIRST
        if order == (_TO_FIRST if is_last else _TO_LAST):
            _rewrite(model, node, "Identity")
            is_last = not is_last
        elif node.op_type == "ReduceMean":
            axes = model.operand(node, 1, "axes")
            if axes is not None and set(axes % 4) == ({1, 2} if is_last else {2, 3}):
                _rewrite(model, node, "GlobalAveragePool")
        elif is_last and node.op_type == "Pad":
            if model.operand(node, 3) is not None:
                raise refusal(node, "with channels last, its pads must be given for all four axes")
            pads = np.asarray(model.operand(node, 1, "pads")).reshape(2, 4)[:, _TO_FIRST].ravel()
            fill = model.operand(node, 2, "value")
            _rewrite(model, node, "Pad", pads, np.zeros(1) if fill is None else fill, mode=options.get("mode"))
        elif is_last and node.op_type in _ARITHMETIC:
            _by_channel(model, node)
        elif is_last and node.op_type in ("Concat", "Split", "Slice", "Resize", "Conv"):
            raise refusal(node, "not supported on a map with its channels last")
        if is_last:
            last.update(node.output)


def _act_on_one_pixel(model: Model, node: NodeProto, drop: bool) -> None:
    if drop or node.op_type in _RESHAPING:
        _rewrite(model, node, "Identity")
    elif node.op_type in ("Gemm", "MatMul"):
        _rewrite(model, node, "Conv", *dense_parameters(model, node))
    elif node.op_type in _ARITHMETIC:
        _by_channel(model, node)
        if node.op_type == "Add" and node.input[0] in model.constants:
            node.input.reverse()
