"""Places and routes the ULX3S design for a target's core.

A bitstream is written only if the design meets timing, and its configuration makes the clock that was timed.
"""

import argparse
import hashlib
import json
import sys
from pathlib import Path

from scripts.route import design, readback, timing, tools
from yolith.errors import YolithError
from yolith.files import write_file
from yolith.hardware import target_file, targets
from yolith.runtime.uart import BAUD

FOLDER = Path("build/route")


def route(target: targets.Target, baud: int) -> None:
    if target.family != "ecp5":
        raise YolithError(
            f"{target.name} is for the family {target.family}, and only ecp5 can be routed here; "
            "`make vivado` builds for Xilinx parts"
        )
    part = target.part or tools.USUAL_PART
    device = tools.part_for(part, target)
    work = FOLDER / f"{target.name}.work"
    bitstream, summary = FOLDER / f"{target.name}.bit", FOLDER / f"{target.name}.json"
    top = design.write(target, baud, work)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in top.sources)).hexdigest()[:16]
    for earlier in (bitstream, summary):
        earlier.unlink(missing_ok=True)

    tools.synthesise(top, work)
    tools.fix_blocks(device, work)
    tools.place(device, work)
    tools.shorten_paths(device, work)
    tools.route(device, work)
    report = json.loads((work / tools.TIMING).read_bytes())
    configuration = (work / tools.CONFIGURATION).read_text(encoding="utf-8")
    faults = [*timing.faults(report, top.clock_mhz), *readback.faults(configuration, top.clock_mhz)]
    result = {
        "target": target.name,
        "part": part,
        "sources": digest,
        "baud": baud,
        "clock_mhz": top.clock_mhz,
        "multipliers": target.multipliers,
        **timing.figures(report),
        "faults": faults,
    }
    text = json.dumps(result, indent=1)
    write_file(summary, f"{text}\n".encode())
    print(text)
    if faults:
        raise tools.ToolFailure(f"{'; '.join(faults)}. There is no bitstream; see {work / 'route.log'}")
    write_file(bitstream, tools.pack(work))
    print(f"The bitstream is {bitstream}. No board has run this design: see docs/board-ulx3s.md.")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="make route", description=__doc__)
    parser.add_argument("--target", default="ulx3s", metavar="NAME|FILE.toml")
    parser.add_argument("--baud", type=int, default=BAUD)
    given = parser.parse_args(arguments)
    try:
        route(target_file.target(given.target), given.baud)
    except (YolithError, tools.ToolFailure) as error:
        print(f"make route: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, YolithError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
