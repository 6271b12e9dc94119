"""Write a compiled network for the C runtime: a flat .ylb file, or the same bytes as a C array."""

import argparse
import logging
from pathlib import Path

from yolith.cli.options import add_network
from yolith.errors import YolithError
from yolith.files import check_destinations, write_file

_SUFFIXES = (".ylb", ".c", ".h")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_network(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="NET.ylb",
        help="the file to write; if it is called NET.c or NET.h, it holds a C array called NET_ylb",
    )


def run(arguments: argparse.Namespace) -> int:
    from yolith.network import load, target_of
    from yolith.runtime.driver import SLOTS, footprint
    from yolith.ylb.export import c_array, flatten, symbol
    from yolith.ylb.heads import decoded_share

    output: Path = arguments.output
    check_destinations([output], [arguments.network])
    if (suffix := output.suffix.lower()) not in _SUFFIXES:
        raise YolithError(f"{output}: the name must end in .ylb, or for a C array in .c or .h")
    network = load(arguments.network)
    contents, name = flatten(network), symbol(output.stem)
    write_file(output, contents if suffix == ".ylb" else c_array(contents, name, private=suffix == ".h"))
    if (share := decoded_share(network.graph.head)) != "all":
        logging.getLogger(__name__).warning("the C runtime decodes %s of this head, and gives its raw outputs", share)
    for label, step in getattr(network.graph.head, "last_steps", {}).items():
        logging.getLogger(__name__).warning("in C, the output %r is given before its last %s", label, step)
    array = "" if suffix == ".ylb" else f" in the array {name}"
    print(f"{output}: {len(contents):,} bytes{array}, for {target_of(network).name}")
    alone, overlapped = footprint(network.program), footprint(network.program, SLOTS)
    print(f"it needs {alone:,} bytes of the core's memory, or {overlapped:,} to overlap frames")
    return 0
