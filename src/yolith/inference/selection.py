"""Checks the options that say which of a frame's boxes are reported."""

import difflib
from collections.abc import Iterable
from numbers import Integral

from yolith.errors import YolithError
from yolith.heads import DetectorHead
from yolith.network import Network
from yolith.vision.boxes import Selection


def selection(
    network: Network,
    conf: float,
    iou: float,
    classes: Iterable[int | str] | int | str | None,
    agnostic: bool,
    max_detections: int,
) -> Selection:
    for name, value in (("conf", conf), ("iou", iou)):
        if not 0 <= value <= 1:
            raise YolithError(f"{name} must be from 0 to 1, not {value}")
    if not isinstance(max_detections, Integral) or max_detections < 1:
        raise YolithError(f"max_detections must be a whole number, 1 or more, not {max_detections!r}")
    if classes is None:
        return Selection(conf, iou, None, agnostic, max_detections)
    if not isinstance(network.graph.head, DetectorHead):
        raise YolithError("this network gives no boxes, so no classes can be chosen")
    items = classes if isinstance(classes, Iterable) and not isinstance(classes, str) else [classes]
    class_ids = {class_id for item in items for class_id in _class_ids(item, network.class_names)}
    return Selection(conf, iou, class_ids, agnostic, max_detections)


def _class_ids(item: int | str, names: tuple[str, ...]) -> list[int]:
    """Several classes may have the same name."""
    found = [class_id for class_id, name in enumerate(names) if item in (class_id, name)]
    if not found:
        close = difflib.get_close_matches(item, names, 1) if isinstance(item, str) else []
        hint = f"did you mean {close[0]!r}?" if close else f"its classes are numbered from 0 to {len(names) - 1}"
        raise YolithError(f"the network has no class {item!r}; {hint}")
    return found
