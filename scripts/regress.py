"""Runs the UVM regression, and merges its coverage. Options that it does not know go to pytest."""

import argparse
import json
import shutil
import subprocess
import sys

from scripts import coverage_report
from tb import runner
from yolith.files import write_file

FOLDER = runner.ROOT / "build/regress"
TESTS = ("tb/uvm", "tb/test_sweep.py")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--target", help="one target alone, whose coverage is then reported but not judged")
    arguments, others = parser.parse_known_args()
    results = FOLDER / "benches"
    shutil.rmtree(FOLDER, ignore_errors=True)
    options = ["--long", "--coverage", f"--results={results}", f"--junitxml={FOLDER / 'junit.xml'}", "-ra"]
    options += ["-o", "junit_family=legacy", *([f"--target={arguments.target}"] if arguments.target else [])]
    command = [sys.executable, "-m", "pytest", *TESTS, *options, *others]
    status = subprocess.run(command, cwd=runner.ROOT, check=False).returncode
    if not results.exists():
        return 2
    points, hits = coverage_report.code_points(results), coverage_report.functional_hits(results)
    text, closed = coverage_report.report(points, hits)
    write_file(FOLDER / "coverage.txt", f"{text}\n".encode())
    write_file(FOLDER / "lines.info", coverage_report.lcov(points).encode())
    write_file(FOLDER / "functional.json", json.dumps(hits, indent=1, sort_keys=True).encode())
    judged = not status and not arguments.target
    print(text if judged else "\n".join(line for line in text.splitlines() if "not hit" not in line))
    print(f"The reports are in {FOLDER.relative_to(runner.ROOT)}/")
    return 1 if status or (judged and not closed) else 0


if __name__ == "__main__":
    sys.exit(main())
