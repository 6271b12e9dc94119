"""Finds where a model's trunk ends and its decoding begins, by structure alone."""

import numpy as np
from onnx import NodeProto

from yolith.errors import UnsupportedModel
from yolith.frontend.onnx_import.activation import OPERATORS
from yolith.frontend.onnx_import.model import Model

SHAPE_ONLY = ("Shape", "Size")
_NO_EFFECT = ("Identity", "Cast")


def _is_learned_conv(model: Model, node: NodeProto) -> bool:
    """DFL decoding takes its mean with a convolution whose weights count 0, 1, 2 and so on, or nearly, if quantised."""
    if node.op_type != "Conv":
        return False
    weight = np.asarray(model.operand(node, 1))
    counting = np.arange(weight.size).reshape(1, -1, 1, 1)
    return weight.shape != counting.shape or not np.allclose(weight, counting, rtol=0, atol=0.01 * (weight.size - 1))


def cut(model: Model, whole: bool = False) -> tuple[set[str], list[str]]:
    """The values that the trunk computes, and among them the outputs of its last convolutions.

    If `whole`, nothing is cut off: the model's own outputs are the ends.
    """
    members: set[str] = set()
    ends: list[str] = []
    used = set(model.outputs)
    for node in reversed(model.nodes):
        if node.op_type in SHAPE_ONLY or used.isdisjoint(node.output):
            continue
        used.update(node.input)
        if members.isdisjoint(node.output):
            if not whole and not _is_learned_conv(model, node):
                continue
            ends.insert(0, node.output[0])
        members.update(node.input, node.output)
    if not any(_is_learned_conv(model, node) for node in model.nodes if node.output[0] in members):
        raise UnsupportedModel("has no convolution on the way to its outputs, so it is no model that the core can run")
    if whole:
        return members, [name for name in model.outputs if name in members]

    for node in model.nodes:
        sources = [name for name in node.input if name not in model.constants]
        if len(sources) == 1 and sources[0] in ends and _finishes_conv(model, node):
            ends[ends.index(sources[0])] = node.output[0]
            members.add(node.output[0])
    for index, end in enumerate(ends):
        if activated := _activated_output(model, end):
            ends[index] = activated[-1]
            members.update(activated)
    return members, ends


def _finishes_conv(model: Model, node: NodeProto) -> bool:
    """Whether a node is still part of the last convolution before it.

    That is so of its bias, its batch norm, a learned gain, and a DepthToSpace that spreads it over finer cells.
    A constant that differs from cell to cell, or a gain that could be a stride, belongs to the decoding.
    """
    if node.op_type not in ("Add", "Mul"):
        return node.op_type in ("BatchNormalization", "DepthToSpace")
    constant = next(model.constants[name] for name in node.input if name in model.constants)
    if constant.size > 1 and set(constant.shape[-2:]) != {1}:
        return False
    return node.op_type == "Add" or not np.isin(constant, 2 ** np.arange(1, 10)).all()


def _activated_output(model: Model, end: str) -> list[str]:
    """The values on the way from an end through its activation to an output, as prototype masks go.

    A sigmoid alone is a head's decoding.
    """
    values, operators = [end], set[str]()
    for node in model.nodes:
        if node.op_type not in SHAPE_ONLY and set(node.input).intersection(values):
            if node.op_type not in OPERATORS + _NO_EFFECT or set(node.input) - {"", *values, *model.constants}:
                return []
            values.append(node.output[0])
            operators.add(node.op_type)
    return values if values[-1] in model.outputs and operators - {"Sigmoid", *_NO_EFFECT} else []
