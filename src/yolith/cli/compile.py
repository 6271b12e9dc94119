"""Quantise a trained model and compile it for a target."""

import argparse
from pathlib import Path

from yolith.cli.info import print_network
from yolith.cli.model import add_model_options, model_options
from yolith.cli.numbers import add_bits
from yolith.cli.sources import model_inputs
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
        "--weight-scales",
        choices=("channel", "layer"),
        default="channel",
        help="one scale for each output channel, or for each layer (default: %(default)s)",
    )
    parser.add_argument(
        "--act-bits",
        type=int,
        choices=(8, 16),
        help="the activations' bits (default: the most that the target and the model allow)",
    )
    add_bits(parser)
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from yolith.pipeline import compile

    check_destinations([arguments.output], model_inputs(arguments))
    network = compile(
        arguments.model,
        arguments.calib,
        target=arguments.target,
        imgsz=arguments.imgsz,
        weight_scales=arguments.weight_scales,
        act_bits=arguments.act_bits,
        bits=arguments.bits,
        **model_options(arguments),
    )
    network.save(arguments.output)
    print_network(network)
    print(f"\nwrote {arguments.output}")
    return 0
