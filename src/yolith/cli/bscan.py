"""Save GSSI .DZT radar files as the pictures that `run` gives a network, for labelling and calibration."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from yolith.cli import report
from yolith.cli.numbers import finite, permittivity, positive
from yolith.cli.sources import DZT_SUFFIX, find_sources, picture_paths
from yolith.errors import YolithError
from yolith.files import check_destinations, write_file

if TYPE_CHECKING:
    from yolith.radar.profile import BScan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE.DZT|DIR", help="radar files, or folders of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="write the PNG files here")
    parser.add_argument(
        "--imgsz", type=positive, default=224, metavar="N", help="the network's input height (default: %(default)s)"
    )
    parser.add_argument("--tile", action="store_true", help="write overlapping square windows, not one long strip")
    add_radar_arguments(parser)


def add_radar_arguments(parser: argparse.ArgumentParser) -> None:
    radar = parser.add_argument_group(".DZT files")
    radar.add_argument("--channel", type=positive, metavar="N", help="the antenna's channel (default: 1)")
    radar.add_argument(
        "--traces", type=positive, metavar="N", help="the traces in a square window (default: from the header)"
    )
    radar.add_argument(
        "--permittivity", type=permittivity, metavar="X", help="the ground's, relative (default: the header's)"
    )
    radar.add_argument(
        "--time-zero", type=finite, default=0.0, metavar="NS", help="when in a trace the surface lies (default: 0)"
    )


def read_scan(path: Path, height: int, arguments: argparse.Namespace) -> "BScan":
    from yolith.radar.dzt import read_dzt
    from yolith.radar.profile import BScan

    profile = read_dzt(path, arguments.channel)
    ground = arguments.permittivity or profile.permittivity
    try:
        return BScan(replace(profile, permittivity=ground, time_zero_ns=arguments.time_zero), height, arguments.traces)
    except YolithError as error:
        raise YolithError(f"{path}: {error}") from error


def run(arguments: argparse.Namespace) -> int:
    from yolith.vision.images import encode_image
    from yolith.vision.windows import windows

    status, side = 0, arguments.imgsz
    for path, strip in picture_paths(find_sources(arguments.files, (DZT_SUFFIX,)), arguments.output).items():
        try:
            picture = read_scan(path, side, arguments).picture
        except YolithError as error:
            status = report(error)
            continue
        parts = {strip: picture}
        if arguments.tile:
            spans = ((left, right) for left, _, right, _ in windows(picture.shape, (side, side)))
            parts = {strip.with_stem(f"{strip.stem}-x{left:06}"): picture[:, left:right] for left, right in spans}
        check_destinations(parts, [path])
        for destination, part in parts.items():
            write_file(destination, encode_image(part, ".png"))
        print(f"{path}: {side}x{picture.shape[1]}, wrote {strip if not arguments.tile else f'{len(parts)} windows'}")
    return status
