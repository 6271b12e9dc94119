"""Translates arithmetic and activations: the operators that work on each value of a map by itself."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from onnx import NodeProto

from yolith.frontend.onnx_import import activation
from yolith.frontend.onnx_import.model import Array, Shape, attributes, changed, label, origin, refusal
from yolith.frontend.onnx_import.values import Candidate, Pending, Value, Written
from yolith.frontend.onnx_import.writer import UNCONNECTED, Writer, finished_steps
from yolith.frontend.passes.steps import Affine, BatchNorm, Multiply, PRelu, Step
from yolith.ir.graph import Add

_ARITHMETIC = ("Add", "Sub", "Mul", "Div")
# Candidates of two values match if they have the very same tuple of steps, so each value's are made only once.
_CANDIDATES: WeakKeyDictionary[Pending, tuple[Candidate, ...]] = WeakKeyDictionary()


def batch_norm(writer: Writer, node: NodeProto) -> Value:
    scale, bias, mean, variance = (np.asarray(writer.model.operand(node, i), np.float64) for i in (1, 2, 3, 4))
    deviation = np.sqrt(variance + attributes(node).get("epsilon", 1e-5))
    step = BatchNorm(label(node), UNCONNECTED, scale, bias, mean, deviation)
    return _followed_by(writer, node, writer.first_input(node), step)


def pointwise(writer: Writer, node: NodeProto) -> Value:
    values = {name: writer.values[name] for name in node.input if name in writer.values}
    constants = {name: writer.model.constants[name] for name in node.input if name and name not in values}
    if node.op_type == "HardSigmoid" and not np.allclose(line := _hard_sigmoid_input(node), (1, 0), atol=1e-3):
        scaled = _followed_by(writer, node, writer.first_input(node), Affine(label(node), UNCONNECTED, *line))
        return _apply_to_curves(writer, changed(node, node.input, alpha=1 / 6, beta=0.5), {node.input[0]: scaled}, {})
    if _is_sum(node, values):
        return _add(writer, node)
    maps = {name: writer.pending(node, value) for name, value in values.items()}
    first = next(iter(maps.values()))
    if not all(_same_root(first, value) for value in maps.values()):
        return _add(writer, node) if node.op_type == "Sub" else _multiply(writer, node)

    linear = node.op_type in _ARITHMETIC and constants and not (node.op_type == "Div" and node.input[1] in maps)
    on_the_picture = linear and first.source in writer.pictures and not first.steps and first.curve is activation.PROBE
    if not on_the_picture and all(np.unique(constant).size == 1 for constant in constants.values()):
        scalars = {name: constant.ravel()[:1].reshape(()) for name, constant in constants.items()}
        return _apply_to_curves(writer, node, maps, scalars)
    by_channel = {name: _by_channel(node, constant, first.shape) for name, constant in constants.items()}
    if node.op_type == "PRelu" and node.input[1] in by_channel:
        return _followed_by(writer, node, first, PRelu(label(node), UNCONNECTED, by_channel[node.input[1]]))
    if not linear:
        raise refusal(node, "its constant must be one number")
    step = _as_affine(writer, node, by_channel, np.float64 if on_the_picture else np.float32)
    if on_the_picture:
        rescaled = writer.write(first.shape, replace(step, name=f"{step.name}.step", inputs=(first.source,)))
        writer.pictures.add(rescaled.name)
        return rescaled
    return _followed_by(writer, node, first, step)


def _hard_sigmoid_input(node: NodeProto) -> tuple[float, float]:
    """The gain and offset that turn this hard sigmoid into PyTorch's, whose slope is 1/6. Keras and Paddle have 1/5."""
    options = attributes(node)
    return 6 * options.get("alpha", 0.2), 6 * options.get("beta", 0.5) - 3


def _by_channel(node: NodeProto, constant: Array, shape: Shape) -> Array:
    """The constant's one number for each channel of a map of this shape, or its one number for all."""
    aligned = constant[(None,) * (len(shape) - constant.ndim)]
    by_channel = aligned.swapaxes(0, 1).reshape(aligned.shape[1], -1)
    if aligned.ndim != len(shape) or len(by_channel) not in (1, shape[1]) or np.ptp(by_channel, axis=1).any():
        raise refusal(node, "its constant must be one number, or one for each channel")
    return by_channel[:, 0]


def _as_affine(writer: Writer, node: NodeProto, constants: dict[str, Array], dtype: type[np.floating]) -> Affine:
    feeds = {name: constant.astype(dtype) for name, constant in constants.items()}
    at_zero, at_one = (
        writer.model.evaluate(node, dict.fromkeys(node.input, np.array(x, dtype)) | feeds)[node.output[0]]
        for x in (0, 1)
    )
    return Affine(label(node), UNCONNECTED, at_one - at_zero, at_zero)


def _followed_by(writer: Writer, node: NodeProto, value: Value, step: Step) -> Pending:
    value = writer.pending(node, value)
    source, before = value.source, finished_steps(value)
    if before is None or not activation.as_line(value.curve):
        source, before = writer.name_of(value), ()
    return Pending(value.shape, source, (Candidate((*before, step), activation.PROBE),), node)


def _apply_to_curves(writer: Writer, node: NodeProto, maps: dict[str, Pending], scalars: dict[str, Array]) -> Pending:
    """Applies an operator to the curves of its inputs, for every candidate that they have in common."""
    by_steps = {name: {id(each.steps): each.curve for each in _candidates(value)} for name, value in maps.items()}
    first, found = next(iter(maps.values())), []
    for steps, _ in _candidates(first):
        if all(id(steps) in each for each in by_steps.values()):
            curves = {name: each[id(steps)] for name, each in by_steps.items()}
            found.append(Candidate(steps, writer.model.evaluate(node, curves | scalars)[node.output[0]]))
    return replace(first, candidates=tuple(found), last=node)


def _candidates(value: Pending) -> tuple[Candidate, ...]:
    """The value's own, and if its operators so far make a whole step, one more whose curve begins after that step."""
    if value not in _CANDIDATES:
        steps = None if value.curve is activation.PROBE else finished_steps(value)
        _CANDIDATES[value] = value.candidates + (() if steps is None else (Candidate(steps, activation.PROBE),))
    return _CANDIDATES[value]


def _same_root(first: Pending, second: Pending) -> bool:
    """Whether both are pointwise functions of one and the same map."""
    return first.source == second.source and first.steps is second.steps


def _is_sum(node: NodeProto, values: dict[str, Value]) -> bool:
    """Whether the node adds two maps, rather than being one of the operators that make up an activation."""
    if node.op_type != "Add" or not values.keys() >= set(node.input):
        return False
    first, second = (values[name] for name in node.input)
    if isinstance(first, Pending) and isinstance(second, Pending) and _same_root(first, second):
        both_whole = finished_steps(first) is not None and finished_steps(second) is not None
        return both_whole and not activation.is_known(first.curve + second.curve)
    return True


def _add(writer: Writer, node: NodeProto) -> Written:
    left, right = (writer.values[name].shape for name in node.input)
    if left != right:
        raise refusal(node, f"adds maps of shapes {left} and {right}; they must be the same")
    first, second = writer.source(node, 0), writer.source(node, 1)
    if node.op_type == "Sub":
        second = writer.append(Affine(f"{label(node)}.negated", (second,), -1.0, 0.0))
    return writer.write(left, Add(label(node), (first, second)))


def _multiply(writer: Writer, node: NodeProto) -> Written:
    if node.op_type != "Mul":
        raise refusal(node, "two different maps can only be added, subtracted or multiplied")
    shape = np.broadcast_shapes(*(writer.values[name].shape for name in node.input))
    step = Multiply(label(node), (writer.source(node, 0), writer.source(node, 1)), origin=origin(node))
    return writer.write(shape, step)
