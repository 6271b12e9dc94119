"""Decides which head an exported model has. A head is known for certain, named with `--head`, or refused."""

import re
from collections.abc import Iterable
from pathlib import Path

from yolith.errors import UnsupportedModel, YolithError
from yolith.heads import description
from yolith.heads.anchors import STOCK, STOCK_LEVELS, STOCK_SIZES
from yolith.heads.classifier import CLASSIFIER, ClassifierHead
from yolith.heads.description import Description
from yolith.heads.evidence import Export, Reading
from yolith.heads.layouts import Layout, layouts
from yolith.heads.none import NONE
from yolith.heads.tail import TailCheck

_AS_ARRAYS = "--head none gives a model's outputs as arrays"
_OWN = "--head FILE.toml takes a description of your own"
_ANCHORED_FIELDS = 5  # the channels that an anchor takes for its box and its objectness


def flags() -> dict[str, str]:
    """The names that `--head` takes, and what each means."""
    detectors = {name: forms[0].summary for name, forms in description.named().items()}
    others = {CLASSIFIER: "a score for each class, after a global pool", NONE: "any model's outputs, as arrays"}
    return detectors | others


def check_flag(flag: str) -> None:
    """Refuses an unknown name or a bad file before the model is read."""
    if description.is_file(flag):
        description.read(Path(flag))
    elif flag not in flags():
        raise YolithError(f"no head is called {flag!r}; there are {', '.join(flags())}; or give a FILE.toml")


def from_export(export: Export, flag: str | None) -> Reading:
    """`flag` is the value of `--head`: a name, or the path of a description."""
    flag = None if flag == NONE else flag  # whatever it is read as, its outputs will be given as they are
    if export.pooled and flag in (None, CLASSIFIER):
        (end,) = export.ends
        return Reading(ClassifierHead(end.name, end.shape[0] > 1 and not end.sigmoid), end.shape[0])
    check = TailCheck(export)
    if flag and description.is_file(flag):
        chosen = _fitting(description.read(Path(flag)), export, check)
        possible = [] if chosen else _named(export, check)
    else:
        possible = _named(export, check)
        chosen = [each for each in possible if each.head.answers_to(flag)] if flag else _certain(possible, export)
    if not chosen:
        raise _refusal(export, flag, possible)
    head, form = chosen[0].head, chosen[0].description
    return Reading(head, head.coding.score.classes, form.framing, form.feed)


def _named(export: Export, check: TailCheck) -> list[Layout]:
    """Every named head that fits. A file with its decoding shows for itself whether it needs NMS."""
    families = [forms for forms in description.named().values() if forms[0].coding.nms or export.tail != "decodes"]
    found = [layout for forms in families for layout in _fitting(forms, export, check)]
    return [each for each in found if not _is_far_fetched(each, found, export)]


def _is_far_fetched(layout: Layout, possible: list[Layout], export: Export) -> bool:
    """A family's variants fit other families' files by chance, so they give way to a head that the file proves."""
    form, certain = layout.description, _certain(possible, export)
    if not (certain and form.feed and form.is_variant) or certain[0].head.name == form.name:
        return False
    return layout.unusual > 0 or _bears_signs(certain[0], export)


def _fitting(forms: Iterable[Description], export: Export, check: TailCheck) -> list[Layout]:
    """The layouts of one family, the likeliest first: with the family's usual numbers, and in the file's order."""
    found = sorted((each for form in forms for each in layouts(form, export, check)), key=_rank)
    best = {each.head.coding.points for each in found if _rank(each) == _rank(found[0])}
    # Six channels could be three points, or two with their visibilities.
    return [] if len({points.visibility for points in best}) > 1 else found


def _rank(layout: Layout) -> tuple[int, tuple[int, ...]]:
    return layout.unusual, layout.order


def _certain(possible: list[Layout], export: Export) -> list[Layout]:
    """The layouts that the file proves, if they are all of one head.

    A head that brings its family's input range needs more proof than its decoding, which other families may share.
    """
    decodes = export.tail == "decodes"
    signed = [each for each in possible if _bears_signs(each, export)]
    general = [each for each in possible if decodes and not each.description.feed][:1]
    usual = [each for each in possible if not each.unusual]
    main = [each for each in usual if not each.description.is_variant and each.description.coding.nms]
    if decodes:
        by_shape = main if len({each.head.name for each in usual}) == 1 else []
    else:
        by_shape = main if len(main) == 1 and main[0].description.signs.shapes and main[0].order_shown else []
    if signed:
        signed = [each for each in signed if _rank(each) == min(map(_rank, signed))]
    return next((found for found in (signed, general, by_shape) if len({each.head.name for each in found}) == 1), [])


def _bears_signs(layout: Layout, export: Export) -> bool:
    signs = layout.description.signs
    named = bool(signs.names) and any(re.search(signs.names, end.label) for end in export.ends)
    by_tool = signs.tool == export.tool and export.named_classes > 0
    return by_tool or (named and (layout.classes_shown or export.tail == "decodes"))


def _refusal(export: Export, flag: str | None, possible: list[Layout]) -> YolithError:
    shapes = ", ".join(f"{end.name} ({'x'.join(map(str, end.shape))})" for end in export.ends)
    ends, meanings, decodes = f"its last convolutions, {shapes},", flags(), export.tail == "decodes"
    classes = {each.head.name: each.head.coding.score.classes for each in reversed(possible)}
    if export.pooled:
        classes[CLASSIFIER] = export.ends[0].shape[0]
    offers = "; ".join(
        f"--head {name} ({meanings[name]}; {count} class{'es' * (count > 1)})"
        for name, count in sorted(classes.items())
    )
    if flag and description.is_file(flag):
        return UnsupportedModel(f"{ends} do not fit {flag}: {_misfit(description.read(Path(flag))[0], export)}")
    if (advice := _anchors_advice(export, flag, possible)) is not None:
        others = f" Without anchors, they also fit {offers}." if offers else ""
        return UnsupportedModel(f"{ends} {advice}.{others} {_AS_ARRAYS}")
    if offers and flag:
        return UnsupportedModel(f"{ends} do not fit --head {flag}; they fit {offers}")
    if offers and decodes:
        return UnsupportedModel(f"{ends} do not show which family the model is of. Say what it is: {offers}")
    if offers:
        return UnsupportedModel(
            f"{ends} have no box decoding, and do not show which head they are. "
            f"Export it with its decoding, or say what it is: {offers}. {_AS_ARRAYS}"
        )
    if decodes:
        return UnsupportedModel(
            f"{ends} are not decoded as a supported head is, but {_OWN}, and {_AS_ARRAYS}. "
            f"The heads are: {', '.join(meanings)}"
        )
    return UnsupportedModel(
        f"{ends} have no box decoding, and fit none of the heads that are supported. {_OWN}, and {_AS_ARRAYS}"
    )


def _anchors_advice(export: Export, flag: str | None, possible: list[Layout]) -> str | None:
    """What to say if the model may well have anchors, and they are missing or do not fit."""
    if export.tail == "decodes" or export.pooled or any(each.head.coding.has_anchors for each in possible):
        return None
    levels, widths = len(export.levels), {end.shape[0] for end in export.ends}
    if flag:
        forms = description.named().get(flag, ())
        if not any(form.coding.has_anchors and len(form.coding.maps) * levels == len(export.ends) for form in forms):
            return None
    elif len(export.ends) != levels or len(widths) > 1 or min(widths) <= _ANCHORED_FIELDS:
        return None
    if export.anchors == STOCK_SIZES and levels != STOCK_LEVELS:
        return f"are {levels} levels, and YOLOv5's stock anchors are for three; list its own with --anchors"
    if export.anchors:
        return (
            f"have no box decoding, and --anchors gives {len(export.anchors) // 2} anchors, which do not fit them; "
            "each anchor takes the channels of one box, with its objectness and its classes"
        )
    if "anchors" in export.metadata:
        return None
    return (
        "have no box decoding, and so no anchors. Export it with its decoding, or give its head with --head and its "
        "anchors with --anchors: widths and heights in pixels, finest level first. Training often changes them, so "
        f"give --anchors {STOCK} only if it kept YOLOv5's stock ones"
    )


def _misfit(form: Description, export: Export) -> str:
    """Why a user's description does not fit, by the key that is likeliest to be at fault."""
    coding, levels = form.coding, export.levels
    if "masks" in coding.parts:
        levels.pop(min(levels))
    counts = sorted({len(ends) for ends in levels.values()})
    if coding.pooled != export.pooled:
        return f"pooled must be {str(export.pooled).lower()} for this model"
    if counts != [len(coding.maps)]:
        return f"maps lists {len(coding.maps)} for each level, and the model has {' or '.join(map(str, counts))}"
    by_level = {"levels": form.levels, "priors.anchors": 0 if export.anchors else len(form.anchors)}
    by_level["priors.per_cell"] = len(form.per_cell) if isinstance(form.per_cell, tuple) else 0
    for key, count in by_level.items():
        if count not in (0, len(levels)):
            return f"{key} is for {count} levels, and the model has {len(levels)}"
    bare = Export(tuple(end._replace(sigmoid=(), softmax=()) for end in export.ends), export.pooled, export.size)
    if coding.has_anchors and not (form.anchors or export.anchors or export.tail == "decodes"):
        return "the file has lost its anchors, so priors.anchors or --anchors must give them"
    if export.tail != "rearranges":
        return "the model's own decoding gives other boxes or scores; see maps, priors, box, score and points"
    if any(layouts(form, bare, TailCheck(bare))):
        return "the model takes a sigmoid or a softmax of other channels than maps and score.function imply"
    return "their widths are not those that maps, priors.per_cell, priors.anchors, box.bins and points imply"
