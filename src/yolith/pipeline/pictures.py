"""Reads the user's calibration pictures."""

from pathlib import Path

from yolith.errors import YolithError
from yolith.ir.graph import Graph
from yolith.ir.shapes import multiplications
from yolith.quant import report
from yolith.quant.variety import evenly_spaced
from yolith.vision.images import find_images, read_image
from yolith.vision.letterbox import Pixels, network_input

MIN_IMAGES = 16
MAX_IMAGES = 128
MAX_PIXELS = MAX_IMAGES * 640 * 640  # a larger input is calibrated on fewer images, in the same time and memory
MAX_MULTIPLICATIONS = 500e9  # and so is a heavier model


def calibration_inputs(
    folder: Path, size: tuple[int, int], graph: Graph, bits: int | None
) -> tuple[list[Pixels], list[str]]:
    """The letterboxed pictures, and what is wrong with them."""
    inputs: list[Pixels] = []
    unreadable: list[str] = []
    blank: list[str] = []
    affordable = min(MAX_PIXELS / (size[0] * size[1]), MAX_MULTIPLICATIONS / max(multiplications(graph, size), 1))
    count = min(MAX_IMAGES, max(MIN_IMAGES, int(affordable)))
    for path in evenly_spaced(find_images(folder), count):
        try:
            pixels, place = network_input(graph, read_image(path, bits), size)
        except YolithError as error:
            unreadable.append(str(error))
            continue
        inputs.append(pixels)
        if report.is_blank(pixels[max(place.top, 0) :, max(place.left, 0) :][: place.resized[0], : place.resized[1]]):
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
