"""How a picture of any shape is fitted to a model's input."""

from dataclasses import dataclass
from typing import Literal

# letterbox: the picture keeps its shape, in the middle of a border.
# corner:    the picture keeps its shape, at the top left, with the border below it or to its right.
# stretch:   the picture fills the input, whatever that does to its shape.
# crop:      the picture keeps its shape and covers the input, and its middle is kept.
type Fit = Literal["letterbox", "corner", "stretch", "crop"]


@dataclass(frozen=True)
class Framing:
    fit: Fit = "letterbox"
    border: int = 114  # the grey level of the border; YOLOv5 is trained with this one
    # Whether a picture is shrunk by averaging its pixels, as for classifiers, or by bilinear sampling. A crop always
    # averages, as torchvision's does.
    antialias: bool = False
    # Before a crop, the picture is scaled to cover this many times the input's size, such as 256 / 224.
    zoom: float = 1.0
