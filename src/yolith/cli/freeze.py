"""Stop the core after a layer, and compare its output with the integer reference and the float model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from yolith.cli.profile import add_core_arguments, read_input, subject
from yolith.files import check_destinations
from yolith.marks import check_replaceable
from yolith.printable import one_line

if TYPE_CHECKING:
    from yolith.debug.freeze import Row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_core_arguments(parser)
    parser.add_argument(
        "--layer",
        metavar="NAME",
        help="the layer to compare, such as model.4.m.1.cv1 (default: compare all, and name the first that differs)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("out/freeze"),
        metavar="DIR",
        help="write freeze.html and the tensors here (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    from yolith.debug.probes import find_layer, find_probes

    network, pixels = read_input(arguments)
    probes = find_probes(network.qgraph, network.program)
    asked, note = (None, "") if arguments.layer is None else find_layer(arguments.layer, network.graph, probes)
    page = arguments.output / "freeze.html"
    check_destinations([page], [arguments.network, arguments.image])
    check_replaceable([page], "freeze")

    # These imports load PyTorch and Matplotlib, which is slow, so a mistyped name is refused before them.
    from yolith.debug.core import loaded
    from yolith.debug.freeze import assess
    from yolith.debug.freeze_page import write_freeze_page
    from yolith.debug.inspection import inspect_layer, walk
    from yolith.debug.tensors import save_tensors
    from yolith.network import target_of

    with loaded(network.program, arguments.backend, arguments.device, target_of(network)) as driver:
        if asked is None:
            inspection = walk(driver, network.qgraph, pixels)
        else:
            inspection = inspect_layer(driver, network.qgraph, pixels, asked.stop)
    findings = assess(network, pixels, inspection, probes, asked)
    if findings.rows:
        _print_table(findings.shown)
    for sentence in filter(None, [note, *findings.hardware_verdict, findings.quantisation_verdict]):
        print(one_line(sentence))
    save_tensors(findings.shown, arguments.output)
    write_freeze_page(page, findings, subject(arguments, network) | ({"note": note} if note else {}))
    print(f"Wrote {page}{', and the tensors beside it' if findings.rows else ''}.")
    return 0 if findings.exact else 1


def _print_table(rows: "list[Row]") -> None:
    names = max(len("layer"), *(len(one_line(row.name)) for row in rows))
    status = max(len("hardware"), *(len(row.status) for row in rows))
    print(f"  #  {'layer':{names}}{'output':>14}  {'hardware':{status}}  SQNR, dB  cosine  saturated")
    for row in rows:
        figures = "{:>10}{:>8}{:>11}".format(*row.figures)
        line = f"{row.number:3}  {one_line(row.name):{names}}{row.shape:>14}  {row.status:{status}}{figures}"
        print(f"{line}  {one_line(row.note)}".rstrip())
    print()
