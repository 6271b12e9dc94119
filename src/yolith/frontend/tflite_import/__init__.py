"""Imports a classifier from TFLite. A quantised one is read as the float model that its integers stand for."""

from pathlib import Path

import numpy as np

from yolith.errors import UnsupportedModel
from yolith.frontend.arrays import SIGMOID, scores_as_array
from yolith.frontend.normalisation import BYTES, UNKNOWN, Rescale, as_feed, shown_by
from yolith.frontend.passes.draft import Draft
from yolith.frontend.tflite_import.model import Model, Tensor
from yolith.frontend.tflite_import.operators import Translator
from yolith.heads import recognition
from yolith.heads.evidence import End, Export
from yolith.heads.none import NONE, SOFTMAX
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing


def translate(path: Path, size: tuple[int, int] | None, flag: str | None) -> Draft:
    model = Model(path)
    picture = model.input
    if len(picture.shape) != 4 or picture.shape[3] not in (1, 3):
        raise UnsupportedModel(f"its input is {list(picture.shape)}; it must be [batch, height, width, 1 or 3]")
    size = size or (picture.shape[1], picture.shape[2])
    if min(size) == 1:
        raise UnsupportedModel("its input has no fixed size; give one with --imgsz")
    translator = Translator(model, size)
    logits, classes = translator.logits(model.output)
    scoring = {"LOGISTIC": SIGMOID, "SOFTMAX": SOFTMAX}.get(translator.scoring or "")
    end = End(logits, (classes, 1, 1), 1, squashed=scoring == SIGMOID, normalised=scoring == SOFTMAX)
    found = recognition.from_export(Export((end,), pooled=True), flag)
    nodes, names = tuple(translator.nodes.values()), tuple(map(str, range(found.classes)))
    feed = _quantised_input(translator.picture) or shown_by(translator.rescale) or UNKNOWN
    framing = Framing("stretch", antialias=True)
    draft = Draft(picture.shape[3], nodes, found.head, names, size, framing, feed, translator.rescale)
    return scores_as_array(draft, model.output.name or logits, scoring) if flag == NONE else draft


def _quantised_input(picture: Tensor) -> Feed | None:
    """A quantised input's range is that of the pixels."""
    if picture.dtype == "uint8" and not picture.scale.size:
        return BYTES
    low, high = picture.limits
    return as_feed(Rescale.of(high - low, low), "file") if np.isfinite(low) else None
