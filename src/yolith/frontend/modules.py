"""Walks a YOLOv5 or Ultralytics checkpoint's modules and writes down the graph that their `forward` would compute."""

from dataclasses import replace
from functools import reduce

import numpy as np

from yolith.errors import UnsupportedModel, YolithError
from yolith.frontend.arrays import scores_as_array
from yolith.frontend.blocks import TRY_ONNX, Nodes, emit, picture_channels, refuse_unsupported
from yolith.frontend.checkpoint import StandIn, children, kind
from yolith.frontend.normalisation import IMAGENET, UNIT
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.steps import Unsupported
from yolith.heads.checkpoints import SavedHead, from_checkpoint
from yolith.heads.classifier import ClassifierHead
from yolith.heads.none import NONE, SOFTMAX, NoHead
from yolith.ir.feed import Feed
from yolith.ir.framing import Framing
from yolith.ir.graph import IMAGE, Conv, Head
from yolith.notices import warn

_CLASSIFIER_SIZE = (224, 224)


def saved_model(contents: object) -> StandIn:
    """The model in a checkpoint: the averaged one, where training was still under way."""
    model = (contents.get("ema") or contents.get("model")) if isinstance(contents, dict) else contents
    if not isinstance(model, StandIn):
        raise YolithError("holds no YOLOv5 model; a bare state_dict lacks the network's structure")
    if kind(getattr(model, "model", None)) != "Sequential":
        raise UnsupportedModel(f"holds a {kind(model)}, and only YOLOv5's and Ultralytics' models are read from .pt")
    return model


def translate(contents: object, flag: str | None = None) -> Draft:
    try:
        model = saved_model(contents)
    except YolithError as error:
        raise type(error)(f"{error}; {TRY_ONNX}") from error
    *body, (head_index, detect) = children(model.model).items()
    nodes: Nodes = []
    outputs: list[str] = []

    def inputs_of(module: StandIn) -> list[str]:
        sources = [module.f] if isinstance(module.f, int) else module.f
        return [outputs[source] for source in sources] if outputs else [IMAGE]

    for index, module in body:
        outputs.append(emit(nodes, f"model.{index}", module, *inputs_of(module)))
    try:
        head = _head(nodes, f"model.{head_index}", detect, inputs_of(detect), flag)
    except UnsupportedModel as reason:
        refuse_unsupported(nodes, str(reason))
        raise
    refuse_unsupported(nodes)
    draft = Draft(picture_channels(nodes), tuple(nodes), head, (), _trained_size(contents), feed=UNIT)
    if isinstance(head, NoHead):
        return draft
    classes = len(detect.linear.weight) if isinstance(head, ClassifierHead) else int(detect.nc)
    if classes > max(len(node.weight) for node in nodes if isinstance(node, Conv)):
        raise YolithError(f"claims {classes} classes, and no layer has as many outputs")
    draft = replace(draft, class_names=_class_names(model, classes))
    if isinstance(head, ClassifierHead):
        size = draft.size or _CLASSIFIER_SIZE
        draft = replace(draft, size=size, framing=Framing("crop"), feed=_classifier_input(model, detect))
        if flag == NONE:  # Ultralytics' classifiers end in a softmax, and YOLOv5's do not
            return scores_as_array(draft, head.output, SOFTMAX if detect.saved_as.startswith("ultralytics.") else None)
    return draft


def _classifier_input(model: StandIn, classify: StandIn) -> Feed:
    """Ultralytics saves its transforms with the model, and by default does not normalise. YOLOv5 always does."""
    for each in getattr(getattr(model, "transforms", None), "transforms", ()):
        if kind(each) == "Normalize":
            mean, std = (255 * np.asarray(part, float).ravel() for part in (each.mean, each.std))
            if mean.any() or (std != 255).any():
                return replace(UNIT, mean=tuple(mean.tolist()), std=tuple(std.tolist()))
            return UNIT
    return UNIT if classify.saved_as.startswith("ultralytics.") else IMAGENET


def _class_names(model: StandIn, count: int) -> tuple[str, ...]:
    names = getattr(model, "names", ())
    by_id = {int(key): name for key, name in (names.items() if isinstance(names, dict) else enumerate(names))}
    return tuple(str(by_id.get(index, index)) for index in range(count))


def _trained_size(contents: object) -> tuple[int, int] | None:
    options = (contents.get("opt") or contents.get("train_args")) if isinstance(contents, dict) else None
    size = options.get("imgsz") if isinstance(options, dict) else None
    return (size, size) if isinstance(size, int) else None


def _head(nodes: Nodes, name: str, last: StandIn, inputs: list[str], flag: str | None) -> Head:
    def child(path: str, *sources: str) -> str:
        return emit(nodes, f"{name}.{path}", reduce(getattr, path.split("."), last), *sources)

    if head := from_checkpoint(SavedHead(kind(last), last, tuple(inputs), child, flag)):
        return head
    if flag != NONE:
        raise UnsupportedModel(
            f"{name}: the head is {last.saved_as}; read from .pt are YOLOv5's Detect and Classify, and Ultralytics' "
            f"Detect, Segment, Pose, OBB and Classify. --head none gives the maps that it reads as arrays; for more, "
            f"{TRY_ONNX}"
        )
    output = emit(further := list(nodes), name, last, *inputs)
    if not any(isinstance(node, Unsupported) for node in further[len(nodes) :]):
        nodes[:], inputs = further, [output]
    else:
        warn(
            f"{name}: what a {kind(last)} computes is not known, so the arrays are the maps that it reads; "
            f"to run its layers too, {TRY_ONNX}"
        )
    return NoHead(tuple(inputs), inputs)
