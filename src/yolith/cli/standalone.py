"""Start the k325t board running by itself, from its camera to its display, or simulate that with a photograph."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from yolith.cli.numbers import add_bits
from yolith.cli.options import add_network
from yolith.errors import YolithError
from yolith.files import check_destinations, write_file
from yolith.printable import one_line

if TYPE_CHECKING:
    from yolith.network import Network
    from yolith.standalone.loop import Crop, Report

PATIENCE = 200_000_000  # the cycles to wait for the first frame, which is two seconds on the board


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_network(parser)
    board = parser.add_mutually_exclusive_group(required=True)
    board.add_argument(
        "--device", metavar="PATH", help="the board's serial port; write PATH@BAUD for a rate other than 921600"
    )
    board.add_argument("--simulate", type=Path, metavar="IMAGE", help="show this picture to a simulated board's camera")
    add_bits(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.png", help="save what the simulated display shows")
    parser.add_argument(
        "--conf", type=float, default=0.5, help="draw a box only if its score is above this (default: %(default)s)"
    )
    parser.add_argument(
        "--crop",
        type=int,
        nargs=4,
        metavar=("X", "Y", "W", "H"),
        help="the part of the camera's 320x240 picture that the network sees",
    )
    parser.add_argument("--status", action="store_true", help="only report on a board that is running this network")


def run(arguments: argparse.Namespace) -> int:
    from yolith.hardware.targets import TARGETS
    from yolith.network import load, target_of
    from yolith.standalone import loop

    if arguments.simulate and arguments.status:
        raise YolithError("--status asks a running board, so it needs --device")
    if arguments.output and (arguments.device or arguments.output.suffix.lower() != ".png"):
        raise YolithError("-o takes the name of a .png file, and goes with --simulate")
    network = load(arguments.network)
    if (hardware := target_of(network)).fingerprint != TARGETS["k325t"].fingerprint:
        name = hardware.name if hardware.built_in else f"the core in {hardware.name}.toml"
        raise YolithError(f"{arguments.network} is for {name}; compile it with --target k325t")
    crop = loop.checked_crop(network, arguments.conf, arguments.crop and loop.Crop(*arguments.crop))
    report = (_simulate if arguments.simulate else _on_board)(network, crop, arguments)
    print(f"{report.frames} frames run; {report.torn} torn, {report.skipped} skipped, {report.unshown} not shown")
    if report.frames:
        box = "box from ({}, {}) to ({}, {})".format(*report.box) if report.box else "no box"
        print(f"latest: {one_line(network.class_names[0])} {report.score:.2f}, {box}; {report.cycles:,} cycles")
    return 0


def _on_board(network: "Network", crop: "Crop", arguments: argparse.Namespace) -> "Report":
    from yolith.runtime.uart import UartDevice, check_board, open_link
    from yolith.standalone import loop

    with closing(open_link(arguments.device)) as link:
        if arguments.status:
            check_board(link)
            return loop.report(link, network)
        loop.arm(UartDevice(link), network, arguments.conf, crop)
        return loop.wait_for_frame(link, network, PATIENCE)


def _simulate(network: "Network", crop: "Crop", arguments: argparse.Namespace) -> "Report":
    from yolith.hardware.board_registers import HEIGHT, WIDTH
    from yolith.hardware.target_file import target
    from yolith.ir.framing import Framing
    from yolith.runtime.uart import UartDevice
    from yolith.runtime.uart_link import Link
    from yolith.standalone import loop, pins
    from yolith.standalone.simulator import SimulatedBoard
    from yolith.vision.images import encode_image, read_image
    from yolith.vision.letterbox import letterbox

    check_destinations([arguments.output], [arguments.network, arguments.simulate])
    picture, _ = letterbox(read_image(arguments.simulate, arguments.bits), (HEIGHT, WIDTH), 3, Framing(border=0))
    with closing(SimulatedBoard(target("k325t"))) as board:
        link = Link(board, "the simulated board")
        loop.arm(UartDevice(link), network, arguments.conf, crop)
        board.play_camera(pins.camera_frame(picture))
        report = loop.wait_for_frame(link, network, PATIENCE)
        if arguments.output:
            write_file(arguments.output, encode_image(board.screen(), ".png"))
        return report
