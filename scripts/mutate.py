"""Injects faults drawn at random into small cores, runs the regression's tests on each, and reports the survivors.

All the mutants are in one build of each core, and an environment variable switches one on. Verdicts are kept as they
come, so a run that is stopped goes on from there. They are void once the Verilog or the tests have changed.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from scripts import mutants
from scripts.mutant_switch import VARIABLE, write_switched
from scripts.mutants import Mutant
from tb import runner
from tb.cores import SMALL_CORES, SWEEP_CYCLES
from tb.golden import sweep
from tb.golden.case import Case
from tb.golden.predictor import Mismatch
from yolith.errors import HardwareFault, YolithError
from yolith.files import write_file
from yolith.hardware.sources import RTL
from yolith.hardware.targets import Target
from yolith.runtime.verilate import build

FOLDER = runner.ROOT / "build/mutate"
SWITCHED = FOLDER / "rtl"
EXPLANATIONS = runner.ROOT / "tb/survivors.toml"
GOAL = 0.97
HUNG_SECONDS = "150"  # for one bench; the longest takes a tenth of that
SWEEP = "test_sweep"
# After the sweep, which has the directed and random cases, come the tests that need other memories and hosts.
VERILATOR_TESTS = (
    "tb/uvm/test_control.py",
    "tb/uvm/test_layers.py::test_stalls",
    "tb/uvm/test_layers.py::test_full_queues",
    "tb/uvm/test_layers.py::test_frames_a_b_a",
    "tb/test_sweep.py::test_a_program_with_no_end_fails_at_the_end_of_the_ram",
)
ICARUS_TESTS = ("tb/uvm/test_control.py::test_register_map",)  # for X, after reset and through one frame
FAILED_CHECKS = ("BenchFailure: CoreTest", "AssertionError", "DID NOT RAISE")

type Verdict = dict[str, str]  # "killer" and "message"; empty for a survivor


class SuiteError(Exception):
    """The tests did not run to a verdict, which is not a kill."""


@cache
def sweep_cases(core: Target) -> list[Case]:
    return list(sweep.sweep_cases(core, seed=1))


def suite_hash() -> str:
    patterns = "tb/uvm/**/*.py", "tb/golden/*.py", "tb/cores/*.*", "tb/*.py", "tb/*.sv", "scripts/mutate.py"
    paths = sorted(path for pattern in patterns for path in runner.ROOT.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def first_failure(number: int, mutant: Mutant | None, cores: list[Target]) -> Verdict:
    """Runs the suite, cheapest first, with one mutant on, or none. Empty if every test passes."""
    os.environ[VARIABLE] = str(number)
    if verdict := next(filter(None, map(run_sweep, cores)), None):
        return verdict
    if verdict := run_pytest(VERILATOR_TESTS, "verilator", cores[0], SWITCHED, {}):
        return verdict
    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        write_switched(RTL, [mutant] if mutant else [], Path(folder))
        return run_pytest(ICARUS_TESTS, "icarus", cores[0], Path(folder), {"YOLITH_CACHE": folder})


def run_sweep(core: Target) -> Verdict:
    try:
        cycles = sum(sweep.check(case, core, SWITCHED, seed) for seed, case in enumerate(sweep_cases(core), 1))
    except (Mismatch, HardwareFault, YolithError) as error:
        return {"killer": f"{SWEEP} on {core.name}", "message": str(error)}
    if cycles != SWEEP_CYCLES[core.name]:
        return {"killer": f"{SWEEP}'s count of cycles", "message": f"{cycles:,} cycles on {core.name}"}
    return {}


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
                if any(sign in message for sign in FAILED_CHECKS):
                    return {"killer": f"{test.get('name', '').partition('[')[0]} on {simulator}", "message": message}
        raise SuiteError(done.stdout[-4000:])


def judge(drawn: list[Mutant], holders: dict[Mutant, list[Target]], jobs: int) -> dict[str, Verdict]:
    store = FOLDER / f"verdicts-{runner.core_hash()}-{suite_hash()}.json"
    verdicts: dict[str, Verdict] = json.loads(store.read_bytes()) if store.exists() else {}
    if not (waiting := {number: each for number, each in enumerate(drawn, 1) if each.key not in verdicts}):
        return verdicts
    shutil.rmtree(SWITCHED, ignore_errors=True)
    write_switched(RTL, drawn, SWITCHED)
    print(f"building {len(drawn)} mutants, and running the suite with none switched on", flush=True)
    os.environ[VARIABLE] = "0"
    for core in SMALL_CORES:
        build(core, SWITCHED)
        comes_first = any(holders[each][0] == core for each in waiting.values())
        if failure := first_failure(0, None, [core]) if comes_first else run_sweep(core):
            raise SuiteError(f"the sound {core.name} fails {failure['killer']}: {failure['message']}")
    os.environ.setdefault("YOLITH_TIME_LIMIT", HUNG_SECONDS)  # only now, as it would cut the builds short too
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        futures = {pool.submit(first_failure, number, each, holders[each]): each for number, each in waiting.items()}
        try:
            for count, future in enumerate(as_completed(futures), 1):
                mutant = futures[future]
                verdicts[mutant.key] = future.result()
                write_file(store, json.dumps(verdicts, indent=1).encode())
                fate = verdicts[mutant.key].get("killer", "SURVIVED")
                print(f"{count:3}/{len(waiting)} {mutant.key} {mutant.file}:{mutant.line} {fate}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return verdicts


def report(drawn: list[Mutant], verdicts: dict[str, Verdict], possible: int, seed: int) -> tuple[str, bool]:
    """The text, and whether the goal is met with every survivor explained."""
    reasons = tomllib.loads(EXPLANATIONS.read_text(encoding="utf-8"))
    killers = Counter(verdicts[each.key].get("killer") for each in drawn)
    survivors = sorted(each for each in drawn if "killer" not in verdicts[each.key])
    killed = len(drawn) - len(survivors)
    lines = [
        f"core {runner.core_hash()}, seed {seed}: {killed} of {len(drawn)} mutants killed ({killed / len(drawn):.1%}), "
        f"drawn from {possible:,} in {', '.join(core.name for core in SMALL_CORES)}",
        *(f"  {count:3} by {name}" for name, count in killers.most_common() if name),
    ]
    escaped = Counter(each.kind for each in survivors)
    for kind, count in sorted(Counter(each.kind for each in drawn).items()):
        lines.append(f"  {count - escaped[kind]:3} of {count}: {kind}")
    for each in survivors:
        reason = reasons.get(each.key, f"NOT EXPLAINED in {EXPLANATIONS.relative_to(runner.ROOT)}")
        lines += [f"survivor {each.key} {each.file}:{each.line}: {each.change}", f"  {reason}"]
    return "\n".join(lines), killed >= GOAL * len(drawn) and all(each.key in reasons for each in survivors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if min(arguments.count, arguments.jobs) < 1:
        parser.error("--count and --jobs must be at least 1")
    started = time.monotonic()
    possible = mutants.find_mutants(RTL, list(SMALL_CORES))
    drawn = mutants.draw(possible, arguments.count, arguments.seed)
    try:
        verdicts = judge(drawn, possible, arguments.jobs)
    except (SuiteError, YolithError) as error:
        print(f"mutate: error: {error}", file=sys.stderr)
        return 2
    text, passed = report(drawn, verdicts, len(possible), arguments.seed)
    write_file(FOLDER / "report.txt", f"{text}\n".encode())
    print(f"{text}\ntook {(time.monotonic() - started) / 60:.0f} minutes")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
