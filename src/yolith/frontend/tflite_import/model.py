"""A TFLite file's tensors and operators, with its constants dequantised."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel, YolithError
from yolith.frontend.tflite_import.sparse import densified


def _names(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if isinstance(value, int) and name[0] != "_"}


_OPERATORS, _OPTIONS, _TYPES = map(_names, (tflite.BuiltinOperator, tflite.BuiltinOptions, tflite.TensorType))
_DTYPES = ("float32", "float16", "uint8", "int8", "int16", "int32", "int64", "bool")


class NotConstant(Exception):
    """An input that an operator's translation needs to know is computed while the model runs."""


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    shape: tuple[int, ...]
    signature: tuple[int, ...]  # the shape, with -1 for each side that may change
    dtype: str
    scale: NDArray[np.float64]  # empty unless the tensor is quantised
    zero_point: NDArray[np.float64]
    value: NDArray[Any] | None  # the real numbers of a constant


@dataclass(frozen=True, eq=False)
class Operator:
    index: int
    kind: str
    inputs: tuple[Tensor, ...]  # without the optional ones that are left out
    outputs: tuple[Tensor, ...]
    options: Any  # the schema's table of options for this kind

    def constant(self, index: int) -> NDArray[Any]:
        if (value := self.inputs[index].value) is None:
            raise NotConstant
        return value


class Model:
    def __init__(self, path: Path) -> None:
        self._bytes = path.read_bytes()
        if not tflite.Model.ModelBufferHasIdentifier(self._bytes, 0):
            raise YolithError("not a TFLite model, or a truncated or damaged one")
        self._model = tflite.Model.GetRootAs(self._bytes, 0)
        graph = self._model.Subgraphs(0)
        tensors = [self._tensor(graph.Tensors(index)) for index in range(graph.TensorsLength())]

        def listed(count: int, index_at: Callable[[int], int]) -> tuple[Tensor, ...]:
            return tuple(tensors[index] for index in map(index_at, range(count)) if index >= 0)

        self.operators: list[Operator] = []
        for index in range(graph.OperatorsLength()):
            table = graph.Operators(index)
            code = self._model.OperatorCodes(table.OpcodeIndex())
            kind = _OPERATORS.get(max(code.BuiltinCode(), code.DeprecatedBuiltinCode()), "unknown")
            if kind == "CUSTOM":
                kind = code.CustomCode().decode(errors="replace")
            inputs, outputs = listed(table.InputsLength(), table.Inputs), listed(table.OutputsLength(), table.Outputs)
            if kind in ("DEQUANTIZE", "DENSIFY") and inputs[0].value is not None:  # weights that are stored compactly
                tensors[table.Outputs(0)] = inputs[0]
            else:
                self.operators.append(Operator(index, kind, inputs, outputs, _options(table)))
        self.inputs = listed(graph.InputsLength(), graph.Inputs)
        self.outputs = listed(graph.OutputsLength(), graph.Outputs)

    def _tensor(self, table: Any) -> Tensor:
        name, dtype = (table.Name() or b"").decode(errors="replace"), _TYPES.get(table.Type(), "unknown").lower()
        if dtype not in _DTYPES:
            raise UnsupportedModel(f"tensor {name} is of the type {dtype}, which is not supported")
        shape = _shape(table)
        scale = zero_point = np.empty(0)
        if (quantization := table.Quantization()) and quantization.ScaleLength() and "int" in dtype:
            # A bias has only one axis, whatever axis the file gives for its scales.
            axis = quantization.QuantizedDimension() if len(shape) > 1 else 0
            scale, zero_point = (
                np.reshape(part, [-1] + [1] * (len(shape) - 1 - axis if np.size(part) > 1 else 0)).astype(np.float64)
                for part in (quantization.ScaleAsNumpy(), quantization.ZeroPointAsNumpy())
            )
        buffer = self._model.Buffers(table.Buffer())
        data = (
            buffer.DataAsNumpy() if buffer.DataLength() else memoryview(self._bytes)[buffer.Offset() :][: buffer.Size()]
        )
        value = None
        if len(data):
            value = np.frombuffer(data, np.dtype(dtype).newbyteorder("<"))
            value = densified(value, shape, table.Sparsity()) if table.Sparsity() else value.reshape(shape)
            value = ((value - zero_point) * scale).reshape(shape) if scale.size else value
        signature = tuple(map(table.ShapeSignature, range(table.ShapeSignatureLength()))) or shape
        return Tensor(name, shape, signature, dtype, scale, zero_point, value)


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(tensor.Shape(axis) for axis in range(tensor.ShapeLength()))


def _options(operator: Any) -> Any:
    table, kind = operator.BuiltinOptions(), getattr(tflite, _OPTIONS.get(operator.BuiltinOptionsType(), ""), None)
    if table is None or kind is None:
        return None
    options = kind()
    options.Init(table.Bytes, table.Pos)
    return options
