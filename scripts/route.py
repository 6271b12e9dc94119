"""Builds the bitstream of an ECP5 target for its usual board, and copies it and its figures to build/route/."""

import argparse
import shutil
import sys
from pathlib import Path

from yolith import cli
from yolith.errors import YolithError
from yolith.hardware import target_file
from yolith.system.bitstream import SUMMARY

FOLDER = Path("build/route")
ULX3S = "radiona_ulx3s", "uart"
BOARDS = {"LFE5UM5G-85F-8BG554I": ("lambdaconcept_ecpix5", "ethernet")}  # by the target's part; any other is a ULX3S's


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="make route", description=__doc__)
    parser.add_argument("--target", default="ulx3s", metavar="NAME|FILE.toml")
    given, further = parser.parse_known_args(arguments)
    try:
        target = target_file.target(given.target)
        if target.family != "ecp5":
            raise YolithError(
                f"{target.name} is for the family {target.family}, and only ecp5 can be routed here; "
                "`make vivado` and `yolith build` write projects for other parts"
            )
    except YolithError as error:
        return cli.report(error)
    board, link = BOARDS.get(target.part or "", ULX3S)
    further += [] if target.part else ["--", "--device=LFE5U-85F"]
    work, bitstream, summary = (FOLDER / f"{target.name}.{suffix}" for suffix in ("work", "bit", "json"))
    for earlier in (bitstream, summary):
        earlier.unlink(missing_ok=True)
    if status := cli.main(
        ["build", "--board", board, "--link", link, f"--target={given.target}", f"-o{work}", *further]
    ):
        return status
    shutil.copy(work / "gateware" / f"{board}.bit", bitstream)
    shutil.copy(work / SUMMARY, summary)
    print(f"{bitstream} is a copy of the bitstream, and {summary} has its figures.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
