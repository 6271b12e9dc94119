"""Runs a frame on the core in front of a real DDR3-1600 controller, and writes build/dram.json."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any

import yolith
from scripts.dram.measure import measure
from yolith.compiler import lower
from yolith.errors import HardwareFault, YolithError
from yolith.files import check_destinations, write_file
from yolith.hardware.target_file import target as find_target
from yolith.network import target_of

ROOT = Path(__file__).parents[2]


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.dram", description=__doc__)
    add = parser.add_argument
    add("--net", type=Path, metavar="NET.ylt", help="default: YOLOv5n at 640x640, from ../shared or YOLITH_SHARED")
    add("--target", metavar="NAME|FILE.toml", help="default: the network's, or z7100")
    add("--model-cycles", type=int, metavar="N", help="the known count on the target's own memory, which saves a run")
    add("--split", action="store_true", help="give reads and writes each a port of the controller")
    add("-o", "--output", type=Path, default=ROOT / "build/dram.json", metavar="FILE.json")
    arguments = parser.parse_args(argv)
    if arguments.model_cycles is not None and arguments.model_cycles < 1:
        parser.error("--model-cycles must be at least 1")
    try:
        check_destinations([arguments.output], [arguments.net] if arguments.net else [])
        report = _report(arguments)
        write_file(arguments.output, f"{json.dumps(report, indent=1)}\n".encode())
    except (YolithError, HardwareFault) as error:
        print(f"make dram: {error}", file=sys.stderr)
        return 1 if isinstance(error, HardwareFault) else 2
    cycles, model, time = report["cycles"], report["model_cycles"], report["controller_cycles"]
    print(f"{cycles:,} cycles on the controller, bit-exact: {cycles / model - 1:+.1%} on the model's {model:,}")
    print("its time:", ", ".join(f"{cause} {count / sum(time.values()):.1%}" for cause, count in time.items()))
    print(f"wrote {arguments.output}")
    return 0


def _report(arguments: argparse.Namespace) -> dict[str, Any]:
    target = find_target(arguments.target) if arguments.target else None
    if arguments.net:
        source, network = arguments.net, yolith.load(arguments.net)
    else:
        shared = Path(os.environ.get("YOLITH_SHARED", ROOT.parent / "shared"))
        source = shared / "models/yolov5n.pt"
        network = yolith.compile(source, shared / "data/coco/images/train")
    target = target or target_of(network)
    if target.onchip:
        raise YolithError(f"{target.name} keeps its maps in block RAM, and has no DRAM")
    program = lower(network.qgraph, target)  # by this compiler, whichever one saved the file
    print(f"simulating about {program.estimated_cycles:,} cycles of {target.name}", file=sys.stderr)
    report = measure(network.qgraph, program, target, arguments.split, arguments.model_cycles)
    return {"network": source.name, "size": network.size, **report}


if __name__ == "__main__":
    sys.exit(main())
