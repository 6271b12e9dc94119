"""Asks each kind whether a model's head is of it. A head is known for certain, named with `--head`, or refused."""

from collections.abc import Iterable, Iterator
from itertools import islice, product

import numpy as np

from yolith.errors import UnsupportedModel, YolithError
from yolith.heads.anchored import STOCK, lacks_anchors
from yolith.heads.evidence import Export, Reading, SavedHead
from yolith.heads.kind import KINDS, HeadKind
from yolith.heads.none import NONE
from yolith.ir.graph import Head

_AS_ARRAYS = "--head none gives a model's outputs as arrays"


def flags() -> dict[str, str]:
    """The values of `--head`, and what each means."""
    return {flag: meaning for kind in KINDS.values() for flag, meaning in kind.FLAGS.items()}


def from_checkpoint(saved: SavedHead) -> Head | None:
    return next(filter(None, (kind.from_checkpoint(saved) for kind in KINDS.values())), None)


def from_export(export: Export, flag: str | None) -> Reading:
    flag = None if flag == NONE else flag  # whatever it is read as, its outputs will be given as they are
    readings = (each for kind in KINDS.values() for each in kind.from_export(export))
    if export.tables:
        possible = known = list(islice(_decoded_alike(export, readings), 1))
    else:
        possible = [each for each in readings if export.pooled or export.named_classes in (0, each.classes)]
        known = [each for each in possible if each.certain]
    chosen = [each for each in possible if _kind(each).answers_to(flag)] if flag else known
    if not chosen:
        raise _refusal(export, flag, possible)
    return chosen[0]


def _kind(reading: Reading) -> HeadKind:
    assert isinstance(reading.head, HeadKind)
    return reading.head


def _refusal(export: Export, flag: str | None, possible: list[Reading]) -> YolithError:
    ends = ", ".join(f"{end.name} ({'x'.join(map(str, end.shape))})" for end in export.ends)
    ends, meanings = f"its last convolutions, {ends},", flags()
    likeliest = {_kind(each).flag: each.classes for each in reversed(possible)}
    offers = "; ".join(
        f"--head {name} ({meanings[name]}; {count} classes)" for name, count in sorted(likeliest.items())
    )
    if possible and flag:
        return UnsupportedModel(f"{ends} do not fit --head {flag}; they fit {offers}")
    if possible:
        return UnsupportedModel(
            f"{ends} have no box decoding, and do not show which head they are. "
            f"Export it with its decoding, or say what it is: {offers}. {_AS_ARRAYS}"
        )
    supported = ", ".join(meanings)
    if export.tables:
        return UnsupportedModel(
            f"{ends} are not decoded as a supported head is, but {_AS_ARRAYS}. The heads are: {supported}"
        )
    if lacks_anchors(export):
        return UnsupportedModel(
            f"{ends} have no box decoding, and so no anchors. Export it with its decoding, or give its head with "
            "--head and its anchors with --anchors: widths and heights in pixels, finest level first. Training often "
            f"changes them, so give --anchors {STOCK} only if it kept YOLOv5's stock ones. {_AS_ARRAYS}"
        )
    return UnsupportedModel(f"{ends} have no box decoding, and fit none of the heads that are supported. {_AS_ARRAYS}")


def _decoded_alike(export: Export, readings: Iterable[Reading]) -> Iterator[Reading]:
    """Those of whose heads our decoding turns random logits into what the model itself does."""
    assert export.tables
    random = np.random.default_rng(0)
    logits = {end.name: random.standard_normal(end.shape, np.float32) for end in export.ends}
    tables = list(export.tables(logits))
    for reading in readings:
        cells, fields = _kind(reading).all_cells(logits, conf=-1), reading.box_fields
        for (boxes, further), table in product(_kind(reading).exported(cells), tables):
            if table.shape == (len(boxes), fields + reading.classes + further.shape[1]):
                box, factors, scores, rest = np.split(table, [4, fields, fields + reading.classes], axis=1)
                if (
                    np.allclose(box, boxes, rtol=1e-3, atol=0.1)
                    and np.allclose(factors.prod(axis=1, keepdims=True) * scores, cells.scores, atol=1e-3)
                    and np.allclose(rest, further, rtol=1e-3, atol=0.01)
                ):
                    yield reading
