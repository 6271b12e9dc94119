"""The ONNX nodes for each of TFLite's operators. A node's name ends in the index of its operator in the file."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tflite
from onnx import TensorProto

from yolith.frontend.onnx_import.channels_last import TO_FIRST, TO_LAST
from yolith.frontend.tflite_import.builder import FOREIGN, Builder
from yolith.frontend.tflite_import.model import NotConstant, Operator

# Gives the value of each of the operator's outputs, or None if the operator has options that cannot be translated.
type Translator = Callable[[Builder, Operator], str | list[str] | None]

_FOREVER = 2**62  # as the end of a slice
# Operators that have the same inputs in both formats, and no options.
_SAME = {
    **{kind.upper(): kind for kind in ("Add", "Sub", "Mul", "Div", "Pow", "Neg", "Abs", "Exp", "Log", "Sqrt", "Tanh")},
    **{kind.upper(): kind for kind in ("Floor", "Ceil", "Round", "Sin", "Cos", "Greater", "Less", "Equal")},
    **{kind.upper(): kind for kind in ("Relu", "PRelu", "Shape", "Tile", "Range")},
    **{
        "LOGISTIC": "Sigmoid",
        "HARD_SWISH": "HardSwish",
        "MAXIMUM": "Max",
        "MINIMUM": "Min",
        "LOG_SOFTMAX": "LogSoftmax",
    },
    **{"SELECT": "Where", "SELECT_V2": "Where", "BROADCAST_TO": "Expand"},
    **{"QUANTIZE": "Identity", "DEQUANTIZE": "Identity"},
}
# Operators that choose among decoded boxes. Only their kind matters, since the host makes that choice itself.
_SELECTING = {
    **dict.fromkeys(("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"), "NonMaxSuppression"),
    **{"TOPK_V2": "TopK", "WHERE": "NonZero"},
}
_CLIPS = {"RELU6": (0.0, 6.0), "RELU_N1_TO_1": (-1.0, 1.0), "RELU_0_TO_1": (0.0, 1.0)}
_FUSED = {code: name for name, code in vars(tflite.ActivationFunctionType).items() if name.isupper()}
_NAMES = {
    **{"CONV_2D": "conv", "DEPTHWISE_CONV_2D": "depthwise", "FULLY_CONNECTED": "dense", "MAX_POOL_2D": "pool"},
    **{"AVERAGE_POOL_2D": "mean", "RELU": "activation", "RELU6": "activation", "CONCATENATION": "concat"},
}


def translate_operator(builder: Builder, operator: Operator) -> None:
    """An operator with no translation is kept under its own name. It is refused later, unless the head cuts it off."""
    try:
        results = _TRANSLATORS[operator.kind](builder, operator) if operator.kind in _TRANSLATORS else None
    except NotConstant:
        results = None
    if results is None:
        kind, count = _SELECTING.get(operator.kind, operator.kind), len(operator.outputs)
        results = builder.nodes(count, kind, *builder.inputs(operator), name=_name(operator), domain=FOREIGN)
    if isinstance(results, str):
        results = [_with_fused_activation(builder, operator, results)]
    for tensor, value in zip(operator.outputs, results, strict=True):
        value = builder.rounded(value, tensor)
        if operator.kind in _WITH_CHANNELS_FIRST:
            value = builder.node("Transpose", value, perm=TO_LAST)
        builder.define(tensor, value)


def _name(operator: Operator) -> str:
    return f"{_NAMES.get(operator.kind, operator.kind.lower())}{operator.index}"


def _with_fused_activation(builder: Builder, operator: Operator, value: str) -> str:
    kind = _FUSED[
        operator.options.FusedActivationFunction() if hasattr(operator.options, "FusedActivationFunction") else 0
    ]
    name = f"activation{operator.index}"
    if kind in _CLIPS:
        return builder.node("Clip", value, *map(builder.constant, _CLIPS[kind]), name=name)
    return value if kind == "NONE" else builder.node(_SAME.get(kind, kind), value, name=name)


def _node(builder: Builder, operator: Operator, kind: str, *constants: Any, **options: Any) -> str:
    """A node on the operator's first input, with constants as its other inputs."""
    source = builder.value(operator.inputs[0])
    if operator.kind in _WITH_CHANNELS_FIRST:
        source = builder.node("Transpose", source, perm=TO_FIRST)
    return builder.node(kind, source, *map(builder.constant, constants), name=_name(operator), **options)


def _same(builder: Builder, operator: Operator) -> str:
    return builder.node(_SAME[operator.kind], *builder.inputs(operator), name=_name(operator))


def _window(operator: Operator) -> dict[str, Any]:
    options = operator.options
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID"
    return {"strides": [options.StrideH(), options.StrideW()], "auto_pad": padding}


def _conv(builder: Builder, operator: Operator) -> str:
    weight = operator.constant(1).transpose(TO_FIRST if operator.kind == "CONV_2D" else (3, 0, 1, 2))
    bias = [operator.constant(2)] if len(operator.inputs) > 2 else []
    dilations = [operator.options.DilationHFactor(), operator.options.DilationWFactor()]
    groups = operator.inputs[0].shape[3] // weight.shape[1]
    return _node(builder, operator, "Conv", weight, *bias, group=groups, dilations=dilations, **_window(operator))


def _transposed_conv(builder: Builder, operator: Operator) -> str:
    """Its inputs are the output's shape, the weights, the map and the bias. SAME makes the output a whole multiple."""
    weight, window = operator.constant(1).transpose(3, 0, 1, 2), _window(operator)
    excess = np.subtract(weight.shape[2:], window["strides"]) * (window["auto_pad"] != "VALID")
    source = builder.node("Transpose", builder.value(operator.inputs[2]), perm=TO_FIRST)
    constants = [builder.constant(weight), *map(builder.value, operator.inputs[3:])]
    pads = [*(excess // 2).tolist(), *(excess - excess // 2).tolist()]
    return builder.node("ConvTranspose", source, *constants, name=_name(operator), strides=window["strides"], pads=pads)


def _dense(builder: Builder, operator: Operator) -> str:
    weight, others = operator.constant(1), map(builder.value, operator.inputs[2:])
    rows = builder.node("Reshape", builder.value(operator.inputs[0]), builder.constant([-1, weight.shape[1]]))
    result = builder.node("Gemm", rows, builder.constant(weight), *others, name=_name(operator), transB=1)
    shape = operator.outputs[0].shape
    return result if len(shape) == 2 else builder.node("Reshape", result, builder.constant([-1, *shape[1:]]))


def _matmul(builder: Builder, operator: Operator) -> str:
    operands = builder.inputs(operator)
    for index, transposed in enumerate((operator.options.AdjX(), operator.options.AdjY())):
        if transposed:
            *leading, rows, columns = range(len(operator.inputs[index].shape))
            operands[index] = builder.node("Transpose", operands[index], perm=[*leading, columns, rows])
    return builder.node("MatMul", *operands, name=_name(operator))


def _pool(builder: Builder, operator: Operator) -> str:
    kernel = operator.options.FilterHeight(), operator.options.FilterWidth()
    if operator.kind == "MAX_POOL_2D":
        return _node(builder, operator, "MaxPool", kernel_shape=kernel, **_window(operator))
    if kernel == operator.inputs[0].shape[1:3] and operator.outputs[0].shape[1:3] == (1, 1):
        return _node(builder, operator, "GlobalAveragePool")  # so that it is global at any other size too
    return _node(builder, operator, "AveragePool", kernel_shape=kernel, **_window(operator))


def _resize(builder: Builder, operator: Operator) -> str:
    options = operator.options
    corners, centres = (options.AlignCorners(), options.HalfPixelCenters()) if options else (False, False)
    source, size = builder.inputs(operator)
    return builder.node(
        "Resize",
        *(builder.node("Transpose", source, perm=TO_FIRST), "", "", size),
        name=_name(operator),
        axes=[2, 3],
        mode="linear" if operator.kind == "RESIZE_BILINEAR" else "nearest",
        coordinate_transformation_mode="align_corners" if corners else "half_pixel" if centres else "asymmetric",
        nearest_mode="round_prefer_ceil" if corners or centres else "floor",
    )


def _pad(builder: Builder, operator: Operator) -> str:
    fill = [operator.constant(2).reshape(())] if len(operator.inputs) > 2 else []
    return _node(builder, operator, "Pad", operator.constant(1).T.ravel(), *fill)


def _reshape(builder: Builder, operator: Operator) -> str:
    if len(operator.inputs) == 1:
        return _node(builder, operator, "Reshape", operator.outputs[0].shape)
    return builder.node("Reshape", *builder.inputs(operator), name=_name(operator))


def _squeeze(builder: Builder, operator: Operator) -> str:
    given = operator.options and operator.options.SqueezeDimsLength()
    return _node(builder, operator, "Squeeze", *([operator.options.SqueezeDimsAsNumpy()] if given else []))


def _strided_slice(builder: Builder, operator: Operator) -> str | None:
    """Each mask has a bit for each axis: to ignore its start, to ignore its end, or to take one index and drop it."""
    options, (starts, ends, steps) = (
        operator.options,
        (operator.constant(index).astype(np.int64) for index in (1, 2, 3)),
    )
    if options.EllipsisMask() or options.NewAxisMask():
        return None
    axes = np.arange(len(starts))
    from_start, to_end, dropped = (
        mask >> axes & 1 == 1 for mask in (options.BeginMask(), options.EndMask(), options.ShrinkAxisMask())
    )
    starts = np.where(from_start, np.where(steps > 0, 0, -1), starts)
    ends = np.where(to_end, np.sign(steps) * _FOREVER, ends)
    ends = np.where(dropped, np.where(starts == -1, _FOREVER, starts + 1), ends)
    result = _node(builder, operator, "Slice", starts, ends, axes, np.where(dropped, 1, steps))
    return builder.node("Squeeze", result, builder.constant(axes[dropped])) if dropped.any() else result


def _slice(builder: Builder, operator: Operator) -> str:
    starts, sizes = operator.constant(1).astype(np.int64), operator.constant(2)
    return _node(builder, operator, "Slice", starts, np.where(sizes < 0, _FOREVER, starts + sizes))


def _split(builder: Builder, operator: Operator) -> list[str]:
    source, axis = (1, 0) if operator.kind == "SPLIT" else (0, 2)
    along = int(operator.constant(axis).item())
    inputs = builder.value(operator.inputs[source]), builder.constant([each.shape[along] for each in operator.outputs])
    return builder.nodes(len(operator.outputs), "Split", *inputs, name=_name(operator), axis=along)


def _concat(builder: Builder, operator: Operator) -> str:
    parts, axis = builder.inputs(operator), operator.options.Axis()
    if operator.kind == "PACK":
        parts = [builder.node("Unsqueeze", part, builder.constant([axis])) for part in parts]
    return builder.node("Concat", *parts, name=_name(operator), axis=axis)


def _unpack(builder: Builder, operator: Operator) -> list[str]:
    axis = operator.options.Axis()
    return [_node(builder, operator, "Gather", index, axis=axis) for index in range(len(operator.outputs))]


def _gather(builder: Builder, operator: Operator) -> str:
    return builder.node("Gather", *builder.inputs(operator), name=_name(operator), axis=operator.options.Axis())


def _reduce(builder: Builder, operator: Operator) -> str:
    kind = {"MEAN": "ReduceMean", "SUM": "ReduceSum", "REDUCE_MAX": "ReduceMax"}[operator.kind]
    return _node(builder, operator, kind, operator.constant(1).ravel(), keepdims=int(operator.options.KeepDims()))


def _softmax(builder: Builder, operator: Operator) -> str:
    (source,), beta = builder.inputs(operator), operator.options.Beta()
    scaled = source if beta == 1 else builder.node("Mul", source, builder.constant(beta))
    return builder.node("Softmax", scaled, name=_name(operator), axis=-1)


def _cast(builder: Builder, operator: Operator) -> str:
    kind = np.dtype(operator.outputs[0].dtype).kind
    return _node(
        builder, operator, "Cast", to={"f": TensorProto.FLOAT, "b": TensorProto.BOOL}.get(kind, TensorProto.INT64)
    )


# ONNX has these only for maps with their channels first, so they are put between two transposes.
_WITH_CHANNELS_FIRST: dict[str, Translator] = {
    **dict.fromkeys(("CONV_2D", "DEPTHWISE_CONV_2D"), _conv),
    "TRANSPOSE_CONV": _transposed_conv,
    **dict.fromkeys(("MAX_POOL_2D", "AVERAGE_POOL_2D"), _pool),
    **dict.fromkeys(("RESIZE_NEAREST_NEIGHBOR", "RESIZE_BILINEAR"), _resize),
    "SPACE_TO_DEPTH": lambda builder, each: _node(builder, each, "SpaceToDepth", blocksize=each.options.BlockSize()),
    "DEPTH_TO_SPACE": lambda builder, each: _node(builder, each, "DepthToSpace", blocksize=each.options.BlockSize()),
}
_TRANSLATORS: dict[str, Translator] = {
    **_WITH_CHANNELS_FIRST,
    **dict.fromkeys(_SAME, _same),
    **dict.fromkeys(_CLIPS, lambda builder, each: _node(builder, each, "Clip", *_CLIPS[each.kind])),
    "LEAKY_RELU": lambda builder, each: _node(builder, each, "LeakyRelu", alpha=each.options.Alpha()),
    "SQUARE": lambda builder, each: _node(builder, each, "Pow", 2.0),
    "RSQRT": lambda builder, each: _node(builder, each, "Pow", -0.5),
    "FULLY_CONNECTED": _dense,
    "BATCH_MATMUL": _matmul,
    **dict.fromkeys(("PAD", "PADV2"), _pad),
    "RESHAPE": _reshape,
    "SQUEEZE": _squeeze,
    "EXPAND_DIMS": lambda builder, each: _node(builder, each, "Unsqueeze", each.constant(1).ravel()),
    "TRANSPOSE": lambda builder, each: _node(builder, each, "Transpose", perm=each.constant(1).tolist()),
    "STRIDED_SLICE": _strided_slice,
    "SLICE": _slice,
    **dict.fromkeys(("SPLIT", "SPLIT_V"), _split),
    **dict.fromkeys(("CONCATENATION", "PACK"), _concat),
    "UNPACK": _unpack,
    "GATHER": _gather,
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX"), _reduce),
    "ARG_MAX": lambda builder, each: _node(builder, each, "ArgMax", axis=int(each.constant(1).item()), keepdims=0),
    "SOFTMAX": _softmax,
    "CAST": _cast,
}
