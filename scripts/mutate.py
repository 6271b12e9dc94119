"""Injects faults drawn at random into small cores, runs the regression's tests on each, and reports the survivors.

All the mutants are in one build of each core, and an environment variable switches one on. Verdicts are kept as they
come, so a run that is stopped goes on from there. They are void once the Verilog or the tests have changed.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import sys
import time
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed

from scripts import mutants
from scripts.mutant_suite import SWITCHED, SuiteError, Verdict, first_failure, run_sweep, suite_hash
from scripts.mutant_switch import VARIABLE, write_switched
from scripts.mutants import Mutant
from tb import runner
from tb.cores import SMALL_CORES
from yolith.errors import YolithError
from yolith.files import write_file
from yolith.hardware.sources import RTL
from yolith.hardware.targets import Target
from yolith.runtime.verilate import build

FOLDER = SWITCHED.parent
EXPLANATIONS = runner.ROOT / "tb/survivors.toml"
GOAL = 0.97
HUNG_SECONDS = "150"  # for one bench; the longest takes a tenth of that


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
    """Returns the report, and whether enough mutants were killed and every survivor is explained."""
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
