"""An ONNX file with its constant subgraphs folded and its half-precision numbers widened."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto
from onnx.reference import ReferenceEvaluator

from yolith.errors import UnsupportedModel, YolithError

type Array = NDArray[Any]


def attributes(node: NodeProto) -> dict[str, Any]:
    values = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def label(node: NodeProto) -> str:
    return str(node.name or node.output[0])


def origin(node: NodeProto) -> str:
    return f"node {label(node)} ({node.op_type})"


def refusal(node: NodeProto, reason: str) -> UnsupportedModel:
    return UnsupportedModel(f"{origin(node)}: {reason}")


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype == np.float16 else array


class Model:
    def __init__(self, path: Path) -> None:
        try:
            proto = onnx.load(path, format="protobuf")
        except DecodeError as error:
            raise YolithError("not an ONNX model, or a truncated or damaged one") from error
        except onnx.checker.ValidationError as error:
            raise YolithError(f"its weights are kept in another file, which cannot be read: {error}") from error
        if not proto.graph.node:
            raise YolithError("not an ONNX model, or an empty one")
        self.opsets = {entry.domain: entry.version for entry in proto.opset_import}
        self.metadata = {entry.key: entry.value for entry in proto.metadata_props}
        self.producer = proto.producer_name
        self.outputs = [output.name for output in proto.graph.output]
        self.constants = {each.name: _widened(onnx.numpy_helper.to_array(each)) for each in proto.graph.initializer}
        self._read_input([each for each in proto.graph.input if each.name not in self.constants])

        self.nodes: list[NodeProto] = []  # those that depend on the input, each after its own inputs
        waiting, known = list(proto.graph.node), {"", self.input, *self.constants}
        while waiting:  # Converters to half precision leave their casts out of order.
            later = []
            for node in waiting:
                if not known.issuperset(node.input):
                    later.append(node)
                    continue
                known.update(node.output)
                if not self.fold(node):
                    self.nodes.append(node)
            if len(later) == len(waiting):
                raise refusal(later[0], "reads a value that nothing computes")
            waiting = later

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

    def _read_input(self, inputs: list[onnx.ValueInfoProto]) -> None:
        if len(inputs) != 1:
            raise UnsupportedModel(f"has {len(inputs)} inputs; a detector has one, the picture")
        self.input = inputs[0].name
        tensor = inputs[0].type.tensor_type
        shape = [dimension.dim_value for dimension in tensor.shape.dim]  # 0 where dynamic
        self.channels_last = len(shape) == 4 and shape[1] not in (1, 3) and shape[3] in (1, 3)
        if self.channels_last:
            shape.insert(1, shape.pop())
        floating = tensor.elem_type in (TensorProto.FLOAT, TensorProto.FLOAT16)
        self.takes_bytes = tensor.elem_type == TensorProto.UINT8
        if len(shape) != 4 or shape[1] not in (1, 3) or not (floating or self.takes_bytes):
            found = onnx.helper.printable_type(inputs[0].type) + f" {shape}"
            raise UnsupportedModel(
                f"input {self.input} is {found}; it must be float or uint8 [batch, 1 or 3, height, width]"
            )
        self.batch, self.channels = max(shape[0], 1), shape[1]
        self.size = (shape[2], shape[3]) if min(shape[2:]) > 0 else None

    def fold(self, node: NodeProto) -> bool:
        """Computes a node whose inputs are all constant, and says whether it was one."""
        if any(name and name not in self.constants for name in node.input):
            return False
        self.constants |= self.evaluate(node, self.constants)
        return True

    def evaluate(self, node: NodeProto, values: Mapping[str, Array]) -> dict[str, Array]:
        if any(attribute.HasField("g") for attribute in node.attribute):
            raise refusal(node, "control flow is not supported")
        feeds = {name: values[name] for name in node.input if name}
        if node.op_type == "Cast" and attributes(node)["to"] == TensorProto.FLOAT16:
            return {node.output[0]: feeds[node.input[0]].astype(np.float32)}
        untyped = onnx.helper.make_empty_tensor_value_info
        graph = onnx.helper.make_graph([node], "node", list(map(untyped, feeds)), list(map(untyped, node.output)))
        try:
            with np.errstate(all="ignore"):
                results = ReferenceEvaluator(graph, opsets=self.opsets).run(None, feeds)
        except NotImplementedError as error:
            raise refusal(node, "not a standard ONNX operator") from error
        return {name: _widened(np.asarray(result)) for name, result in zip(node.output, results, strict=True)}

    def operand(self, node: NodeProto, index: int, attribute: str = "") -> Array | None:
        """A node's constant input, which older opsets give as an attribute. None where it is left out."""
        if index < len(node.input) and node.input[index]:
            if node.input[index] not in self.constants:
                raise refusal(node, f"its input {node.input[index]} must be constant")
            return self.constants[node.input[index]]
        value = attributes(node).get(attribute)
        return None if value is None else np.asarray(value)


def dense_parameters(model: Model, node: NodeProto) -> tuple[Array, Array]:
    """A Gemm's or a MatMul's weights and bias, as a 1x1 convolution has them."""
    options, weight, bias = attributes(node), np.asarray(model.operand(node, 1)), model.operand(node, 2)
    weight = options.get("alpha", 1) * (weight if options.get("transB") else weight.T)
    bias = np.zeros(len(weight)) + (0 if bias is None else options.get("beta", 1) * bias.ravel())
    return weight[..., None, None], bias
