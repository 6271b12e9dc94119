"""Translates a model's trunk, which is everything up to its last convolutions, into the nodes and steps of a draft."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from yolith.errors import UnsupportedModel
from yolith.frontend.onnx_import import activation, layers, pointwise, rearranging
from yolith.frontend.onnx_import.cut import SHAPE_ONLY, cut
from yolith.frontend.onnx_import.model import Model, Shape, refusal
from yolith.frontend.onnx_import.values import Pending, Rearranged, Scores, Value, Written
from yolith.frontend.onnx_import.writer import Writer, check_size
from yolith.frontend.passes import obstacles
from yolith.frontend.passes.draft import DraftNode
from yolith.frontend.passes.steps import Activate, Affine, BatchNorm, Channels, Unsupported

# Each gives the value of a node's output, or the values of all its outputs by name.
_TRANSLATORS: dict[str, Callable[[Writer, NodeProto], Value | dict[str, Value]]] = {
    "Conv": layers.conv,
    "ConvTranspose": layers.transposed_conv,
    **dict.fromkeys(("Gemm", "MatMul"), layers.dense),
    "BatchNormalization": pointwise.batch_norm,
    **dict.fromkeys(activation.POINTWISE, pointwise.pointwise),
    "MaxPool": layers.max_pool,
    "AveragePool": layers.average_pool,
    "GlobalAveragePool": layers.global_average,
    "ReduceMean": layers.reduce_mean,
    **dict.fromkeys(("Resize", "Upsample"), layers.resize),
    "Pad": layers.pad,
    "SpaceToDepth": layers.space_to_depth,
    "DepthToSpace": layers.depth_to_space,
    "Concat": layers.concat,
    "Split": layers.split,
    "Slice": layers.slice_map,
    "Expand": layers.expand,
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), rearranging.reshape),
    **dict.fromkeys(("Transpose", "Gather"), rearranging.begin),
    **dict.fromkeys(("Identity", "Cast", "Dropout"), layers.unchanged),
}


class Trunk:
    """A node that cannot be translated becomes `Unsupported`, so that one message can later name them all."""

    def __init__(self, model: Model, size: tuple[int, int], whole: bool = False, skipped: Collection[str] = ()) -> None:
        """If `whole`, it ends at the model's outputs, and the caller must look at `unsupported` before `ends`.

        The nodes that write the `skipped` values are passed over.
        """
        self.size = size
        self.tail: list[NodeProto] = []  # the nodes after the last convolutions
        self._model, self._writer = model, Writer(model, size)
        self._lost: set[str] = set()  # values whose shape is not known, because they follow a refused node
        self._lost_reasons: list[str] = []

        members, ends = cut(model, whole)
        values = self._writer.values
        for node in model.nodes:
            if self._lost.intersection(node.input):
                self._lose(node, self._unknown_operator(node) if node.output[0] in members else None)
            elif node.op_type in SHAPE_ONLY and node.input[0] in values:
                model.constants |= model.evaluate(node, {node.input[0]: self._writer.blank(node.input[0])})
            elif model.fold(node):
                continue
            elif members.isdisjoint(node.output):
                self.tail.append(node)
            elif node.output[0] in skipped:
                values[node.output[0]] = self._writer.first_input(node)
            else:
                self._translate(node)
        # For each of the last convolutions: its ONNX value, and its name in the draft.
        self.ends = {end: self._writer.name_of(values[end]) for end in ends if end not in self._lost}
        for end in self.ends:
            check_size(end, values[end].shape)
        if self._lost and not whole:
            known = self._writer.nodes.values()
            raise obstacles.refusal([*self.unsupported, *obstacles.beyond_the_engines(known)])

    @property
    def shapes(self) -> dict[str, Shape]:
        return {name: value.shape for name, value in self._writer.values.items()}

    @property
    def unsupported(self) -> list[str]:
        """The reasons for all that could not be translated."""
        nodes = self._writer.nodes.values()
        return [*(node.message for node in nodes if isinstance(node, Unsupported)), *self._lost_reasons]

    def nodes_for(self, outputs: Iterable[str]) -> tuple[DraftNode, ...]:
        """The nodes that these maps depend on."""
        needed, nodes = set(outputs), self._writer.nodes.values()
        for node in reversed(nodes):
            if node.name in needed:
                needed.update(node.inputs)
        return tuple(node for node in nodes if node.name in needed)

    def convolved(self, end: str) -> str:
        """The map that one of the last convolutions reads."""
        node = self._writer.nodes[end]
        while isinstance(node, Affine | BatchNorm | Activate | Channels) and node.inputs[0] in self._writer.nodes:
            node = self._writer.nodes[node.inputs[0]]
        return node.inputs[0]

    def _translate(self, node: NodeProto) -> None:
        values = self._writer.values
        try:
            if unknown := self._unknown_operator(node):
                raise unknown
            translate = rearranging.follow if self._reads_rearranged(node) else _TRANSLATORS[node.op_type]
            result = translate(self._writer, node)
        except UnsupportedModel as reason:
            self._stand_in_for(node, reason)
        else:
            values |= result if isinstance(result, dict) else {node.output[0]: result}

    def _reads_rearranged(self, node: NodeProto) -> bool:
        return any(isinstance(self._writer.values.get(name), Rearranged | Scores) for name in node.input)

    def _unknown_operator(self, node: NodeProto) -> UnsupportedModel | None:
        """Some operators are supported only within attention. After a refused node, they cannot be judged."""
        unjudged = self._reads_rearranged(node) or self._lost.intersection(node.input)
        doubtful = (*rearranging.OPERATORS, *SHAPE_ONLY) if unjudged else ()
        if node.op_type in (*_TRANSLATORS, *doubtful) and node.domain in ("", "ai.onnx"):
            return None
        return refusal(node, f"{node.op_type} is not supported before the head")

    def _stand_in_for(self, node: NodeProto, reason: UnsupportedModel) -> None:
        inputs = [self._writer.values[name] for name in node.input if name in self._writer.values]
        shape = self._inferred_shape(node)
        if not inputs or self._reads_rearranged(node) or len(node.output) > 1 or len(shape) != 4 or min(shape) < 1:
            self._lose(node, reason)
            return
        names = tuple(self._writer.name_of(each) if isinstance(each, Pending) else each.name for each in inputs)
        self._writer.values[node.output[0]] = Written(shape, self._writer.unsupported(node, names, reason, shape))

    def _lose(self, node: NodeProto, reason: UnsupportedModel | None) -> None:
        self._lost.update(node.output)
        if reason:
            self._lost_reasons.append(str(reason))

    def _inferred_shape(self, node: NodeProto) -> Shape:
        """The shape of a node's first output by ONNX's own rules, or no axes at all if they do not give it."""
        known = {
            name: numpy_helper.from_array(self._model.constants[name])
            for name in self._model.constants.keys() & node.input
        }
        types = {name: helper.make_tensor_type_proto(each.data_type, each.dims) for name, each in known.items()}
        for name in self._writer.values.keys() & node.input:
            types[name] = helper.make_tensor_type_proto(TensorProto.FLOAT, self._writer.values[name].shape)
        with suppress(
            onnx.defs.SchemaError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError, KeyError
        ):
            schema = onnx.defs.get_schema(node.op_type, self._model.opsets[""], node.domain)
            output = onnx.shape_inference.infer_node_outputs(schema, node, types, known)[node.output[0]]
            return tuple(dimension.dim_value for dimension in output.tensor_type.shape.dim)
        return ()
