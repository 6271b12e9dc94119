"""Where a test's log, waves and coverage go."""

import re
from pathlib import Path

import pytest

FOLDER = pytest.StashKey[Path]()  # of a test that has one


def bench_folder(request: pytest.FixtureRequest) -> Path:
    name = f"{request.path.stem.removeprefix('test_')}-{request.node.name.removeprefix('test_')}"
    folder = request.config.getoption("results").absolute() / re.sub(r"[^\w.]+", "-", name).strip("-")
    request.node.stash[FOLDER] = folder
    return folder


def coverage_file(request: pytest.FixtureRequest) -> Path | None:
    """For a board's C++ harness to write, if the run collects coverage."""
    if not request.config.getoption("coverage", False):
        return None
    (folder := bench_folder(request)).mkdir(parents=True, exist_ok=True)
    return folder / "coverage.dat"
