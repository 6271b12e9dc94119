"""The tests that a mutant meets: those of the whole core, and its own module's bench and proofs."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from scripts.mutant_switch import VARIABLE, write_switched
from scripts.mutants import Mutant
from tb import programs, runner
from tb.blocks.table import TABLE, within
from tb.cores import SMALL_CORES
from tb.formal.solver import Model
from tb.formal.table import FAULT_CYCLES, INDUCTION, PROOFS
from tb.golden import sweep
from tb.golden.case import Case
from tb.golden.predictor import Mismatch
from yolith.errors import HardwareFault, YolithError
from yolith.hardware.sources import RTL
from yolith.hardware.targets import TARGETS, Target

SWITCHED = runner.ROOT / "build/mutate/rtl"
SWEEP = "test_sweep"
# After the sweep, which has the directed and random cases, come the tests that need other memories and hosts.
VERILATOR_TESTS = (
    "tb/uvm/test_control.py",
    "tb/uvm/test_layers.py::test_streamed_bands",
    "tb/uvm/test_layers.py::test_stalls",
    "tb/uvm/test_layers.py::test_full_queues",
    "tb/uvm/test_layers.py::test_frames_a_b_a",
    "tb/test_sweep.py::test_a_program_with_no_end_fails_at_the_end_of_the_ram",
)
ICARUS_TESTS = ("tb/uvm/test_control.py::test_register_map",)  # for X, after reset and through one frame
FAILED_CHECK = re.compile(r"BenchFailure: (\S+|an assertion in the Verilog failed): |AssertionError|DID NOT RAISE")

type Verdict = dict[str, str]  # "killer" and "message"; empty for a survivor


class SuiteError(Exception):
    """The tests did not run to a verdict, which is not a kill."""


@cache
def sweep_cases(core: Target) -> list[Case]:
    return list(sweep.sweep_cases(core, seed=1))


def suite_hash() -> str:
    patterns = "tb/**/*.py", "tb/**/*.sv", "tb/cores/*.toml", "tb/programs/*.xz", "scripts/mutant_suite.py"
    paths = sorted(path for pattern in patterns for path in runner.ROOT.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def first_failure(number: int, mutant: Mutant | None, cores: list[Target]) -> Verdict:
    """Runs the tests, cheapest first, with one mutant on or none. The verdict is empty if every test passes."""
    os.environ[VARIABLE] = str(number)
    if verdict := next(filter(None, map(run_sweep, cores)), None):
        return verdict
    if mutant and (verdict := run_block_bench(mutant)):
        return verdict
    if verdict := run_pytest(VERILATOR_TESTS, "verilator", cores[0], SWITCHED, {}):
        return verdict
    return run_icarus(ICARUS_TESTS, mutant, cores[0]) or (run_proofs(mutant) if mutant else {})


def run_icarus(tests: tuple[str, ...], mutant: Mutant | None, core: Target) -> Verdict:
    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        write_switched(RTL, [mutant] if mutant else [], Path(folder))
        return run_pytest(tests, "icarus", core, Path(folder), {"YOLITH_CACHE": folder})


def run_block_bench(mutant: Mutant) -> Verdict:
    tests = tuple(f"tb/blocks/{bench}.py" for bench, modules in TABLE.items() if Path(mutant.file).stem in modules)
    if not (verdict := tests and run_icarus(tests, mutant, TARGETS["tiny"])):
        return {}
    if failure := _sound_block(tests):
        raise SuiteError(f"the sound block fails {failure['killer']}: {failure['message']}")
    return {"killer": "its block's bench", "message": f"{verdict['killer']}: {verdict['message']}"}


@cache
def _sound_block(tests: tuple[str, ...]) -> Verdict:
    return run_icarus(tests, None, TARGETS["tiny"])


def run_proofs(mutant: Mutant) -> Verdict:
    """Only a failure that is reached from reset kills a mutant.

    An induction can also fail on a state that is never reached.
    """
    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        write_switched(RTL, [mutant], rtl := Path(folder, "rtl"))
        for name, (top, parameters, _) in PROOFS.items():
            if Path(mutant.file).stem not in within(top):
                continue
            model = Model(top, parameters, rtl, Path(folder, name))
            with suppress(YolithError):  # the solver ran out of time, which is no kill
                cycles = FAULT_CYCLES if model.broken_in_induction(INDUCTION) else INDUCTION + 1
                if broken := model.broken_from_reset(cycles):
                    return {"killer": "a proof", "message": f"{name}: {', '.join(broken)}"}
    return {}


def run_sweep(core: Target) -> Verdict:
    try:
        for seed, case in enumerate(sweep_cases(core), 1):
            sweep.check(case, core, SWITCHED, seed)
        change = programs.first_change(core, SWITCHED)
    except (Mismatch, HardwareFault, YolithError) as error:
        return {"killer": f"{SWEEP} on {core.name}", "message": str(error)}
    return {"killer": "a stored program's cycles", "message": change} if change else {}


def run_pytest(tests: tuple[str, ...], simulator: str, core: Target, rtl: Path, environment: dict[str, str]) -> Verdict:
    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        report = Path(folder, "junit.xml")
        options = ["-x", "--long", f"--sim={simulator}", f"--target={SMALL_CORES[core]}", f"--rtl={rtl}"]
        command = [sys.executable, "-m", "pytest", *tests, *options, f"--results={folder}", f"--junitxml={report}"]
        done = subprocess.run(
            command, cwd=runner.ROOT, env=os.environ | environment, capture_output=True, text=True, check=False
        )
        if done.returncode == 0:
            return {}
        for test in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            for failure in test.iter("failure"):
                message = failure.get("message", "").partition("\n")[0]
                if "did not end within" in message:
                    return {"killer": "a bench that hung", "message": message}
                if FAILED_CHECK.search(message):
                    return {"killer": f"{test.get('name', '').partition('[')[0]} on {simulator}", "message": message}
        raise SuiteError(done.stdout[-4000:])
