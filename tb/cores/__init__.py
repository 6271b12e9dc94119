"""Small cores that between them have every option."""

from pathlib import Path

from yolith.hardware.target_file import target

FILES = sorted(Path(__file__).parent.glob("*.toml"))
SMALL_CORES = {target(each): each for each in ("tiny", *map(str, FILES))}  # each with what `--target` calls it
