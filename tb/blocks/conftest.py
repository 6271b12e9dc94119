"""Stimulus and expected values are made here, in pytest's process, so that no simulator need import PyTorch."""

import pickle
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from tb.blocks.bench import JOB
from tb.blocks.cells import cells, form  # noqa: F401

WRAPPERS = Path(__file__).parent / "wrappers"


def pytest_itemcollected(item):
    """`make test` runs the blocks on Icarus alone, which builds at once and sees X."""
    on_verilator = hasattr(item, "callspec") and item.callspec.params.get("simulator") == "verilator"
    if on_verilator and not item.config.getoption("sim"):
        item.add_marker("long")


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture
def stimulus():
    """A fixture for files that hold cocotb tests, which would load PyTorch in the simulator if they imported it."""
    return import_module("tb.blocks.stimulus")


@pytest.fixture
def block(simulate, tmp_path):
    """As `simulate`, for a module of the core or of wrappers/. `bench.job()` gives the parameters and `given`."""

    def run(top, parameters=None, given=None, sources=(), **options):
        __tracebackhide__ = True
        job = tmp_path / "job.pickle"
        job.write_bytes(pickle.dumps({**(parameters or {}), **(given or {})}))
        sources = [*sources, *WRAPPERS.glob(f"{top}.sv")]
        simulate(top, parameters, environment={JOB: str(job)}, sources=sources, **options)

    return run


@pytest.fixture
def play(block):
    """Plays a `Script` on a module."""

    def run(top, parameters, script, **options):
        __tracebackhide__ = True
        block(top, parameters, {"script": script}, module="tb.blocks.script", **options)

    return run
