"""Gives every map of a model its channels first. This pass serves both ONNX and TFLite.

TensorFlow keeps channels last, and ONNX's convolutions need them first, so its models transpose to and fro around each
one. The pass drops those transposes, and rewrites the operators between them to work with channels first. Where an
operator needs the file's own order, as a head's Reshape does, one transpose restores it. An output that is a map keeps
its name, and gets its channels first.
"""

import numpy as np
from onnx import NodeProto, helper

from yolith.frontend.onnx_import.activation import POINTWISE
from yolith.frontend.onnx_import.model import Array, Model, attributes, changed

TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]  # as a Transpose's `perm`; `TO_LAST[axis]` is also where an axis moves

# These read and write maps with their channels first.
_LAYERS = (
    *("Conv", "ConvTranspose", "MaxPool", "AveragePool", "GlobalAveragePool", "BatchNormalization"),
    *("SpaceToDepth", "DepthToSpace"),
)
# These work in either order. All the inputs of the first kind are maps, and only the first input of the second kind.
_OF_MAPS = (*POINTWISE, "Concat", "Identity", "Cast")
_OF_ONE_MAP = ("Split", "Slice", "Gather", "Pad", "Resize", "Upsample", "ReduceMean", "Dropout")


def put_channels_first(model: Model) -> None:
    if model.channels_last or any(attributes(node).get("perm") == TO_FIRST for node in model.nodes):
        rewriter = _Rewriter(model)
        if model.channels_last or rewriter.on_the_way_to_a_layer:
            rewriter.run()


class _Rewriter:
    def __init__(self, model: Model) -> None:
        self._model, self._shapes = model, model.file_shapes
        self._nodes: list[NodeProto] = []
        self._reordered = {model.input} if model.channels_last else set()  # channels last in the file, and now first
        self._maps = set() if model.channels_last else {model.input}  # channels first in the file too
        self._added: set[str] = set()
        self.on_the_way_to_a_layer = self._find_maps_with_channels_last()

    def run(self) -> None:
        for node in self._model.nodes:
            self._nodes.append(self._rewritten(node))
        self._model.nodes, self._model.reordered = self._nodes, self._reordered
        self._model.drop_identities()

    def _find_maps_with_channels_last(self) -> set[str]:
        """The values that are transposed for a layer to read, and those that they are computed from in that order."""
        first, last = set[str](), set[str]()
        for node in reversed(self._model.nodes):
            if node.op_type in _LAYERS:
                first.add(node.input[0])
            elif node.output[0] in first and self._permutation(node) == TO_FIRST:
                last.add(node.input[0])
            elif node.op_type in _OF_MAPS + _OF_ONE_MAP:
                for found in (each for each in (first, last) if each.intersection(node.output)):
                    found.update(name for name in self._map_inputs(node) if self._axes(name) == 4)
        return last

    def _axes(self, name: str) -> int:
        return len(self._shapes[name]) if name in self._shapes else 4

    def _map_inputs(self, node: NodeProto) -> list[str]:
        names = node.input if node.op_type in _OF_MAPS else node.input[:1]
        return [name for name in names if name and name not in self._model.constants]

    def _permutation(self, node: NodeProto) -> list[int] | None:
        """Converters write a Reshape in place of a Transpose where a map has one channel or one pixel."""
        if node.op_type != "Reshape":
            return attributes(node).get("perm") if node.op_type == "Transpose" else None
        if node.input[0] == self._model.input and self._model.channels_last and self._model.channels == 1:
            return TO_FIRST
        before, after = (self._shapes.get(name, ())[1:] for name in (node.input[0], node.output[0]))
        for order, first, last in ((TO_LAST, before, after), (TO_FIRST, after, before)):
            if len(first) == 3 and last == (*first[1:], first[0]) and (first[0] == 1 or first[1:] == (1, 1)):
                return order
        return None

    def _rewritten(self, node: NodeProto) -> NodeProto:
        source, order, inputs = node.input[0] if node.input else "", self._permutation(node), self._map_inputs(node)
        expected_last = not self.on_the_way_to_a_layer.isdisjoint(node.output)
        if order == TO_FIRST and source in self._reordered:
            self._maps.add(node.output[0])
            return changed(node, [source], "Identity")
        if order == TO_LAST and source not in self._reordered and (source in self._maps or expected_last):
            self._reordered.add(node.output[0])
            return changed(node, [source], "Identity")
        if node.op_type == "Shape" and source in self._reordered and not node.attribute:
            shape = self._add("Shape", [source], f"{source} (shape)")
            return changed(node, [shape, self._model.add_constant(np.array(TO_LAST))], "Gather")
        if (expected_last or self._reordered.intersection(inputs)) and (result := self._with_channels_first(node)):
            if node.op_type != "ReduceMean" or attributes(node).get("keepdims", 1):
                self._reordered.update(node.output)
            return result
        if node.op_type in _LAYERS or (node.op_type in _OF_MAPS + _OF_ONE_MAP and self._maps.intersection(inputs)):
            self._maps.update(node.output)
        return changed(node, [self._as_in_the_file(name) for name in node.input])

    def _add(self, operator: str, inputs: list[str], output: str, **options: list[int]) -> str:
        if output not in self._added:
            self._added.add(output)
            self._nodes.append(helper.make_node(operator, inputs, [output], None, None, None, None, **options))
        return output

    def _as_in_the_file(self, name: str) -> str:
        if name not in self._reordered:
            return name
        return self._add("Transpose", [name], f"{name} (channels last)", perm=TO_LAST)

    def _first(self, name: str) -> str:
        """A value of the file, which has its channels last or is broadcast as if it had, with its channels first."""
        constant, result = self._model.constants.get(name), f"{name} (channels first)"
        if not name or name in self._reordered or (self._axes(name) if constant is None else constant.ndim) == 0:
            return name
        if constant is not None:
            return self._model.add_constant(constant[(None,) * (4 - constant.ndim)].transpose(TO_FIRST))
        if self._axes(name) < 4:
            shape = np.array([0 if self._axes(name) == 2 else 1, -1, 1, 1])
            return self._add("Reshape", [name, self._model.add_constant(shape)], result)
        return self._add("Transpose", [name], result, perm=TO_FIRST)

    def _with_channels_first(self, node: NodeProto) -> NodeProto | None:
        """The same operator on maps with their channels first, or None if it needs the file's order."""
        options, constants = attributes(node), self._model.constants
        if node.op_type in _OF_MAPS:
            if not all(map(self._can_be_reordered, node.input)):
                return None
            moved = {"axis": TO_LAST[options["axis"]]} if node.op_type == "Concat" else {}
            return changed(node, list(map(self._first, node.input)), "", **moved)
        known = all(name in constants for name in node.input[1:] if name)
        match node.op_type:
            case "Dropout":
                result = node
            case "Split":
                result = changed(node, node.input, axis=TO_LAST[options.get("axis", 0)])
            case "Gather" if known and constants[node.input[1]].ndim == 1:
                result = changed(node, node.input, axis=TO_LAST[options.get("axis", 0)])
            case "Softmax" | "LogSoftmax" if options.get("axis") in (-1, 3) or self._model.opsets[""] >= 13:
                if node.output[0] not in self._model.outputs:  # within a head's decoding, it is best left as it is
                    return None
                result = changed(node, node.input, axis=TO_LAST[options.get("axis", -1)])
            case "Slice" if known:
                starts, axes = self._model.operand(node, 1, "starts"), self._model.operand(node, 3, "axes")
                result = self._with_axes(node, 3, np.arange(np.asarray(starts).size) if axes is None else axes)
            case "ReduceMean" if known and (axes := self._model.operand(node, 1, "axes")) is not None:
                if not options.get("keepdims", 1) and set(axes % 4) != {1, 2}:
                    return None
                result = self._with_axes(node, 1, axes)
            case "Pad" if known and (axes := self._model.operand(node, 3)) is not None:
                result = self._with_axes(node, 3, axes)
            case "Pad" if known:
                pads = np.asarray(self._model.operand(node, 1, "pads")).reshape(2, 4)[:, TO_FIRST].ravel()
                result = self._with_operand(node, 1, "pads", pads)
            case "Resize" if "axes" in options:
                result = changed(node, node.input, axes=[TO_LAST[axis] for axis in options["axes"]])
            case "Resize" | "Upsample" if len(node.input) > 1:
                result = changed(node, [node.input[0], *map(self._for_each_axis, node.input[1:])])
            case _:
                return None
        return changed(result, [self._first(node.input[0]), *result.input[1:]])

    def _can_be_reordered(self, name: str) -> bool:
        if name in self._model.constants:
            return bool(self._model.constants[name].ndim <= 4)
        return self._axes(name) in (0, 1, 4) or (self._axes(name) == 2 and self._shapes[name][0] <= 1)

    def _with_axes(self, node: NodeProto, index: int, axes: Array) -> NodeProto:
        return self._with_operand(node, index, "axes", np.array(TO_LAST)[axes])

    def _with_operand(self, node: NodeProto, index: int, attribute: str, value: Array) -> NodeProto:
        """Sets what older opsets give as an attribute, and newer ones as an input."""
        if len(node.input) == 1:
            return changed(node, node.input, "", **{attribute: value.tolist()})
        inputs = [*node.input, *[""] * (index + 1 - len(node.input))]
        inputs[index] = self._model.add_constant(value)
        return changed(node, inputs)

    def _for_each_axis(self, name: str) -> str:
        """Reorders a Resize's scales or sizes."""
        if (constant := self._model.constants.get(name)) is not None:
            return self._model.add_constant(constant[TO_FIRST]) if constant.size == 4 else name
        order = self._model.add_constant(np.array(TO_FIRST))
        return name and self._add("Gather", [name, order], f"{name} (channels first)")
