"""Save raw radar files as the pictures that `run` gives a network, for labelling and calibration."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from yolith.cli import report
from yolith.cli.numbers import above_zero, finite, not_negative, permittivity, positive
from yolith.cli.sources import find_sources, picture_paths
from yolith.errors import YolithError
from yolith.files import check_destinations
from yolith.marks import check_replaceable

if TYPE_CHECKING:
    from yolith.radar.bscan import BScan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE|DIR", help="radar files, or folders of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="write the PNG files here")
    parser.add_argument(
        "--imgsz",
        type=positive,
        default=224,
        metavar="N",
        help="the height of the network's input (default: %(default)s)",
    )
    parser.add_argument("--tile", action="store_true", help="write overlapping square windows, not one long strip")
    add_radar_arguments(parser)


def add_radar_arguments(parser: argparse.ArgumentParser) -> None:
    radar = parser.add_argument_group("radar files (.DZT, .DT1, .rd3, .rd7, .iprb, .dt, SEG-Y, gprMax)")
    radar.add_argument("--channel", type=positive, metavar="N", help="the channel to read (default: 1)")
    radar.add_argument(
        "--traces",
        type=positive,
        metavar="N",
        help="the number of traces in a square window of the picture (default: chosen from the data)",
    )
    radar.add_argument(
        "--permittivity",
        type=permittivity,
        metavar="X",
        help="the ground's relative permittivity (default: fitted to the hyperbolas, or else the header's)",
    )
    radar.add_argument(
        "--time-zero",
        type=finite,
        metavar="NS",
        help="the time from a trace's start to the surface (default: from the direct wave, or else the header)",
    )
    radar.add_argument(
        "--separation",
        type=not_negative,
        metavar="M",
        help="the distance between transmitter and receiver (default: the header's)",
    )
    radar.add_argument(
        "--air-gap",
        type=not_negative,
        metavar="M",
        help="the antenna's height above the ground (default: measured if the header names a horn, or else 0)",
    )
    radar.add_argument(
        "--time-step", type=above_zero, metavar="NS", help="the time between samples (default: the header's)"
    )
    radar.add_argument(
        "--trace-step", type=above_zero, metavar="M", help="the distance between traces (default: the header's)"
    )
    radar.add_argument(
        "--crs", metavar="EPSG:N", help="the coordinate system of the eastings and northings in GPS or SEG-Y files"
    )


def read_scan(path: Path, height: int, arguments: argparse.Namespace) -> "BScan":
    from yolith.radar.bscan import BScan
    from yolith.radar.formats import read_profile

    profile = read_profile(path, arguments.channel, arguments.crs, arguments.time_step, arguments.trace_step)
    try:
        return BScan(
            profile,
            height,
            arguments.traces,
            permittivity=arguments.permittivity,
            time_zero_ns=arguments.time_zero,
            separation_m=arguments.separation,
            air_gap_m=arguments.air_gap,
        )
    except YolithError as error:
        raise YolithError(f"{path}: {error}") from error


def run(arguments: argparse.Namespace) -> int:
    from yolith.radar.formats import SUFFIXES

    status = 0
    for path, strip in picture_paths(find_sources(arguments.files, SUFFIXES, "radar files"), arguments.output).items():
        try:
            _save(path, strip, arguments)
        except YolithError as error:
            status = report(error)
    return status


def _save(path: Path, strip: Path, arguments: argparse.Namespace) -> None:
    from yolith.vision.images import write_image
    from yolith.vision.windows import windows

    side = arguments.imgsz
    picture = read_scan(path, side, arguments).picture
    parts = {strip: picture}
    if arguments.tile:
        parts = {
            strip.with_stem(f"{strip.stem}-x{left:06}" + (f"-y{top:04}" if top else "")): picture[
                top:bottom, left:right
            ]
            for left, top, right, bottom in windows(picture.shape, (side, side))
        }
    check_destinations(parts, [path])
    check_replaceable(parts, "bscan")
    for destination, part in parts.items():
        write_image(destination, part, "bscan")
    written = f"{len(parts)} window{'s' * (len(parts) != 1)}" if arguments.tile else strip
    print(f"{path}: {len(picture)}x{picture.shape[1]}, wrote {written}")
