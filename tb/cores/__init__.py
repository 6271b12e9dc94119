"""Small cores that between them have every option, and the cycles that the sweep takes on each."""

from pathlib import Path

from yolith.hardware.target_file import target

FILES = sorted(Path(__file__).parent.glob("*.toml"))
SMALL_CORES = {target(each): each for each in ("tiny", *map(str, FILES))}  # each with what `--target` calls it
# The sweep's cycle counts with seed 1. They catch a fault that costs only time. Renew them with any change that is
# meant to move cycles.
SWEEP_CYCLES = {"tiny": 674_117, "half": 655_675, "maps": 203_693, "wide": 362_125}
