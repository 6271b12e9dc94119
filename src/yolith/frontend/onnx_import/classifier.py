"""Imports a classifier: a trunk, a global average pool, and dense layers.

Everything after the pool works on one pixel, so its reshapes are ignored and its dense layers are 1x1 convolutions.
"""

from copy import copy

from onnx import NodeProto

from yolith.errors import UnsupportedModel
from yolith.frontend.arrays import SIGMOID, scores_as_array
from yolith.frontend.normalisation import IMAGENET, UNIT, UNKNOWN
from yolith.frontend.onnx_import.model import Model, changed, dense_parameters
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.frontend.passes import obstacles
from yolith.frontend.passes.draft import Draft
from yolith.frontend.presets import torchvision_framing
from yolith.heads import recognition
from yolith.heads.evidence import Export
from yolith.heads.none import LOG_SOFTMAX, NONE, SOFTMAX
from yolith.ir.framing import Framing

_USUAL_SIZE = (224, 224)
_INPUT_BY_TOOL = {"ultralytics": UNIT, "yolov5": IMAGENET}  # for the tools that name themselves in their exports
_POOLS = ("GlobalAveragePool", "AveragePool", "ReduceMean")
_NO_EFFECT = ("Identity", "Dropout", "Cast")
_RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose")
_ARITHMETIC = ("Add", "Sub", "Mul", "Div")
_SCORING = (SOFTMAX, LOG_SOFTMAX, SIGMOID)
_WEIGHTED = ("Conv", "Gemm", "MatMul")
_DENSE = (*_WEIGHTED, "BatchNormalization", "Relu", "Clip", "HardSwish", "HardSigmoid")
_AFTER_THE_POOL = _NO_EFFECT + _RESHAPING + _ARITHMETIC + _SCORING + _DENSE


def path_from_pool(model: Model) -> list[NodeProto]:
    """The nodes from a classifier's pool to its one output. For any other model, the list is empty."""
    writers = {name: node for node in model.nodes for name in node.output}
    path: list[NodeProto] = []
    node = writers.get(model.outputs[0]) if len(model.outputs) == 1 else None
    while node and node.op_type in (*_POOLS, "MaxPool", *_AFTER_THE_POOL):
        path.insert(0, node)
        if node.op_type in _POOLS:
            return path
        node = None if node.op_type == "MaxPool" else writers.get(_map_input(model, node))
    # With no average, the last convolution or max-pool may still leave one pixel. The output's shape suggests that.
    layers = [index for index, node in enumerate(path) if node.op_type in ("Conv", "MaxPool")]
    shape = model.file_shapes.get(model.outputs[0], ()) if layers else ()
    return path[layers[-1] :] if len(shape) > 1 and set(shape[1:-1]) <= {1} and model.producer == "TFLite" else []


def translate(original: Model, size: tuple[int, int] | None, flag: str | None) -> Draft | None:
    """None if the last pool turns out to leave more than one pixel and no dense layer follows, as in a segmenter."""
    size = size or original.exported_size or _USUAL_SIZE
    pool, *path = path_from_pool(original)
    if flag == NONE and original.producer != "TFLite" and not any(node.op_type in _WEIGHTED for node in path):
        return None  # An ONNX model that ends at its pool gives features, and its picture is fitted as any other's.
    read = {name for node in path for name in node.input}  # a SiLU or a hard swish has a sigmoid beside the path
    after = [node for node in original.nodes if node in path or ("Sigmoid" in node.op_type and node.output[0] in read)]
    scoring = [node for node in after if node.op_type not in _NO_EFFECT + _RESHAPING][-1:]
    scoring = [node for node in scoring if node.op_type in _SCORING]
    last_step = scoring[0].op_type if scoring else None
    model = copy(original)
    *before, pool = _ancestors(model, pool.output[0])
    if pool.op_type == "ReduceMean":
        pool = changed(pool, pool.input, keepdims=1)
    model.nodes = [*before, pool, *(_on_one_pixel(model, node, drop=node in scoring) for node in after)]
    model.drop_identities()

    trunk = Trunk(model, size, whole=True)
    if not trunk.ends:
        raise obstacles.refusal(trunk.unsupported)
    ((end, output),) = trunk.ends.items()
    _, classes, *pixels = trunk.shapes[end]
    if pixels != [1, 1]:
        dense = any(node.op_type in ("Gemm", "MatMul") for node in path)
        resized = flag in (None, "classifier", "box") and model.exported_size not in (None, size)
        if not dense and not resized:  # a pool of a fixed size may be global only at the exported size
            return None
        raise UnsupportedModel(
            f"at {size[0]}x{size[1]} it does not end in an average over the whole map and a dense layer, "
            "as a classifier must"
        )
    function = "sigmoid" if last_step == SIGMOID else "softmax" if last_step else None
    found = recognition.from_export(Export.of_classifier(output, classes, function), flag)
    by_id = model.class_names if len(model.class_names) == found.classes else {}
    names = tuple(by_id.get(index, str(index)) for index in range(found.classes))
    nodes, framing = trunk.nodes_for(found.head.outputs), Framing("stretch", antialias=True)
    if model.tool:  # Both tools keep the middle of a picture, but Ultralytics stretches it if the input is not square.
        framing = Framing("crop") if size[0] == size[1] else framing
    elif model.producer == "pytorch":
        framing = torchvision_framing(nodes) or framing
    draft = Draft(
        model.channels, nodes, found.head, names, size, framing, _INPUT_BY_TOOL.get(model.tool or "", UNKNOWN)
    )
    return scores_as_array(draft, model.outputs[0], last_step) if flag == NONE else draft


def _map_input(model: Model, node: NodeProto) -> str:
    return str(next(name for name in node.input if name not in model.constants))


def _ancestors(model: Model, value: str) -> list[NodeProto]:
    """The nodes that a value depends on. The last of them writes it."""
    needed, nodes = {value}, list[NodeProto]()
    for node in reversed(model.nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.insert(0, node)
    return nodes


def _on_one_pixel(model: Model, node: NodeProto, drop: bool) -> NodeProto:
    """The same operator on a map of [batch, channels, 1, 1]."""
    source = _map_input(model, node)
    if drop or node.op_type in _RESHAPING:
        return changed(node, [source], "Identity")
    if node.op_type in ("Gemm", "MatMul"):
        return changed(node, [source, *map(model.add_constant, dense_parameters(model, node))], "Conv")
    if node.op_type in _ARITHMETIC:
        by_channel = {name: model.constants[name].reshape(1, -1, 1, 1) for name in model.constants.keys() & node.input}
        return changed(
            node, [model.add_constant(by_channel[name]) if name in by_channel else name for name in node.input]
        )
    return node
