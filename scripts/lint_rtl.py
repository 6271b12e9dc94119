"""Runs Verilator's lint, with every warning on, over the core of each target and over each board's top."""

import subprocess
import sys

from yolith.hardware.sources import RTL, board_sources, core_sources
from yolith.hardware.targets import TARGETS
from yolith.runtime.verilate import tool_environment


def main() -> int:
    runs = {
        f"core for {name}": ["--top-module", "yolith_core", *(f"-G{k}={v}" for k, v in target.parameters.items())]
        for name, target in TARGETS.items()
    }
    for listing in sorted(RTL.glob("board/*.f")):
        runs[listing.stem] = ["--top-module", listing.stem, *map(str, board_sources(listing.stem))]
    failed = False
    for name, options in runs.items():
        print(f"verilator: {name}", flush=True)
        command = ["verilator", "--lint-only", "--quiet", "-Wall", str(RTL / "lint.vlt"), *map(str, core_sources())]
        failed |= subprocess.run([*command, *options], env=tool_environment(), check=False).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
