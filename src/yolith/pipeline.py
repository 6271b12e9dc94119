"""`compile`: from a model file and a folder of pictures to a network for one target."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from yolith import frontend, quant
from yolith.compiler import lower
from yolith.compiler.limits import MAX_SIDE
from yolith.errors import YolithError
from yolith.graph import Graph
from yolith.hardware import targets
from yolith.network import Calibration, Network
from yolith.quant import report
from yolith.vision.images import find_images, read_image
from yolith.vision.letterbox import Pixels, letterbox

DEFAULT_SIZE = (640, 640)
MIN_IMAGES = 16
MAX_IMAGES = 128
MAX_PIXELS = MAX_IMAGES * 640 * 640  # a larger input is calibrated on fewer images, in the same time and memory
REPORT_IMAGES = 4

_log = logging.getLogger(__name__)


def compile(
    model: str | Path,
    calib: str | Path,
    *,
    target: str = "z7100",
    imgsz: int | tuple[int, int] | None = None,
    weight_scales: Literal["channel", "layer"] = "channel",
) -> Network:
    """Quantises a trained model on the images in the folder `calib`. `imgsz` is a side, or (height, width)."""
    if weight_scales not in ("channel", "layer"):
        raise YolithError(f"weight scales are by 'channel' or by 'layer', not {weight_scales!r}")
    hardware = targets.target(target)
    graph = frontend.load(model)
    size = _input_size(graph, imgsz)
    inputs, warnings = _calibration_inputs(Path(calib), size, graph.channels)
    qgraph = quant.quantize(graph, inputs, size, weight_scales)
    program = lower(qgraph, hardware)
    sqnr = report.layer_sqnr(graph, qgraph, _spread(inputs, REPORT_IMAGES))
    warnings += report.collapse_warnings(sqnr)
    for warning in warnings:
        _log.warning(warning)
    return Network(graph, qgraph, program, Calibration(len(inputs), weight_scales, sqnr, tuple(warnings)))


def _input_size(graph: Graph, imgsz: int | tuple[int, int] | None) -> tuple[int, int]:
    stride = max(graph.head.strides)
    height, width = (
        (imgsz, imgsz) if isinstance(imgsz, int) else (graph.size or DEFAULT_SIZE) if imgsz is None else imgsz
    )
    longest = MAX_SIDE - MAX_SIDE % stride
    if not (0 < height <= longest and 0 < width <= longest):
        raise YolithError(f"an input of {height}x{width}; each side must be from {stride} to {longest}")
    fitted = height + -height % stride, width + -width % stride  # as training rounds it
    if imgsz is not None and fitted != (height, width):
        raise YolithError(
            f"an input of {height}x{width}; this model needs multiples of {stride}, such as {fitted[0]}x{fitted[1]}"
        )
    return fitted


def _calibration_inputs(folder: Path, size: tuple[int, int], channels: int) -> tuple[list[Pixels], list[str]]:
    """The letterboxed pictures, and what is wrong with them."""
    inputs: list[Pixels] = []
    unreadable: list[str] = []
    blank: list[str] = []
    count = min(MAX_IMAGES, max(MIN_IMAGES, MAX_PIXELS // (size[0] * size[1])))
    for path in _spread(find_images(folder), count):
        try:
            pixels, place = letterbox(read_image(path), size, channels)
        except YolithError as error:
            unreadable.append(str(error))
            continue
        inputs.append(pixels)
        if report.is_blank(pixels[place.top :, place.left :][: place.resized[0], : place.resized[1]]):
            blank.append(path.name)
    if not inputs:
        raise YolithError(f"no calibration image can be read: {unreadable[0]}")
    warnings = [f"left out of calibration: {message}" for message in unreadable]
    if blank:
        warnings.append(f"{len(blank)} of {len(inputs)} calibration images are blank, such as {blank[0]}")
    if len(inputs) < MIN_IMAGES:
        warnings.append(
            f"too few calibration images: {len(inputs)}; give {MIN_IMAGES} or more, or others may be clipped"
        )
    return inputs, warnings


def _spread[T](items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]
