"""Rewrites the operators that work on integers as float operators between a DequantizeLinear and a QuantizeLinear.

ONNX has three ways to store a quantised model. That one, QDQ, is the form that `quantised` removes. The other two are
the QLinear operators, and ConvInteger with a scale that is worked out for each picture.
"""

from collections import Counter

import numpy as np
from onnx import NodeProto, helper

from yolith.frontend.onnx_import.model import Array, Model, attributes, changed, label, refusal

# For each: the float operator, and its number of quantised inputs. Each of those comes with a scale and a zero point.
_QLINEAR = {
    **{f"QLinear{kind}": (kind, 2) for kind in ("Conv", "MatMul", "Add", "Mul")},
    **{f"QLinear{kind}": (kind, 1) for kind in ("Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool")},
    "QLinearConcat": ("Concat", 0),
    "QGemm": ("Gemm", 2),
}
_INTEGER = {"ConvInteger": "Conv", "MatMulInteger": "MatMul"}


def to_float_operators(model: Model) -> None:
    if any(node.op_type in (*_QLINEAR, *_INTEGER) for node in model.nodes):
        model.quantised = True
        model.nodes = [each for node in model.nodes for each in _without_qlinear(model, node)]
        _without_integer_products(model)


def _without_qlinear(model: Model, node: NodeProto) -> list[NodeProto]:
    if node.op_type not in _QLINEAR:
        return [node]
    (kind, count), names, options = _QLINEAR[node.op_type], [*node.input, "", "", ""], attributes(node)
    if options.pop("channels_last", 0):
        raise refusal(node, "it was optimised for one runtime; give the model as the quantiser wrote it")
    options.pop("opset", None)
    operands, output_coding, bias = [names[3 * i : 3 * i + 3] for i in range(count)], names[3 * count :][:2], names[8:9]
    if kind == "Concat":
        operands, bias = [names[start : start + 3] for start in range(2, len(node.input), 3)], []
    elif kind == "Gemm":
        output_coding, bias = names[7:9], names[6:7]

    by_output = {"Conv": 0, "Gemm": 0 if options.get("transB") else 1}.get(kind, -1)  # the axis of the weights' scales
    nodes = [
        helper.make_node(
            "DequantizeLinear", operand, [f"{operand[0]} (input {index} of {node.output[0]})"], axis=by_output
        )
        for index, operand in enumerate(operands)
    ]
    inputs = [each.output[0] for each in nodes]
    if any(bias):
        unit = options.get("alpha", 1) * model.constants[names[1]] * model.constants[names[4]]
        inputs.append(model.add_constant((model.constants[bias[0]] * unit).astype(np.float32)))
    real = f"{node.output[0]} (real)"
    nodes.append(helper.make_node(kind, inputs, [real], label(node), **options))
    quantise = helper.make_node("QuantizeLinear", [real, *output_coding], node.output)
    nodes.append(quantise if output_coding[0] else changed(quantise, [real], "Identity"))
    return [each for each in nodes if not model.fold(each)]


def _without_integer_products(model: Model) -> None:
    """A map that is quantised for each picture is left in float, as if its scale were 1 and its zero point 0.

    The Cast and the Mul that follow such a product turn it into real numbers, so they are folded into its weights.
    """
    readers = Counter([*model.outputs, *(name for node in model.nodes for name in node.input)])
    scales: dict[str, str] = {}  # of the maps that are quantised once and for all
    products: dict[str, int] = {}  # where in `nodes` each product with constant weights is, by its output
    nodes: list[NodeProto] = []
    for node in model.nodes:
        source = next((name for name in node.input if name in products and readers[name] == 1), None)
        if node.op_type == "QuantizeLinear":
            scales[node.output[0]] = node.input[1]
        if model.fold(node):
            continue
        if node.op_type == "DynamicQuantizeLinear":
            model.constants |= {node.output[1]: np.ones((), np.float32), node.output[2]: np.zeros((), np.uint8)}
            nodes.append(changed(node, node.input, "Identity"))
        elif node.op_type in _INTEGER:
            nodes += _float_product(model, node, scales.get(node.input[0]))
            if nodes[-1].input[1] in model.constants:
                products[node.output[0]] = len(nodes) - 1
        elif source and (factor := _factor(model, node, source)) is not None:
            product = nodes[products[source]]
            product.input[1] = model.add_constant(
                model.constants[product.input[1]] * _by_output(product, factor), product.input[1]
            )
            product.output[0], products[node.output[0]] = node.output[0], products[source]
        else:
            nodes.append(node)
    model.nodes = nodes


def _float_product(model: Model, node: NodeProto, scale: str | None) -> list[NodeProto]:
    source, weight, source_zero, weight_zero = [*node.input, "", ""][:4]
    nodes = []
    if scale:
        nodes.append(helper.make_node("DequantizeLinear", [source, scale, source_zero], [f"{node.output[0]} (input)"]))
        source = nodes[0].output[0]
    product = changed(node, [source, weight], _INTEGER[node.op_type], **attributes(node))
    if weight in model.constants:
        centred = model.constants[weight] - _by_output(product, model.constants.get(weight_zero, np.zeros(1)))
        product.input[1] = model.add_constant(
            (centred / model.constants.get(scale or "", 1)).astype(np.float32), weight
        )
    elif scale:
        raise refusal(node, "a product of two maps of integers is not supported")
    return [*nodes, product]


def _factor(model: Model, node: NodeProto, source: str) -> Array | None:
    """What a node multiplies the source by, if that is all that it does and the factor is the same for all pixels."""
    if node.op_type == "Cast":
        return np.ones(1)
    factor = model.constants.get(next((name for name in node.input if name != source), ""))
    by_channel = factor is not None and (factor.size == 1 or factor.shape[-3:] == (factor.size, 1, 1))
    return factor if node.op_type == "Mul" and by_channel else None


def _by_output(product: NodeProto, numbers: Array) -> Array:
    """Shapes one number for each output channel so that it applies to the product's weights."""
    return numbers.astype(np.float32).reshape((-1, 1, 1, 1) if product.op_type == "Conv" else -1)
