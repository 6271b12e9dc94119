"""Simulates frames through a board's whole system, with the real host code, and writes build/system/LINK.json."""

import argparse
import json
import os
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import yolith
from scripts.system import bench, twin
from scripts.system.measure import Frames
from yolith import cli
from yolith.errors import HardwareFault, YolithError
from yolith.files import scratch_folder, write_file
from yolith.hardware import gateway, target_file
from yolith.hardware.targets import TARGETS, Engine, Target
from yolith.network import Network, target_of
from yolith.system import fitting, project
from yolith.system.links import Link
from yolith.vision.images import read_image
from yolith.vision.letterbox import Pixels

FOLDER = Path("build/system")
BOARDS = {"ethernet": "digilent_nexys_video", "pcie": "sqrl_acorn", "uart": "radiona_ulx3s"}
CORE_OF_288 = replace(
    TARGETS["ecpix5"], name="system", engines=(Engine(9, 8, 4, 1024, 1024),), lanes=4, part=None, local_beats=2048
)
SIZE = 128


def measure(link: Link, board: str, target: Target, net: Path | None) -> dict[str, object]:
    project.check_compiler()
    fitted = fitting.with_target(board, link, [], target)
    network, pictures = yolith.load(net) if net else _yolov5n(fitted.target), _pictures()
    with yolith.Detector(network, "ref") as reference:
        expected = [reference.detect(each) for each in pictures]
    print(f"building the simulator of {board}, with its BIOS", file=sys.stderr, flush=True)
    simulated = twin.build(fitted.soc, fitted.target, bios=True)
    print("simulating", file=sys.stderr, flush=True)
    described = {"board": board, "link": link.kind, "clock_mhz": fitted.target.clock_mhz}
    described |= {"multipliers": target.multipliers, "size": network.size, "frames": len(pictures)}
    return described | bench.simulate(simulated, Frames(network, pictures, expected))


def _yolov5n(target: Target) -> Network:
    shared = Path(os.environ.get("YOLITH_SHARED", "../shared"))
    print("compiling YOLOv5n", file=sys.stderr, flush=True)
    with scratch_folder() as folder:
        write_file(core := folder / "system.toml", target_file.text(target).encode())
        return yolith.compile(shared / "models/yolov5n.pt", shared / "data/coco/images/train", target=core, imgsz=SIZE)


def _pictures() -> list[Pixels]:
    """The two photographs that come with Ultralytics' package, and a mirror image."""
    package = find_spec("ultralytics")
    assert package and package.origin
    bus, people = (read_image(Path(package.origin).parent / "assets" / name) for name in ("bus.jpg", "zidane.jpg"))
    return [bus, people, bus[:, ::-1].copy()]


def main() -> int:
    parser = argparse.ArgumentParser(prog="make system", description=__doc__)
    parser.add_argument("--link", choices=BOARDS, default="ethernet")
    parser.add_argument("--board", metavar="NAME")
    parser.add_argument("--target", metavar="NAME|FILE.toml", help="default: the network's, or one of 288 multipliers")
    parser.add_argument("--net", type=Path, metavar="NET.ylt", help=f"default: YOLOv5n at {SIZE}x{SIZE}")
    parser.add_argument("--baud", type=int, default=gateway.UART_BAUD)
    given = parser.parse_args()
    path = FOLDER / f"{given.link}.json"
    path.unlink(missing_ok=True)
    try:
        usual = TARGETS["ulx3s"] if given.link == "uart" else CORE_OF_288
        usual = target_of(yolith.load(given.net)) if given.net else usual
        target = target_file.target(given.target) if given.target else usual
        figures = measure(Link(given.link, given.baud), given.board or BOARDS[given.link], target, given.net)
    except (YolithError, HardwareFault) as error:
        return cli.report(error, 2 if isinstance(error, YolithError) else 1)
    write_file(path, (text := json.dumps(figures, indent=1) + "\n").encode())
    print(text, end="")
    return 0


if __name__ == "__main__":
    sys.exit(main())
