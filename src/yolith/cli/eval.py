"""Measure the accuracy of the float and integer models, and how well they agree, which needs no labels."""

import argparse
import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING

from yolith.cli import report
from yolith.cli.numbers import add_bits
from yolith.cli.options import add_backend, add_network
from yolith.files import check_destinations, write_file
from yolith.printable import one_line

if TYPE_CHECKING:
    from yolith.evaluation.accuracy import Evaluation
    from yolith.evaluation.meters import Figures, Row

_TITLES = {"map50": "mAP50", "map50_95": "mAP50-95", "top1": "top-1", "top5": "top-5"}
_WIDTH = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_network(parser)
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="data.yaml|DIR",
        help="an Ultralytics data set, whose `val` part is used; or a folder of images, "
        "with a subfolder for each class if the network is a classifier",
    )
    add_backend(parser, "ref")
    add_bits(parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures to this file")


def run(arguments: argparse.Namespace) -> int:
    from yolith.evaluation.accuracy import evaluate
    from yolith.evaluation.dataset import read_dataset
    from yolith.evaluation.folders import read_folder
    from yolith.heads.kind import head_of
    from yolith.network import load

    check_destinations([arguments.json], [arguments.network, arguments.data])
    network = load(arguments.network)
    if arguments.data.is_dir():
        dataset = read_folder(arguments.data, network.class_names if head_of(network.graph).task == "classify" else ())
    else:
        dataset = read_dataset(arguments.data, needs_labels=False)
    check_destinations([arguments.json], dataset.files)
    evaluation = evaluate(network, dataset, arguments.backend, arguments.device, arguments.bits)
    if arguments.json:
        document = {
            "backend": arguments.backend,
            "images": evaluation.images,
            **_figures(evaluation),
            **{name: _figures(figures) for name, figures in evaluation.further.items()},
            **({"sqnr": evaluation.sqnr} if evaluation.sqnr else {}),
            "errors": evaluation.errors,
        }
        write_file(arguments.json, (json.dumps(document, indent=1) + "\n").encode())
    _print(evaluation, arguments.backend, f"INT{network.qgraph.activation_bits}")
    for error in evaluation.errors:
        report(error)
    return 2 if evaluation.errors else 0


def _figures(figures: "Figures") -> dict[str, object]:
    classes = [{"label": row.label, "class_id": row.class_id, **_row(row)} for row in figures.classes]
    return {"agreement": figures.agreement, **_row(figures.overall), "classes": classes}


def _row(row: "Row") -> dict[str, object]:
    return {"instances": row.instances, **{kind: asdict(scores) for kind, scores in row.scores.items()}}


def _print(evaluation: "Evaluation", backend: str, integer: str) -> None:
    parts: dict[str, Figures] = {"": evaluation, **evaluation.further}
    for name, figures in parts.items():
        if figures.classes:
            _print_table(name, figures, {"float": "float", "int8": f"{integer} ({backend})"})
    print(f"{evaluation.images} images" + ("" if evaluation.sqnr else "; figures are in percent"))
    for label, sqnr in evaluation.sqnr.items():
        print(f"SQNR of {integer} against float, in {one_line(label)}: {sqnr:.1f} dB")
    for name, figures in parts.items() if backend != "float" and not evaluation.sqnr else ():
        nothing = "not measured, since the float model finds nothing in these images"
        measured = nothing if figures.agreement is None else f"{figures.agreement:.1f}"
        print(f"agreement of {integer} with float{name and f', in {name}'}: {measured}")


def _print_table(name: str, figures: "Figures", titles: dict[str, str]) -> None:
    rows, kinds = (*figures.classes, figures.overall), figures.overall.scores
    columns = [_TITLES.get(column, column) for column in asdict(kinds["float"])]
    width = max(len("class"), *(len(one_line(row.label)) for row in rows))
    spans = (" " + f" {titles[kind]} ".center(len(columns) * _WIDTH - 1, "-") for kind in kinds)
    print(f"{name:{width + _WIDTH}}" + "".join(spans))
    print(f"{'class':{width}}" + "".join(f"{column:>{_WIDTH}}" for column in ("instances", *columns * len(kinds))))
    for row in rows:
        values = "".join(f"{value:{_WIDTH}.1f}" for scores in row.scores.values() for value in astuple(scores))
        print(f"{one_line(row.label):{width}}{row.instances:{_WIDTH}}{values}")
    print()
