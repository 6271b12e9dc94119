"""The arguments that several commands share."""

import argparse
from pathlib import Path


def add_network(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "network",
        type=Path,
        metavar="NET.ylt",
        help="a network from `yolith compile`, or gpr, the embedded radar model",
    )


def add_backend(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--backend",
        default=default,
        help="float (the model as trained), ref (the integer reference), rtl (the Verilog, simulated) or a board: "
        "litex, xdma, zynq or uart (default: %(default)s)",
    )
    parser.add_argument("--device", metavar="PATH", help="the board's device file, or its IP address")
