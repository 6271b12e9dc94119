"""Rewrites what only old exporters, or unusual ones, write. Opsets from 7 on are otherwise read as they are."""

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper, version_converter

from yolith.errors import UnsupportedModel
from yolith.frontend.onnx_import.model import attributes, label

_OLDEST = 7  # before it, arithmetic had another rule for broadcasting


def modernised(proto: onnx.ModelProto) -> onnx.ModelProto:
    if proto.functions:
        proto = onnx.inliner.inline_local_functions(proto)
    version = next((entry.version for entry in proto.opset_import if entry.domain in ("", "ai.onnx")), _OLDEST)
    if version < _OLDEST:
        try:
            proto = version_converter.convert_version(proto, _OLDEST)
        except (RuntimeError, version_converter.ConvertError) as error:
            raise UnsupportedModel(
                f"ONNX cannot convert it from opset {version}; export it with a later one"
            ) from error
    if any(node.op_type in ("ImageScaler", "Sum") for node in proto.graph.node):
        nodes = [each for node in proto.graph.node for each in _rewritten(proto.graph, node)]
        proto.graph.ClearField("node")
        proto.graph.node.extend(nodes)
    return proto


def _rewritten(graph: onnx.GraphProto, node: onnx.NodeProto) -> list[onnx.NodeProto]:
    (first, *others), output = node.input or [""], node.output[0]
    if node.op_type == "Sum" and others:
        steps = [("Add", other) for other in others]
    elif node.op_type == "ImageScaler":
        options, steps = attributes(node), [("Mul", f"{output} (scale)"), ("Add", f"{output} (bias)")]
        for (_, name), value in zip(steps, (options.get("scale", 1), options.get("bias", 0)), strict=True):
            graph.initializer.append(numpy_helper.from_array(np.array(value, np.float32).reshape(-1, 1, 1), name))
    else:
        return [node]
    values = [first, *(f"{output} (step {index})" for index in range(1, len(steps))), output]
    return [
        helper.make_node(operator, [values[index], other], [values[index + 1]], label(node))
        for index, (operator, other) in enumerate(steps)
    ]
