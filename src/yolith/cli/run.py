"""Find objects in images."""

import argparse
import json
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from yolith.cli import report
from yolith.cli.options import add_backend, add_network
from yolith.errors import YolithError
from yolith.files import check_destinations, write_file

if TYPE_CHECKING:
    from yolith.detector import Result
    from yolith.vision.letterbox import Pixels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_network(parser)
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE|DIR", help="image files, or folders of them")
    add_backend(parser, "rtl")
    parser.add_argument("--conf", type=float, default=0.25, help="the score to exceed (default: %(default)s)")
    parser.add_argument(
        "--iou", type=float, default=0.45, help="the overlap above which a worse box is dropped (default: %(default)s)"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the detections to this file")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the pictures, with boxes, here")


def run(arguments: argparse.Namespace) -> int:
    from yolith.detector import Detector
    from yolith.hardware.targets import target
    from yolith.network import load
    from yolith.vision.draw import draw
    from yolith.vision.images import encode_image, read_image

    network = load(arguments.network)
    paths = _image_paths(arguments.images)
    drawings = _drawing_paths(paths, arguments.output) if arguments.output else {}
    check_destinations([*drawings.values(), arguments.json], [arguments.network, *paths])

    in_flight: deque[tuple[Path, Pixels]] = deque()
    failures: list[dict[str, str]] = []

    def pictures() -> Iterator["Pixels"]:
        for path in paths:
            try:
                picture = read_image(path)
            except YolithError as error:
                failures.append({"path": str(path), "message": str(error)})
                report(error)
                continue
            in_flight.append((path, picture))
            yield picture

    # The first picture is read before the back end starts, which for `rtl` may mean building the simulator.
    first = next(remaining := pictures(), None)
    if first is None:
        return 2
    records = []
    with Detector(
        network, arguments.backend, conf=arguments.conf, iou=arguments.iou, device=arguments.device
    ) as detector:
        for result in detector.detect_all(chain([first], remaining)):
            path, picture = in_flight.popleft()
            print(_describe(path, result, target(network.program.target).clock_mhz), flush=True)
            records.append(_record(path, result))
            if drawings:
                write_file(drawings[path], encode_image(draw(picture, result.detections), drawings[path].suffix))
    if arguments.json:
        document = {"backend": arguments.backend, "images": records, "errors": failures}
        write_file(arguments.json, (json.dumps(document, indent=1) + "\n").encode())
    return 2 if failures else 0


def _image_paths(given: list[Path]) -> list[Path]:
    from yolith.vision.images import find_images

    return [image for path in given for image in (find_images(path) if path.is_dir() else [path])]


def _drawing_paths(paths: list[Path], folder: Path) -> dict[Path, Path]:
    """Each keeps its image's name, with a number where two would clash. What is not a JPEG becomes a PNG."""
    drawings: dict[Path, Path] = {}
    taken: set[str] = set()
    for path in dict.fromkeys(paths):
        suffix = path.suffix if path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".png"
        names = (f"{path.stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        drawings[path] = folder / name
    return drawings


def _describe(path: Path, result: "Result", clock_mhz: float) -> str:
    counts = Counter(detection.label for detection in result.detections)
    line = f"{path}: {', '.join(f'{number} {label}' for label, number in counts.items()) or 'nothing found'}"
    if result.cycles is None:
        return line
    return (
        f"{line}; {result.cycles:,} cycles ({result.cycles / clock_mhz / 1e3:.2f} ms at a clock of {clock_mhz:g} MHz)"
    )


def _record(path: Path, result: "Result") -> dict[str, object]:
    detections = [
        {
            "label": detection.label,
            "class_id": detection.class_id,
            "score": round(detection.score, 4),
            "box": [round(value, 1) for value in detection.box],
        }
        for detection in result.detections
    ]
    return {"path": str(path), "cycles": result.cycles, "output_sha256": result.output_sha256, "detections": detections}
