"""Model files in, float graph out. Nothing after this package knows which format a model came from.

An importer only translates its format into a draft; `passes` makes the float graph of that.
"""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from yolith.errors import YolithError, blaming
from yolith.frontend import passes
from yolith.frontend.names import read_names
from yolith.frontend.normalisation import Rescale, as_feed
from yolith.frontend.passes.draft import Draft
from yolith.heads import DetectorHead
from yolith.heads.anchors import check_anchors, read_anchors
from yolith.heads.kind import head_of
from yolith.heads.none import NONE, NoHead
from yolith.heads.recognition import check_flag
from yolith.ir.framing import Fit
from yolith.ir.graph import Graph
from yolith.notices import warn

MAX_MODEL_BYTES = 1 << 30
_LFS_POINTER = b"version https://git-lfs."


def load(
    path: str | Path,
    *,
    cfg: str | Path | None = None,
    names: str | Path | None = None,
    size: tuple[int, int] | None = None,
    fed: Rescale | None = None,
    head: str | Path | None = None,
    anchors: str | ArrayLike | None = None,
    bgr: bool | None = None,
    fit: Fit | None = None,
) -> Graph:
    """Reads a trained model, without running any code that its file holds.

    `size` takes the place of the model's own, since averages and padding depend on it. `fed` turns `IMAGE` into the
    model's input, and `bgr` and `fit` likewise take the place of what the file suggests. `head` and `anchors` say
    what the head is, where the file does not show it. The graph's `feed` says how sure its input's range is.
    """
    path = Path(path)
    if head is not None:
        check_flag(head := str(head))
    if fit is not None and fit not in get_args(Fit.__value__):
        raise YolithError(f"no fit is called {fit!r}; there are {', '.join(get_args(Fit.__value__))}")
    sizes = None if anchors is None else read_anchors(anchors)
    if not path.is_file():
        raise YolithError(f"{path}: {'a folder, not a model file' if path.is_dir() else 'no such model file'}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise YolithError(f"{path}: larger than the limit of {MAX_MODEL_BYTES >> 20} MB for a model")
    for each in filter(None, (path, cfg, names)):
        _refuse_pointer(Path(each))
    with np.errstate(all="ignore"):  # calibration names the layer whose weights have overflowed
        draft = _translate(path, None if cfg is None else Path(cfg), size, head, sizes)
        with blaming(path, "a damaged model"):
            graph = passes.finish(_fitted(_fed(replace(draft, size=size or draft.size), fed, bgr), fit))
            check_anchors(graph.head, sizes)
    own = head_of(graph)
    if head == NONE and not isinstance(own, NoHead):
        if isinstance(own, DetectorHead) and not own.coding.pooled:
            warn("the arrays are the outputs of the head's last convolutions; their decoding is left to you")
        graph = replace(graph, head=NoHead(own.outputs, list(own.outputs), (own.size_multiple,)))
    elif head and not own.answers_to(head):
        raise YolithError(f"{path}: the file says that its head is {own.flag}, not {head}; leave out --head")
    return graph if names is None else replace(graph, class_names=read_names(Path(names), len(graph.class_names)))


def _fed(draft: Draft, fed: Rescale | None, bgr: bool | None) -> Draft:
    feed = draft.feed
    if fed is not None:
        feed = replace(as_feed(fed, "given"), bgr=feed.bgr, order_basis=feed.order_basis)
    if bgr is not None and draft.channels == 3:  # grey has no order
        feed = replace(feed, bgr=bool(bgr), order_basis="given")
    return replace(draft, feed=feed)


def _fitted(draft: Draft, fit: Fit | None) -> Draft:
    """A model that was trained on crops was also trained on antialiased scaling, and keeps that with any other fit."""
    own = draft.framing
    if fit is None or fit == own.fit:
        return draft
    if fit == "stretch" and isinstance(draft.head, DetectorHead) and draft.head.task == "obb":
        raise YolithError("an oriented box is no rectangle once its picture is stretched back; give another --fit")
    return replace(draft, framing=replace(own, fit=fit, antialias=own.antialias or own.fit == "crop", zoom=1.0))


def _refuse_pointer(path: Path) -> None:
    """A clone made without Git LFS has a few lines of text in place of each large file."""
    if path.is_file():
        with blaming(path, "unreadable"), path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise YolithError("a Git LFS pointer, not the file itself; run `git lfs pull` in its repository")


def _translate(
    path: Path, cfg: Path | None, size: tuple[int, int] | None, head: str | None, anchors: tuple[float, ...] | None
) -> Draft:
    suffix = path.suffix.lower()
    if suffix == ".cfg":
        raise YolithError(f"{path}: a cfg holds no weights; give the .weights file as the model, and this with --cfg")
    if cfg and suffix in (".pt", ".onnx", ".tflite"):
        raise YolithError(f"{path}: a cfg goes only with Darknet's weights")
    if suffix in (".h5", ".keras"):
        raise YolithError(f"{path}: export a Keras model to TFLite or ONNX first")
    if suffix == ".onnx":
        from yolith.frontend import onnx_import

        with blaming(path, "a damaged ONNX model"):
            return onnx_import.translate(onnx_import.read_proto(path), size, head, anchors)
    if suffix == ".tflite":
        from yolith.frontend import onnx_import, tflite_import

        with blaming(path, "a truncated or damaged TFLite model"):
            return onnx_import.translate(tflite_import.read_proto(path), size, head, anchors)
    if cfg or suffix in (".weights", ".backup"):
        from yolith.frontend import darknet

        return darknet.translate(path, cfg)
    from yolith.frontend import checkpoint, modules
    from yolith.frontend.blocks.torchvision import whole_classifier

    contents = checkpoint.read(path)
    with blaming(path, "a damaged checkpoint, or not a YOLOv5 model"):
        return whole_classifier(contents) or modules.translate(contents, head)
