import pickle

import pytest

from tb.uvm.env import Job
from yolith.hardware.sources import board_sources
from yolith.hardware.targets import TARGETS

CORE = "yolith_core"


@pytest.fixture
def core(simulate, target, tmp_path, request):
    """Runs a sequence on the core or a wrapper. The cases are made here, so the simulator need not import PyTorch."""

    def run(sequence, cases, top=CORE, target=target, **options):
        __tracebackhide__ = True
        job = tmp_path / "job.pickle"
        job.write_bytes(pickle.dumps(Job(sequence, target, {"cases": cases, **options})))
        simulate(
            top,
            target.parameters,
            module="tb.uvm.env",
            environment={"YOLITH_JOB": str(job)},
            sources=() if top == CORE else board_sources(top),
            optimise=top == CORE,
            toggles=(top, target) == (CORE, TARGETS["tiny"]) and not request.node.get_closest_marker("own_target"),
        )

    return run
