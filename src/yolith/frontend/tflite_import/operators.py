"""Translates TFLite's operators into the nodes and steps of a draft. A node's name ends in its operator's index."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tflite
from numpy.typing import NDArray

from yolith.errors import UnsupportedModel
from yolith.frontend.normalisation import UNCHANGED, Rescale
from yolith.frontend.passes.draft import Activate, Affine, Average, Pad, Step
from yolith.frontend.tflite_import.model import Model, Operator, Tensor
from yolith.ir.graph import IMAGE, Activation, Add, Conv, MaxPool, Node, Padding

_FUSED = {
    tflite.ActivationFunctionType.NONE: Activation(),
    tflite.ActivationFunctionType.RELU: Activation("relu"),
    tflite.ActivationFunctionType.RELU6: Activation("relu6"),
}
_SIX = 0.01  # how near to 6 a quantised map must saturate, for that to be a ReLU6


class _Map(NamedTuple):
    name: str
    channels: int
    size: tuple[int, int]


class Translator:
    def __init__(self, model: Model, size: tuple[int, int]) -> None:
        self.nodes: dict[str, Node | Step] = {}
        self.picture = model.input  # or its quantised form, where the model takes floats and quantises them itself
        self.rescale = UNCHANGED  # what the model does to the picture before its first layer
        self.scoring: str | None = None  # the operator that turns logits into scores
        self._maps = {model.input: _Map(IMAGE, model.input.shape[3], size)}
        self._readers = Counter(tensor for operator in model.operators for tensor in operator.inputs)
        for operator in model.operators:
            # The rest work out the shapes for reshaping, which a map of one pixel does not need.
            if operator.kind == "SHAPE" or self._maps.keys().isdisjoint(operator.inputs):
                continue
            if operator.kind not in _TRANSLATORS:
                raise operator.refusal(f"not supported; these are: {', '.join(sorted(_TRANSLATORS))}")
            if self.scoring and operator.kind not in ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE"):
                raise operator.refusal(f"comes after {self.scoring}, which is supported only as the last step")
            self._maps[operator.output] = _TRANSLATORS[operator.kind](self, operator)

    def logits(self, output: Tensor) -> tuple[str, int]:
        """The last node, and its channels."""
        logits = self._maps[output]
        if logits.size != (1, 1):
            raise UnsupportedModel("does not end in an average over the whole map, as a classifier must")
        return logits.name, logits.channels

    def _source(self, operator: Operator, index: int = 0) -> _Map:
        return self._maps[operator.inputs[index]]

    def _emit(self, node: Node | Step, channels: int, size: tuple[int, int]) -> _Map:
        self.nodes[node.name] = node
        return _Map(node.name, channels, size)

    def _activated(self, operator: Operator, source: _Map, activation: Activation) -> _Map:
        if activation == Activation():
            return source
        return self._emit(Activate(f"activation{operator.index}", (source.name,), activation), *source[1:])

    def _convolve(self, operator: Operator, kind: str, weight: NDArray[Any]) -> _Map:
        """`weight` is [out, in / groups, rows, columns]."""
        source, options = self._source(operator), operator.options
        if (options.DilationHFactor(), options.DilationWFactor()) != (1, 1):
            raise operator.refusal("dilation is not supported")
        stride, padding, size = _window(operator, source.size, weight.shape[2:])
        return self._emit(_weighted(operator, kind, source, weight, stride, padding), len(weight), size)

    def _conv(self, operator: Operator) -> _Map:
        return self._convolve(operator, "conv", operator.constant(1).transpose(0, 3, 1, 2))

    def _depthwise(self, operator: Operator) -> _Map:
        return self._convolve(operator, "depthwise", operator.constant(1).transpose(3, 0, 1, 2))

    def _dense(self, operator: Operator) -> _Map:
        source, weight = self._source(operator), operator.constant(1)
        if source.size != (1, 1):
            raise operator.refusal("a dense layer is supported only after an average over the whole map")
        conv = _weighted(operator, "dense", source, weight[..., None, None], 1, Padding())
        return self._emit(conv, len(weight), (1, 1))

    def _mean(self, operator: Operator) -> _Map:
        source, shape = self._source(operator), operator.inputs[0].shape
        if operator.kind == "MEAN":
            whole = len(shape) == 4 and set((operator.constant(1) % 4).flat) == {1, 2}
        else:
            window = operator.options.FilterHeight(), operator.options.FilterWidth()
            whole = window == shape[1:3] and operator.output.shape[1:3] == (1, 1)
        if not whole:
            raise operator.refusal("only the average over all rows and columns is supported")
        mean = self._emit(Average(f"mean{operator.index}", (source.name,)), source.channels, (1, 1))
        return self._activated(operator, mean, _fused(operator))

    def _max_pool(self, operator: Operator) -> _Map:
        source, side = self._source(operator), operator.options.FilterHeight()
        if side != operator.options.FilterWidth():
            raise operator.refusal("only a square window is supported")
        stride, padding, size = _window(operator, source.size, (side, side))
        pool = MaxPool(f"pool{operator.index}", (source.name,), side, stride, padding)
        return self._activated(operator, self._emit(pool, source.channels, size), _fused(operator))

    def _pad(self, operator: Operator) -> _Map:
        source = self._source(operator)
        batch, (top, bottom), (left, right), channels = operator.constant(1).tolist()
        if any(batch + channels):
            raise operator.refusal("only rows and columns can be padded")
        size = source.size[0] + top + bottom, source.size[1] + left + right
        pad = Pad(f"pad{operator.index}", (source.name,), Padding(top, left, bottom, right), 0.0, str(operator))
        return self._emit(pad, source.channels, size)

    def _rectify(self, operator: Operator) -> _Map:
        activation = Activation("relu" if operator.kind == "RELU" else "relu6")
        return self._activated(operator, self._source(operator), activation)

    def _arithmetic(self, operator: Operator) -> _Map:
        if all(tensor in self._maps for tensor in operator.inputs):
            return self._add(operator)
        index = int(operator.inputs[1] in self._maps)
        source, constant = self._source(operator, index), operator.constant(1 - index).astype(np.float64)
        if constant.shape[-1:] not in ((), (constant.size,)) or (index and operator.kind == "DIV"):
            raise operator.refusal("its constant must be one number, or a scale or bias for each channel")
        function = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply, "DIV": np.divide}[operator.kind]
        at_zero, at_one = (function(constant, x) if index else function(x, constant) for x in (0, 1))
        rescale = Rescale.of(at_one - at_zero, at_zero)
        if not self.nodes and _fused(operator) == Activation() and self._readers[operator.inputs[index]] == 1:
            self.rescale = self.rescale.then(rescale)
            return source
        scaled = self._emit(Affine(f"scale{operator.index}", (source.name,), *rescale), *source[1:])
        return self._activated(operator, scaled, _activation(operator))

    def _add(self, operator: Operator) -> _Map:
        first, second = self._source(operator, 0), self._source(operator, 1)
        if operator.kind != "ADD" or first[1:] != second[1:]:
            raise operator.refusal("two maps can only be added, and only if they have one shape")
        total = self._emit(Add(f"add{operator.index}", (first.name, second.name)), first.channels, first.size)
        activation = _activation(operator)
        if activation.kind == "relu6" and operator.output.limits[1] < 6 - _SIX:
            activation = Activation("relu")  # the same within the map's range, and after a sum it costs no layer
        return self._activated(operator, total, activation)

    def _reshape(self, operator: Operator) -> _Map:
        if self._source(operator).size != (1, 1):
            raise operator.refusal("a map cannot change its shape, unless it is one pixel")
        return self._source(operator)

    def _requantise(self, operator: Operator) -> _Map:
        if operator.inputs[0] is self.picture and self.picture.dtype == "float32":
            self.picture = operator.output
        return self._source(operator)

    def _score(self, operator: Operator) -> _Map:
        if operator.kind == "SOFTMAX" and operator.options.Beta() != 1:
            raise operator.refusal(f"beta is {operator.options.Beta():g}; only 1 is supported")
        self.scoring = operator.kind
        return self._source(operator)


_TRANSLATORS: dict[str, Callable[[Translator, Operator], _Map]] = {
    "CONV_2D": Translator._conv,
    "DEPTHWISE_CONV_2D": Translator._depthwise,
    "FULLY_CONNECTED": Translator._dense,
    "MAX_POOL_2D": Translator._max_pool,
    "PAD": Translator._pad,
    **dict.fromkeys(("MEAN", "AVERAGE_POOL_2D"), Translator._mean),
    **dict.fromkeys(("RELU", "RELU6"), Translator._rectify),
    **dict.fromkeys(("ADD", "SUB", "MUL", "DIV"), Translator._arithmetic),
    **dict.fromkeys(("RESHAPE", "SQUEEZE"), Translator._reshape),
    **dict.fromkeys(("QUANTIZE", "DEQUANTIZE", "CAST"), Translator._requantise),
    **dict.fromkeys(("SOFTMAX", "LOGISTIC"), Translator._score),
}


def _window(operator: Operator, size: tuple[int, int], kernel: tuple[int, ...]) -> tuple[int, Padding, tuple[int, int]]:
    """Stride, padding and the output's size. SAME puts the odd pixel below and to the right."""
    stride, sides = operator.options.StrideH(), np.array(size)
    if stride != operator.options.StrideW():
        raise operator.refusal(f"strides {stride}x{operator.options.StrideW()}; they must be the same along both axes")
    total = np.zeros(2, int)
    if operator.options.Padding() == tflite.Padding.SAME:
        total = np.maximum((sides - 1) // stride * stride + kernel - sides, 0)
    rows, columns = ((sides + total - kernel) // stride + 1).tolist()
    if min(rows, columns) < 1:
        raise operator.refusal(f"its input of {size[0]}x{size[1]} is smaller than its kernel")
    return stride, Padding(*(total // 2).tolist(), *(total - total // 2).tolist()), (rows, columns)


def _weighted(operator: Operator, kind: str, source: _Map, weight: NDArray[Any], stride: int, padding: Padding) -> Conv:
    bias = operator.constant(2) if len(operator.inputs) > 2 else np.zeros(len(weight))
    weight, bias = weight.astype(np.float32, order="C"), bias.astype(np.float32)
    groups = source.channels // weight.shape[1]
    return Conv(f"{kind}{operator.index}", (source.name,), weight, bias, stride, padding, groups, _activation(operator))


def _fused(operator: Operator) -> Activation:
    code = operator.options.FusedActivationFunction() if hasattr(operator.options, "FusedActivationFunction") else 0
    if code not in _FUSED:
        raise operator.refusal("its fused activation is neither ReLU nor ReLU6")
    return _FUSED[code]


def _activation(operator: Operator) -> Activation:
    """Converters drop a ReLU or ReLU6 whose work the saturation of a quantised map does."""
    fused, (low, high) = _fused(operator), operator.output.limits
    if low < 0 or fused.kind == "relu6":
        return fused
    return Activation("relu6" if high < 6 + _SIX else "relu")
