"""The outputs of `run` that cover a whole survey: the GeoJSON file and the HTML report."""

import argparse
import logging
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Self

from yolith.cli.records import Findings, Record

if TYPE_CHECKING:
    from yolith.radar.geojson import Coordinates
    from yolith.radar.report import Sheet
    from yolith.radar.survey import RadarLine
    from yolith.vision.letterbox import Pixels

_SETTINGS = (
    "network", "backend", "conf", "iou", "tile", "tile_height", "bits",
    "channel", "traces", "permittivity", "time_zero", "time_step", "trace_step", "crs",
)  # fmt: skip

_log = logging.getLogger(__name__)


def add_survey_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--geojson", type=Path, metavar="FILE", help="write the radar lines and their targets as GeoJSON"
    )
    parser.add_argument(
        "--report", type=Path, metavar="FILE.html", help="write one page with every picture, its boxes and its targets"
    )


class Survey(logging.Handler):
    """Collects each file's results. Inside a `with` block it also collects Yolith's warnings, for the report."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(logging.WARNING)
        self._arguments = arguments
        self._lines: list[tuple[Record, Coordinates]] = []
        self._sheets: list[Sheet] = []
        self._warnings: dict[str, None] = {}  # in order, once each

    def __enter__(self) -> Self:
        logging.getLogger("yolith").addHandler(self)
        return self

    def __exit__(self, *exception: object) -> None:
        logging.getLogger("yolith").removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings[record.getMessage()] = None

    def add(self, record: Record, picture: "Pixels", line: "RadarLine | None") -> None:
        """Adds one file. Its picture is kept only as the compressed panels that the report will show."""
        if self._arguments.geojson and line:
            self._lines.append((record, line.path))
        if self._arguments.geojson and not (line and line.path) and not record.get("frame"):
            _log.warning("%s: has no GPS positions, so --geojson puts nothing of it on the map", record["path"])
        if self._arguments.report and record.get("frame") == 0:
            _log.warning("%s: a video's frames are left out of the report", record["path"])
        if self._arguments.report and "frame" not in record:
            from yolith.radar.figures import panels
            from yolith.radar.report import Sheet

            self._sheets.append(Sheet(record, line.path if line else (), panels(picture, record)))

    def files(self, findings: Findings, incomplete: str | None = None) -> Iterator[tuple[Path, bytes]]:
        arguments = self._arguments
        if arguments.geojson:
            from yolith.radar.geojson import as_geojson

            yield arguments.geojson, as_geojson(self._lines, incomplete)
        if arguments.report:
            from yolith.radar.report import as_report

            values = ((name.replace("_", " "), getattr(arguments, name)) for name in _SETTINGS)
            settings = {name: value for name, value in values if value is not None and value is not False}
            settings["Yolith"] = version("yolith")
            yield arguments.report, as_report(self._sheets, settings, findings.errors, [*self._warnings], incomplete)
