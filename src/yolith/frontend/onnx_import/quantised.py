"""Turns a quantised model into the float model that its integers stand for. This pass serves both ONNX and TFLite.

Weights are multiplied by their scales, and the rounding of maps is dropped. Their saturation is dropped too, except
where it does the work of a ReLU or a ReLU6, since quantisers leave such an activation out of the file.
"""

from typing import NamedTuple

import numpy as np
from onnx import NodeProto, helper

from yolith.frontend.onnx_import.integer_operators import to_float_operators
from yolith.frontend.onnx_import.model import Array, Model, changed, label, refusal

_WEIGHTED = ("Conv", "ConvTranspose", "Gemm", "MatMul")
_MAY_HIDE_AN_ACTIVATION = (*_WEIGHTED, "BatchNormalization", "Add", "Sub", "Mul", "Div")
_POOLS = ("MaxPool", "AveragePool", "GlobalAveragePool", "ReduceMean")
_MOVES = (
    *("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Split", "Slice", "Gather", "Concat", "Identity"),
    *("MaxPool", "Resize", "Pad", "SpaceToDepth", "DepthToSpace", "Expand", "Tile"),
)
_NEAR_SIX = 0.01  # a map that saturates within this distance of 6 has a ReLU6


class _Coding(NamedTuple):
    """An integer q stands for (q - zero_point) * scale."""

    scale: Array
    zero_point: Array  # in the type of the integers

    @property
    def limits(self) -> tuple[float, float]:
        """The real values at which a map saturates."""
        codes = np.iinfo(self.zero_point.dtype)
        low, high = (
            float(((end - self.zero_point.astype(float)) * self.scale).max()) for end in (codes.min, codes.max)
        )
        return low, high


def dequantise(model: Model) -> None:
    to_float_operators(model)
    if not model.quantised and not any(node.op_type in ("QuantizeLinear", "DequantizeLinear") for node in model.nodes):
        return
    model.quantised = True
    saturations = _drop_rounding(model)
    _restore_activations(model, saturations)
    model.drop_identities()


def _drop_rounding(model: Model) -> dict[str, tuple[float, float]]:
    """Replaces each QuantizeLinear and DequantizeLinear by an Identity. Returns where each quantised map saturates."""
    saturations: dict[str, tuple[float, float]] = {}
    codings: dict[str, _Coding] = {}  # of the values that are integers in the file
    pictures, nodes = {model.input}, []
    for node in model.nodes:
        if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            zero_point = model.operand(node, 2)
            coding = _Coding(
                np.asarray(model.operand(node, 1)), np.zeros((), np.uint8) if zero_point is None else zero_point
            )
            if node.input[0] in pictures and _shows_both_ends(model, coding):
                model.input_limits = model.input_limits or coding.limits
            if node.op_type == "QuantizeLinear":
                saturations[node.input[0]], codings[node.output[0]] = coding.limits, coding
            node = changed(node, node.input[:1], "Identity")
        elif node.op_type != "Shape" and (
            held := next((codings[name] for name in node.input if name in codings), None)
        ):
            node = _on_real_numbers(model, node, held)
            codings |= dict.fromkeys(node.output, held)
        if node.op_type in ("Identity", "Transpose", "Reshape", "Cast") and node.input[0] in pictures:
            pictures.add(node.output[0])
        nodes.append(node)
    model.nodes = nodes
    return saturations


def _shows_both_ends(model: Model, coding: _Coding) -> bool:
    """A symmetric quantiser gives pictures in 0..1 the same limits as pictures in -1..1. TFLite's int8 is never one."""
    if model.takes_integers or coding.zero_point.dtype.kind == "u" or coding.zero_point.any():
        return True
    return bool(model.producer == "TFLite" and coding.zero_point.dtype == np.int8)


def _on_real_numbers(model: Model, node: NodeProto, coding: _Coding) -> NodeProto:
    """An operator that moves a quantised map's integers, as one that moves the numbers that they stand for."""
    if node.op_type not in _MOVES or (node.op_type == "Concat" and model.constants.keys() & node.input):
        raise refusal(node, "works on a quantised map's integers in a way that is not supported; export it as QDQ")
    if node.op_type != "Pad":
        return node
    code = model.operand(node, 2)
    fill = ((0 if code is None else code) - coding.zero_point.astype(float)) * coding.scale
    return changed(node, [*node.input[:2], model.add_constant(fill.astype(np.float32)), *node.input[3:]])


def _restore_activations(model: Model, saturations: dict[str, tuple[float, float]]) -> None:
    """A map that saturates at zero gets a ReLU6 if it also saturates by 6, and otherwise a ReLU."""
    writers = {name: node for node in model.nodes for name in node.output}
    inner, nodes = _inner_maps(model), []
    for node in model.nodes:
        low, high = saturations.get(node.output[0], (-np.inf, np.inf))
        has_one = node.op_type == "Relu" or (node.op_type == "Clip" and _bounds(model, node) == (0, 6))
        layer = writers.get(node.input[0], node) if has_one else node
        of_two_maps = len({name for name in layer.input if name and name not in model.constants}) > 1
        if (
            low < 0
            or node.output[0] not in inner
            or layer.op_type not in _MAY_HIDE_AN_ACTIVATION
            or (of_two_maps and layer.op_type != "Add")
            or (has_one and high >= 6 + _NEAR_SIX)
        ):
            nodes.append(node)
            continue
        # The two are the same within a range that ends below 6, and after a sum a ReLU costs no layer.
        capped = high < 6 + _NEAR_SIX and not (of_two_maps and high < 6 - _NEAR_SIX)
        source, name = node.input[0], node.name
        if not has_one:
            source, name = f"{node.output[0]} (before its activation)", f"{label(node)}.activation"
            nodes.append(changed(node, node.input))
            nodes[-1].name, nodes[-1].output[0] = label(node), source
        nodes.append(_clip(model, source, node.output[0], name, 6.0 if capped else np.inf))
    model.nodes = nodes


def _inner_maps(model: Model) -> set[str]:
    """The maps after the first layer that a further layer reads, or that are outputs as they stand.

    A head's decoding is left out. Its values happen to be positive on real pictures, but need not be on made-up logits.
    """
    after_a_layer, decoding = set[str](), set[str]()
    for node in model.nodes:
        if node.op_type in _WEIGHTED or after_a_layer.intersection(node.input):
            after_a_layer.update(node.output)
        if node.op_type in ("Softmax", "Exp") or decoding.intersection(node.input):
            decoding.update(node.output)
    read, given = set[str](), {name for name in model.outputs if len(model.file_shapes.get(name, (0,) * 4)) == 4}
    for node in reversed(model.nodes):
        if node.op_type in _WEIGHTED + _POOLS or read.intersection(node.output):
            read.update(node.input)
        if node.op_type in ("Identity", "Transpose") and node.output[0] in given:
            given.add(node.input[0])
    return after_a_layer & (read | (given - decoding))


def _bounds(model: Model, clip: NodeProto) -> tuple[float | None, ...]:
    bounds = model.operand(clip, 1, "min"), model.operand(clip, 2, "max")
    return tuple(None if bound is None else float(bound.item()) for bound in bounds)


def _clip(model: Model, source: str, output: str, name: str, ceiling: float) -> NodeProto:
    if model.opsets[""] < 11:
        return helper.make_node("Clip", [source], [output], name, min=0.0, max=ceiling)
    bounds = (model.add_constant(np.array(bound, np.float32)) for bound in (0, ceiling))
    return helper.make_node("Clip", [source, *bounds], [output], name)
