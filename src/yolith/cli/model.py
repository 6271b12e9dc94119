"""The arguments that say how a model file is read, which `compile` and `size` share."""

import argparse
import re
from pathlib import Path
from typing import Any, get_args

from yolith.ir.framing import Fit

_KEYWORDS = "cfg", "names", "head", "anchors", "mean", "std", "bgr", "fit"


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how the model is read")
    add = group.add_argument
    add("--imgsz", type=image_size, metavar="N|HxW", help="the input's size (default: the model's own, else 640)")
    add("--cfg", type=Path, metavar="FILE", help="the .cfg of Darknet weights (default: the one beside them)")
    add("--names", type=Path, metavar="FILE", help="a text file with one class name on each line")
    add(
        "--head",
        metavar="NAME|FILE.toml",
        help="what an export's head is, if its file does not show it, such as yolov5 or dfl, or a file that describes "
        "it; nms-free for the second head of YOLOv10 and YOLO26; none to get any model's outputs as arrays",
    )
    add(
        "--anchors",
        metavar="LIST|yolov5",
        help="the anchors, if an exported model does not hold them: widths and heights in pixels, finest level first, "
        "such as 10,13,16,30; or yolov5 for that model's usual ones",
    )
    add(
        "--mean",
        type=_numbers,
        metavar="N|R,G,B",
        help="the model takes (pixel - mean) / std, for pixels in 0..255; red comes first here even with --bgr",
    )
    add("--std", type=_numbers, metavar="N|R,G,B", help="the std in that formula")
    order = group.add_mutually_exclusive_group().add_argument
    order("--bgr", action="store_const", const=True, help="the model takes blue first, as OpenCV reads pictures")
    order("--rgb", action="store_const", const=False, dest="bgr", help="the model takes red first (the default)")
    add("--fit", choices=get_args(Fit.__value__), help="how a picture is fitted to the input (default: as in training)")


def model_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that the user gave, apart from the size, as keywords of `compile` and `load_model`."""
    return {name: value for name in _KEYWORDS if (value := getattr(arguments, name)) is not None}


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, or three with commas between") from None


def image_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:[xX,](\d+))?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size; write 640, or height and width as 384x640")
    return int(match[1]), int(match[2] or match[1])
