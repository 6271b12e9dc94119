"""An ONNX graph in a form that is easy to walk: its nodes sorted, its constants computed and its halves widened."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto
from onnx.reference import ReferenceEvaluator

from yolith.errors import UnsupportedModel, YolithError
from yolith.ir.shapes import DEFAULT_SIZE

type Array = NDArray[Any]
type Shape = tuple[int, ...]

_INTEGER_INPUTS = (TensorProto.UINT8, TensorProto.INT8, TensorProto.INT16)
_QUANTISING = ("QuantizeLinear", "DequantizeLinear")
_MAX_PIXELS = 1 << 24  # an input that claims more is damaged, and examining it could take all the memory


def attributes(node: NodeProto) -> dict[str, Any]:
    values = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def label(node: NodeProto) -> str:
    return str(node.name or node.output[0])


def origin(node: NodeProto) -> str:
    """What a message calls the node."""
    return f"node {label(node)} ({node.op_type})"


def refusal(node: NodeProto, reason: str) -> UnsupportedModel:
    return UnsupportedModel(f"{origin(node)}: {reason}")


def changed(node: NodeProto, inputs: Sequence[str], operator: str = "", **options: Any) -> NodeProto:
    """A node with the same name and outputs. It keeps its other attributes, unless it becomes another `operator`."""
    if operator:
        return onnx.helper.make_node(operator, inputs, node.output[:1], node.name, **options)
    result = onnx.helper.make_node(node.op_type, inputs, node.output, node.name, domain=node.domain, **options)
    result.attribute.extend(each for each in node.attribute if each.name not in options)
    return result


def read_proto(path: Path) -> onnx.ModelProto:
    try:
        proto = onnx.load(path, format="protobuf")
    except DecodeError as error:
        raise YolithError("not an ONNX model, or a truncated or damaged one") from error
    except onnx.checker.ValidationError as error:
        raise YolithError(f"its weights are kept in another file, which cannot be read: {error}") from error
    if not proto.graph.node or not proto.opset_import:
        raise YolithError("not an ONNX model, or an empty or truncated one")
    return proto


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _subgraphs(node: NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _read_inside(node: NodeProto) -> Iterator[str]:
    """The values that the branches of an If or the body of a Loop read."""
    for graph in _subgraphs(node):
        for inner in graph.node:
            yield from (*inner.input, *_read_inside(inner))


def _declared_shape(value: onnx.ValueInfoProto) -> Shape:
    """A side that is not fixed is given as 0."""
    return tuple(max(dimension.dim_value, 0) for dimension in value.type.tensor_type.shape.dim)


class Model:
    """`nodes` are those that depend on the picture, each after its own inputs. All other values are in `constants`."""

    def __init__(self, proto: onnx.ModelProto) -> None:
        self._proto = proto
        self.opsets = {entry.domain.replace("ai.onnx", "", 1): entry.version for entry in proto.opset_import}
        self.metadata = {entry.key: entry.value for entry in proto.metadata_props}
        self.producer = proto.producer_name
        self.outputs = [output.name for output in proto.graph.output]
        self.constants = {each.name: _widened(onnx.numpy_helper.to_array(each)) for each in proto.graph.initializer}
        self._read_input([each for each in proto.graph.input if each.name not in self.constants])
        self.nodes = self._sorted_and_folded(list(proto.graph.node))
        # The passes over the operators set these three.
        self.quantised = False
        self.input_limits: tuple[float, float] | None = None  # the values at which a quantised input saturates
        self.reordered: set[str] = set()  # the values that have their channels last in the file, and first here

    @property
    def tool(self) -> str | None:
        """Which tool exported it, as far as the metadata shows. YOLOv5's exporter writes just these two entries."""
        if self.metadata.get("author") == "Ultralytics":
            return "ultralytics"
        return "yolov5" if self.metadata.keys() >= {"stride", "names"} else None

    @property
    def class_names(self) -> dict[int, str]:
        names = ast.literal_eval(self.metadata.get("names", "{}"))
        return {int(key): str(name) for key, name in (names.items() if isinstance(names, dict) else enumerate(names))}

    @property
    def exported_size(self) -> tuple[int, int] | None:
        if self.size or "imgsz" not in self.metadata:
            return self.size
        height, width = ast.literal_eval(self.metadata["imgsz"])
        return int(height), int(width)

    @cached_property
    def file_shapes(self) -> dict[str, Shape]:
        """The shapes of the file's own values, as far as ONNX can infer them. A side that is not known is 0."""
        graph = self._proto.graph
        with suppress(onnx.shape_inference.InferenceError):
            graph = onnx.shape_inference.infer_shapes(self._proto, data_prop=True).graph
        values = (*graph.input, *graph.value_info, *graph.output)
        return {each.name: _declared_shape(each) for each in values if each.type.tensor_type.HasField("shape")}

    def _read_input(self, inputs: list[onnx.ValueInfoProto]) -> None:
        pictures = [each for each in inputs if len(_declared_shape(each)) == 4 or len(inputs) == 1]
        if len(pictures) != 1:
            raise UnsupportedModel(f"has {len(inputs)} inputs; exactly one must be a picture, with four axes")
        (picture,) = pictures
        self.input, shape, kind = picture.name, list(_declared_shape(picture)), picture.type.tensor_type.elem_type
        self.channels_last = len(shape) == 4 and shape[1] not in (1, 3) and shape[3] in (1, 3)
        if self.channels_last:
            shape.insert(1, shape.pop())
        self.takes_bytes, self.takes_integers = kind == TensorProto.UINT8, kind in _INTEGER_INPUTS
        floating = kind in (TensorProto.FLOAT, TensorProto.FLOAT16)
        if len(shape) != 4 or shape[1] not in (1, 3) or not (floating or self.takes_integers):
            raise UnsupportedModel(
                f"input {self.input} is {onnx.helper.printable_type(picture.type)} {list(_declared_shape(picture))}; "
                "it must be floats or bytes, as [batch, channels, height, width] or [batch, height, width, channels], "
                "with 1 or 3 channels"
            )
        self.batch, self.channels = max(shape[0], 1), shape[1]
        self.size = (shape[2], shape[3]) if min(shape[2:]) > 0 else None
        if self.batch * max(shape[2], 1) * max(shape[3], 1) > _MAX_PIXELS:
            raise YolithError(f"its input claims a shape of {shape}; the file is damaged, or the picture far too large")
        for each in inputs:
            if each is not picture:
                self._fix_setting(each)

    def _fix_setting(self, setting: onnx.ValueInfoProto) -> None:
        """Gives a value to an input that only the head's decoding reads, such as Paddle's `scale_factor`.

        The host scales boxes back to the picture itself, so a factor is 1, and the picture's size is the input's.
        """
        reached = {setting.name}
        for node in self._proto.graph.node:
            if reached.intersection(node.input):
                reached.update(node.output)
                if "Conv" in node.op_type:
                    raise UnsupportedModel(
                        f"its layers read a second input, {setting.name}; they may read only the picture"
                    )
        shape = [max(side, 1) for side in _declared_shape(setting)]
        is_size = shape[-1:] == [2] and any(word in setting.name for word in ("shape", "size"))
        dtype = onnx.helper.tensor_dtype_to_np_dtype(setting.type.tensor_type.elem_type)
        self.constants[setting.name] = np.broadcast_to(
            np.array(self.size or DEFAULT_SIZE if is_size else 1, dtype), shape
        )

    def _sorted_and_folded(self, waiting: list[NodeProto]) -> list[NodeProto]:
        """Converters to half precision leave their casts out of order, so the file's order cannot be relied on."""
        nodes, known = [], {"", self.input, *self.constants}
        written = {name for node in waiting for name in node.output}
        for node in waiting:  # What a subgraph reads is made an input of its node, so that the dependency shows.
            node.input.extend(written.intersection(_read_inside(node)))
        while waiting:
            later = []
            for node in waiting:
                if not known.issuperset(node.input):
                    later.append(node)
                    continue
                known.update(node.output)
                if not self.fold(node):
                    nodes.append(node)
            if len(later) == len(waiting):
                raise YolithError(f"a damaged model: {origin(later[0])} reads a value that nothing computes")
            waiting = later
        if missing := set(self.outputs) - known:
            raise YolithError(f"a damaged model: nothing computes its output {min(missing)}")
        return nodes

    def fold(self, node: NodeProto) -> bool:
        """Computes a node if its inputs are all constant, and says whether it did."""
        standard = node.domain in ("", "ai.onnx") or node.op_type in _QUANTISING
        if not standard or _subgraphs(node) or any(name and name not in self.constants for name in node.input):
            return False
        self.constants |= self.evaluate(node, self.constants)
        return True

    def evaluate(self, node: NodeProto, values: Mapping[str, Array]) -> dict[str, Array]:
        """Runs one node with ONNX's reference implementation."""
        if _subgraphs(node):
            raise refusal(node, "control flow is not supported")
        feeds = {name: values[name] for name in node.input if name}
        if node.op_type == "Cast" and attributes(node)["to"] == TensorProto.FLOAT16:
            return {node.output[0]: feeds[node.input[0]].astype(np.float32)}
        untyped = onnx.helper.make_empty_tensor_value_info
        graph = onnx.helper.make_graph([node], "node", list(map(untyped, feeds)), list(map(untyped, node.output)))
        opsets = self.opsets
        if node.op_type in _QUANTISING:  # it has these two only in their latest form
            graph.node[0].domain, opsets = "", {"": onnx.defs.onnx_opset_version()}
        try:
            with np.errstate(all="ignore"):
                results = ReferenceEvaluator(graph, opsets=opsets).run(None, feeds)
        except NotImplementedError as error:
            raise refusal(node, f"{node.op_type} is not a standard ONNX operator") from error
        return {name: _widened(np.asarray(result)) for name, result in zip(node.output, results, strict=True)}

    def operand(self, node: NodeProto, index: int, attribute: str = "") -> Array | None:
        """A node's constant input, which older opsets give as an attribute. None if it is left out."""
        if index < len(node.input) and node.input[index]:
            if node.input[index] not in self.constants:
                raise refusal(node, f"its input {node.input[index]} must be constant")
            return self.constants[node.input[index]]
        value = attributes(node).get(attribute)
        return None if value is None else np.asarray(value)

    def add_constant(self, value: Array, made_from: str = "constant") -> str:
        """The name of a layer's weights can show what the head is, so a constant keeps that of its origin."""
        name = f"{made_from} ({len(self.constants)})"
        self.constants[name] = value
        return name

    def drop_identities(self) -> None:
        """Removes the Identity nodes. The model's outputs keep their names, and the other nodes their labels."""
        sources: dict[str, str] = {}
        for node in self.nodes:
            if node.op_type == "Identity":
                sources[node.output[0]] = sources.get(node.input[0], node.input[0])
        names = {sources[name]: name for name in self.outputs if name in sources}
        names = {source: name for source, name in names.items() if source not in (self.input, *self.outputs)}
        names |= {name: names.get(source, source) for name, source in sources.items()}
        nodes = []
        for node in self.nodes:
            if node.op_type != "Identity":
                nodes.append(changed(node, [names.get(name, name) for name in node.input]))
                nodes[-1].name, nodes[-1].output[:] = label(node), [names.get(name, name) for name in node.output]
            elif (output := node.output[0]) in self.outputs and names[output] != output:  # one value is two outputs
                nodes.append(changed(node, [names[output]]))
        self.nodes = nodes


def dense_parameters(model: Model, node: NodeProto) -> tuple[Array, Array]:
    """The weights and the bias of a Gemm or a MatMul, in the shapes that a 1x1 convolution has."""
    options, weight, bias = attributes(node), np.asarray(model.operand(node, 1)), model.operand(node, 2)
    weight = options.get("alpha", 1) * (weight if options.get("transB") else weight.T)
    bias = np.zeros(len(weight)) + (0 if bias is None else options.get("beta", 1) * bias.ravel())
    return weight[..., None, None], bias
