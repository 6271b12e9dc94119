"""Collects the ONNX nodes that stand for a TFLite model."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from yolith.errors import YolithError
from yolith.frontend.tflite_import.model import Model, Operator, Tensor

OPSET = 18
FOREIGN = "tflite"  # the domain of an operator that has no translation


class Builder:
    """Every ONNX value holds real numbers. A quantised tensor is a value that is quantised and dequantised at once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._nodes: list[onnx.NodeProto] = []
        self._names = {each.name for each in model.outputs}
        self._initializers: list[onnx.TensorProto] = []
        self._values = {each: f"input {index} {each.name}" for index, each in enumerate(model.inputs)}
        self._inputs = [_declared(name, each, each.dtype) for each, name in self._values.items()]
        for each in model.inputs:
            if each.scale.size:
                self._values[each] = self.node("DequantizeLinear", self._values[each], *self._coding(each))

    def constant(self, value: ArrayLike) -> str:
        """All integers are widened, since ONNX's shapes and axes have 64 bits."""
        array = np.asarray(value)
        return self._initializer(array.astype({"f": np.float32, "b": np.bool_}.get(array.dtype.kind, np.int64)))

    def value(self, tensor: Tensor) -> str:
        if tensor not in self._values:
            if tensor.value is None:
                raise YolithError(f"a damaged TFLite model: nothing computes its tensor {tensor.name!r}")
            self._values[tensor] = self.constant(tensor.value)
        return self._values[tensor]

    def inputs(self, operator: Operator) -> list[str]:
        return list(map(self.value, operator.inputs))

    def nodes(self, count: int, kind: str, *inputs: str, name: str = "", **options: Any) -> list[str]:
        """Appends a node with `count` outputs, and returns their names."""
        outputs = [f"{name or kind}:{len(self._nodes)}.{index}" for index in range(count)]
        if name and count == 1 and name not in self._names:  # a user may see it, as the name of an array
            outputs = [name]
        self._names.add(name)
        self._nodes.append(helper.make_node(kind, inputs, outputs, name, **options))
        return outputs

    def node(self, kind: str, *inputs: str, name: str = "", **options: Any) -> str:
        return self.nodes(1, kind, *inputs, name=name, **options)[0]

    def rounded(self, value: str, tensor: Tensor) -> str:
        """The value as the tensor holds it: rounded and saturated, if the tensor is quantised."""
        if not tensor.scale.size:
            return value
        coding = self._coding(tensor)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", value, *coding), *coding)

    def define(self, tensor: Tensor, value: str) -> None:
        """Says which value an operator's output is."""
        self._values[tensor] = value

    def proto(self, metadata: dict[str, str]) -> onnx.ModelProto:
        outputs: list[onnx.ValueInfoProto] = []
        for index, tensor in enumerate(self._model.outputs):
            unique = tensor.name and tensor.name not in (each.name for each in outputs)
            outputs.append(_declared(tensor.name if unique else f"output{index}", tensor, "float32"))
            self._nodes.append(helper.make_node("Identity", [self.value(tensor)], [outputs[-1].name]))
        graph = helper.make_graph(self._nodes, "model", self._inputs, outputs, self._initializers)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(FOREIGN, 1)]
        proto = helper.make_model(graph, opset_imports=opsets, producer_name="TFLite")
        helper.set_model_props(proto, metadata)
        return proto

    def _initializer(self, array: NDArray[Any]) -> str:
        self._initializers.append(numpy_helper.from_array(array, f"constant {len(self._initializers)}"))
        return str(self._initializers[-1].name)

    def _coding(self, tensor: Tensor) -> tuple[str, str]:
        scale, zero_point = np.array(tensor.scale.flat[0], np.float32), np.array(tensor.zero_point.flat[0])
        return self._initializer(scale), self._initializer(zero_point.astype(tensor.dtype))


def _declared(name: str, tensor: Tensor, dtype: str) -> onnx.ValueInfoProto:
    shape = [side if side > 0 else None for side in tensor.signature]
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
