"""Quantise a trained model and compile it for a target."""

import argparse
import re
from pathlib import Path

from yolith.cli.info import print_network
from yolith.cli.numbers import add_bits
from yolith.files import check_destinations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .pt, .onnx, .tflite or Darknet .weights file")
    parser.add_argument(
        "--calib", type=Path, required=True, metavar="DIR", help="a folder of images like those that it will see"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="NET.ylt", help="the file to write")
    parser.add_argument(
        "--target", default="z7100", metavar="NAME|FILE.toml", help="the core to compile for (default: %(default)s)"
    )
    parser.add_argument(
        "--imgsz", type=image_size, metavar="N|HxW", help="the input's size (default: the model's own, else 640)"
    )
    parser.add_argument(
        "--weight-scales",
        choices=("channel", "layer"),
        default="channel",
        help="one scale for each output channel, or for each layer (default: %(default)s)",
    )
    parser.add_argument(
        "--act-bits", type=int, choices=(8, 16), help="the activations' bits (default: the target's widest)"
    )
    parser.add_argument(
        "--cfg", type=Path, metavar="FILE", help="the .cfg of Darknet weights (default: the one beside them)"
    )
    parser.add_argument("--names", type=Path, metavar="FILE", help="the classes' names, one a line")
    parser.add_argument(
        "--mean", type=_numbers, metavar="N|R,G,B", help="for a model that takes (pixel - mean) / std of 0..255"
    )
    parser.add_argument("--std", type=_numbers, metavar="N|R,G,B", help="see --mean")
    parser.add_argument(
        "--head",
        metavar="KIND",
        help="what an export's head is, if its file does not show it, such as yolov5 or dfl; nms-free for the second "
        "head of YOLOv10 and YOLO26; none to get any model's outputs as arrays",
    )
    add_bits(parser)


def run(arguments: argparse.Namespace) -> int:
    from yolith.pipeline import compile

    check_destinations([arguments.output], filter(None, [arguments.model, arguments.cfg, arguments.names]))
    network = compile(
        arguments.model,
        arguments.calib,
        target=arguments.target,
        imgsz=arguments.imgsz,
        weight_scales=arguments.weight_scales,
        act_bits=arguments.act_bits,
        cfg=arguments.cfg,
        names=arguments.names,
        mean=arguments.mean,
        std=arguments.std,
        head=arguments.head,
        bits=arguments.bits,
    )
    network.save(arguments.output)
    print_network(network)
    print(f"\nwrote {arguments.output}")
    return 0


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
