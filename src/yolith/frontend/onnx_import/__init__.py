"""Imports an ONNX detector or classifier as it was exported.

A detector is cut at its last convolutions. What comes before them, the trunk, becomes the float graph. What comes after
them is never translated: it is run on made-up logits to learn which head it decodes.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from yolith.errors import UnsupportedModel
from yolith.frontend.normalisation import UNIT, UNKNOWN
from yolith.frontend.onnx_import import classifier
from yolith.frontend.onnx_import.cut import cut
from yolith.frontend.onnx_import.head import describe
from yolith.frontend.onnx_import.model import Model, attributes, refusal
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.frontend.passes.draft import Draft
from yolith.heads import recognition
from yolith.heads.none import LOG_SOFTMAX, NONE, SOFTMAX, NoHead
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing
from yolith.ir.shapes import DEFAULT_SIZE
from yolith.notices import warn


def translate(path: Path, asked: tuple[int, int] | None, flag: str | None, anchors: Sequence[float] | None) -> Draft:
    model = Model(path)
    if classifier.pooled_path(model):
        if draft := classifier.translate(model, asked, flag):
            return draft
        model = Model(path)
    members, _ = cut(model)
    own = classifier.as_channels_first(model, [node for node in model.nodes if node.output[0] in members])
    feed, size = classifier.shown_feed(model, own) or (UNIT if model.tool else None), model.exported_size
    if flag == NONE:
        size = asked or size or DEFAULT_SIZE
        feed = feed or (Feed() if _is_detector(model, size) else UNKNOWN)
        trunk, head = _headless(model, size)
        return Draft(model.channels, trunk.nodes_for(head.outputs), head, (), size, Framing(), feed, own)
    trunk, by_id = Trunk(model, size or DEFAULT_SIZE), model.class_names
    found = recognition.from_export(replace(describe(model, trunk), anchors=anchors), flag)
    names = tuple(by_id.get(index, str(index)) for index in range(found.classes))
    nodes = trunk.nodes_for(found.head.outputs)
    return Draft(model.channels, nodes, found.head, names, size, found.framing or Framing(), feed or Feed(), own)


def _is_detector(model: Model, size: tuple[int, int]) -> bool:
    """Whether it has a head that is known for certain."""
    with suppress(UnsupportedModel):
        return bool(recognition.from_export(describe(model, Trunk(model, model.exported_size or size)), None))
    return False


def _headless(model: Model, size: tuple[int, int]) -> tuple[Trunk, NoHead]:
    """The model's own outputs if they can all be computed, and otherwise those of its last convolutions."""
    try:
        return _whole(model, size)
    except UnsupportedModel as reason:
        trunk = Trunk(model, size)
        warn(
            f"the arrays are the outputs of the last convolutions, {', '.join(trunk.ends)}; what follows them is "
            f"left to you, because of {reason}"
        )
        return trunk, NoHead(tuple(trunk.ends.values()), list(trunk.ends))


def _whole(model: Model, size: tuple[int, int]) -> tuple[Trunk, NoHead]:
    """The core computes each output, but for a last softmax over the channels, which the host takes."""
    read = {name for node in model.nodes for name in node.input}
    lasts = [node for node in model.nodes if node.op_type in (SOFTMAX, LOG_SOFTMAX) and node.output[0] not in read]
    trunk = Trunk(model, size, whole=True, skipped={node.output[0] for node in lasts})
    steps = {}
    for node in (each for each in lasts if each.output[0] in trunk.ends):
        shape, flattens = trunk.shapes[node.output[0]], model.opsets[""] < 13  # older ones take all later axes too
        axis = attributes(node).get("axis", 1 if flattens else -1) % len(shape)
        if axis != 1 or (flattens and set(shape[2:]) - {1}):
            raise refusal(node, "supported only over the channels")
        steps[node.output[0]] = node.op_type
    return trunk, NoHead(tuple(trunk.ends.values()), list(trunk.ends), last_steps=steps)
