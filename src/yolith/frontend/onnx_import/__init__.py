"""Imports an ONNX detector or classifier as it was exported.

A detector is cut at its last convolutions. What comes before them, the trunk, becomes the float graph. What comes after
them is never translated: it is run on made-up logits to learn which head it decodes.
"""

import logging
from pathlib import Path

from yolith.errors import UnsupportedModel
from yolith.frontend.normalisation import Rescale, input_for
from yolith.frontend.onnx_import import classifier
from yolith.frontend.onnx_import.cut import cut
from yolith.frontend.onnx_import.head import describe
from yolith.frontend.onnx_import.model import Model
from yolith.frontend.onnx_import.trunk import Trunk
from yolith.frontend.passes.draft import Draft
from yolith.heads import recognition
from yolith.heads.none import NONE, NoHead
from yolith.ir.framing import Framing

_DEFAULT_SIZE = (640, 640)


def translate(path: Path, asked: tuple[int, int] | None, fed: Rescale | None, flag: str | None) -> Draft:
    model = Model(path)
    if classifier.pooled_path(model):
        return classifier.translate(model, asked, fed, flag)
    if flag == NONE:
        return _headless(model, asked, fed)
    if model.channels_last:
        raise UnsupportedModel("its input has the channels last; a detector's must be [batch, 1 or 3, height, width]")
    size, by_id = model.exported_size, model.class_names
    trunk = Trunk(model, size or _DEFAULT_SIZE)
    found = recognition.from_export(describe(model, trunk), flag)
    names = tuple(by_id.get(index, str(index)) for index in range(found.classes))
    nodes = trunk.nodes_for(found.head.outputs)
    return Draft(model.channels, nodes, found.head, names, size, found.framing or Framing(), fed)


def _headless(model: Model, size: tuple[int, int] | None, fed: Rescale | None) -> Draft:
    """The model's own outputs if the core can compute them all, and otherwise those of its last convolutions."""
    size = size or model.exported_size or _DEFAULT_SIZE
    members, _ = cut(model)
    own = classifier.as_channels_first(model, [node for node in model.nodes if node.output[0] in members])
    try:
        trunk = Trunk(model, size, whole=True)
    except UnsupportedModel as reason:
        trunk = Trunk(model, size)
        logging.getLogger(__name__).warning(
            f"the arrays are the outputs of the last convolutions, {', '.join(trunk.ends)}; what follows them is "
            f"left to you, because of {reason}"
        )
    head = NoHead(tuple(trunk.ends.values()), list(trunk.ends))
    rescale = (fed or input_for(own)).then(own)
    return Draft(model.channels, trunk.nodes_for(head.outputs), head, (), size, Framing(), rescale)
