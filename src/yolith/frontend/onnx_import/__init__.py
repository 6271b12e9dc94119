"""Imports a detector or a classifier that is an ONNX graph, whether it came from an ONNX file or a TFLite one.

Two passes first make the graph a float one with its channels first. A detector is then cut at its last convolutions.
What comes before them, the trunk, becomes the draft. What comes after them, the tail, is never translated: it is run
on made-up logits to learn which head it decodes.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import onnx

from yolith.errors import UnsupportedModel
from yolith.frontend import passes
from yolith.frontend.normalisation import BYTES, UNIT, UNKNOWN, confirms_family, range_of_quantised_input
from yolith.frontend.onnx_import import classifier
from yolith.frontend.onnx_import.channels_last import put_channels_first
from yolith.frontend.onnx_import.head import describe
from yolith.frontend.onnx_import.model import Model, attributes, read_proto, refusal
from yolith.frontend.onnx_import.older import modernised
from yolith.frontend.onnx_import.quantised import dequantise
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.frontend.passes.draft import Draft
from yolith.heads import recognition
from yolith.heads.none import LOG_SOFTMAX, NONE, SOFTMAX, NoHead
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing
from yolith.ir.shapes import DEFAULT_SIZE
from yolith.notices import warn

__all__ = ["prepared", "read_proto", "translate"]


def prepared(proto: onnx.ModelProto) -> Model:
    """The float model with its channels first that a graph stands for."""
    model = Model(modernised(proto))
    dequantise(model)
    put_channels_first(model)
    return model


def translate(
    proto: onnx.ModelProto, asked: tuple[int, int] | None, flag: str | None, anchors: Sequence[float] | None
) -> Draft:
    """`asked` is the size that the user gave, and `flag` the value of `--head`."""
    model = prepared(proto)
    draft = classifier.translate(model, asked, flag) if classifier.path_from_pool(model) else None
    draft = draft or (_without_head(model, asked) if flag == NONE else _detector(model, asked, flag, anchors))
    if (shown := _range_shown_by_type(model)) and not confirms_family(shown, draft.feed):
        return replace(draft, feed=replace(draft.feed, mean=shown.mean, std=shown.std, range_basis="file"))
    return draft


def _range_shown_by_type(model: Model) -> Feed | None:
    if model.input_limits:
        return range_of_quantised_input(*model.input_limits, model.takes_integers)
    if model.takes_integers and not model.takes_bytes:
        raise UnsupportedModel("its input is of signed integers, and the file does not give their scale")
    return BYTES if model.takes_bytes else None


def _detector(model: Model, asked: tuple[int, int] | None, flag: str | None, anchors: Sequence[float] | None) -> Draft:
    """A model of no fixed size is examined at the size that was asked for, since its padding may depend on that.

    If it fails there, it is examined at the usual size. The caller can then tell which sizes the model would take.
    """
    if asked and not model.exported_size:
        with suppress(UnsupportedModel, ValueError):  # NumPy raises the second if the decoding has a size built in
            trunk = Trunk(model, asked)
            if not trunk.unsupported and not (draft := _with_head(model, trunk, flag, anchors)).head_refusal:
                return draft
    return _with_head(model, Trunk(model, model.exported_size or DEFAULT_SIZE), flag, anchors)


def _with_head(model: Model, trunk: Trunk, flag: str | None, anchors: Sequence[float] | None) -> Draft:
    size, feed = model.exported_size, UNIT if model.tool else Feed()
    try:
        found = recognition.from_export(replace(describe(model, trunk), anchors=anchors), flag)
    except UnsupportedModel as reason:  # The passes may find more that is in the way, so it is reported after them.
        head = NoHead(tuple(trunk.ends.values()), list(trunk.ends))
        return Draft(model.channels, trunk.nodes_for(head.outputs), head, (), trunk.size, head_refusal=str(reason))
    by_id, nodes = model.class_names, trunk.nodes_for(found.head.outputs)
    names = tuple(by_id.get(index, str(index)) for index in range(found.classes))
    return Draft(model.channels, nodes, found.head, names, size, found.framing or Framing(), found.feed or feed)


def _without_head(model: Model, asked: tuple[int, int] | None) -> Draft:
    """The model's own outputs if they can all be computed, and otherwise those of its last convolutions."""
    size = asked or model.exported_size or DEFAULT_SIZE
    feed = UNIT if model.tool else Feed() if _is_usual_detector(model, size) else UNKNOWN
    try:
        trunk, head = _whole(model, size)
    except UnsupportedModel as reason:
        trunk = Trunk(model, size)
        head = NoHead(tuple(trunk.ends.values()), list(trunk.ends))
        if not trunk.unsupported:
            warn(
                f"the arrays are the outputs of the last convolutions, {', '.join(trunk.ends)}; what follows them is "
                f"left to you, because of {reason}"
            )
    return Draft(model.channels, trunk.nodes_for(head.outputs), head, (), size, Framing(), feed)


def _is_usual_detector(model: Model, size: tuple[int, int]) -> bool:
    """Whether its head is known for certain, and is not that of a family with an input range of its own."""
    with suppress(UnsupportedModel):
        return not recognition.from_export(describe(model, Trunk(model, model.exported_size or size)), None).feed
    return False


def _whole(model: Model, size: tuple[int, int]) -> tuple[Trunk, NoHead]:
    """The core computes each output, except for a last softmax over the channels, which the host takes."""
    read = {name for node in model.nodes for name in node.input}
    lasts = [node for node in model.nodes if node.op_type in (SOFTMAX, LOG_SOFTMAX) and node.output[0] not in read]
    trunk = Trunk(model, size, whole=True, skipped={node.output[0] for node in lasts})
    if trunk.unsupported:
        raise UnsupportedModel(trunk.unsupported[0])
    steps = {}
    for node in (each for each in lasts if each.output[0] in trunk.ends):
        output, shape = node.output[0], trunk.shapes[node.output[0]]
        flattens = model.opsets[""] < 13 and output not in model.reordered  # old opsets take all later axes too
        axis = attributes(node).get("axis", 1 if flattens else -1) % len(shape)
        if axis != 1 or (flattens and set(shape[2:]) - {1}):
            raise refusal(node, "supported only over the channels")
        steps[output] = node.op_type
    head = NoHead(tuple(trunk.ends.values()), list(trunk.ends), last_steps=steps)
    if reasons := passes.unsupported_in(Draft(model.channels, trunk.nodes_for(head.outputs), head, (), size)):
        raise UnsupportedModel(reasons[0])
    return trunk, head
