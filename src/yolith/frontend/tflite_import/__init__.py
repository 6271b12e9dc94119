"""Imports a classifier from TFLite. A quantised one is read as the float model that its integers stand for."""

from pathlib import Path

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.normalisation import Rescale, usual_input
from yolith.frontend.passes.draft import Draft
from yolith.frontend.tflite_import.model import Model, Tensor
from yolith.frontend.tflite_import.operators import Translator
from yolith.heads import recognition
from yolith.heads.evidence import End, Export
from yolith.ir.framing import Framing


def translate(path: Path, size: tuple[int, int] | None, fed: Rescale | None, flag: str | None) -> Draft:
    model = Model(path)
    picture = model.input
    if len(picture.shape) != 4 or picture.shape[3] not in (1, 3):
        raise UnsupportedModel(f"its input is {list(picture.shape)}; it must be [batch, height, width, 1 or 3]")
    size = size or (picture.shape[1], picture.shape[2])
    if min(size) == 1:
        raise UnsupportedModel("its input has no fixed size; give one with --imgsz")
    translator = Translator(model, size)
    logits, classes = translator.logits(model.output)
    end = End(logits, (classes, 1, 1), 1, squashed=translator.scoring == "LOGISTIC")
    found = recognition.from_export(Export((end,), pooled=True), flag)
    nodes, names = tuple(translator.nodes.values()), tuple(map(str, range(found.classes)))
    fed = fed or _quantised_input(translator.picture) or usual_input(translator.rescale)
    return Draft(
        picture.shape[3],
        nodes,
        found.head,
        names,
        size,
        Framing("stretch", antialias=True),
        fed.then(translator.rescale),
    )


def _quantised_input(picture: Tensor) -> Rescale | None:
    """A quantised input's range is that of the pixels."""
    if picture.dtype == "uint8" and not picture.scale.size:
        return Rescale.of(255, 0)
    low, high = picture.limits
    return Rescale.of(high - low, low) if np.isfinite(low) else None
