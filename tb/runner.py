"""Builds any module of rtl/ with Icarus or Verilator, once for each content, and runs cocotb tests on it.

Benches reach this through the `simulate` fixture of tb/conftest.py.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import cocotb
from cocotb_tools import config
from cocotb_tools.runner import get_runner

from yolith.hardware.sources import RTL, core_sources
from yolith.runtime.tools import cache_folder, cached, run_tool, time_limit, timeout_message, tool_environment
from yolith.runtime.verilate import COVERAGE

ROOT = Path(__file__).parents[1]
POWER_UP = ROOT / "tb/power_up.sv"
SIMULATORS = ("icarus", "verilator")
LOG_TAIL = 6000  # characters
FIRED = re.compile(r"(?:^FATAL|^ERROR|%Fatal|%Error): \S+:\d+: .*", re.MULTILINE)  # as Icarus and Verilator print it

os.environ["PATH"] = tool_environment()["PATH"]  # cocotb looks for the simulators there


class BuildError(Exception):
    """The simulator refused the Verilog."""


class BenchFailure(AssertionError):
    """A test or an assertion in the Verilog failed, no test ran, or the simulator died or never ended."""


@dataclass(frozen=True)
class Design:
    """On Verilator a bench sees the top's ports and parameters, and nothing inside it."""

    top: str
    parameters: Mapping[str, int | str] = field(default_factory=dict)
    sources: Sequence[str | Path] = ()  # beyond the core's own: absolute, or relative to rtl/
    defines: Mapping[str, int | str] = field(default_factory=dict)
    optimise: bool = False  # a slower Verilator build and a quicker run, for large designs
    toggles: bool = False  # whether coverage includes toggles, which are slow to collect


@dataclass(frozen=True)
class Settings:
    simulator: str = "verilator"
    seed: int = 1  # seeds `random`, `cocotb.RANDOM_SEED` and Verilator's power-up contents
    waves: bool = False
    coverage: bool = False  # Verilator alone
    rtl: Path = RTL


def run(
    design: Design,
    module: str,
    folder: Path,
    settings: Settings,
    tests: str | None = None,
    environment: Mapping[str, str] | None = None,
    plusargs: Sequence[str] = (),
) -> None:
    """Runs the cocotb tests of `module` whose `module.name` matches the pattern `tests`.

    `folder` is emptied, and then gets sim.log, results.xml, and waves.* and coverage.dat if they are asked for.
    """
    __tracebackhide__ = True
    built = build(design, settings)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    arguments = []
    if settings.simulator == "verilator":
        arguments = ["--trace-file", "waves.vcd", "+verilator+rand+reset+2"]
        arguments.append(f"+verilator+seed+{settings.seed % (2**31 - 1) or 1}")
    crash, limit, start = None, time_limit(), time.monotonic()
    # A loop that takes no simulated time is beyond cocotb's own timeouts.
    prefix = f"timeout --foreground --signal KILL {limit} {os.environ.get('SIM_CMD_PREFIX', '')}"
    try:
        # cocotb reports a failed test under pytest by exiting; the results say more.
        with suppress(SystemExit), patch.dict(os.environ, SIM_CMD_PREFIX=prefix):
            get_runner(settings.simulator).test(
                test_module=module,
                hdl_toplevel=design.top,
                hdl_toplevel_lang="verilog",
                seed=settings.seed,
                test_filter=tests,
                plusargs=[*arguments, *plusargs],
                extra_env={
                    "COCOTB_REWRITE_ASSERTION_FILES": "test_*.py",
                    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
                    "PYTHONWARNINGS": "ignore::DeprecationWarning",
                    "OMP_NUM_THREADS": "1",
                    "GPI_LOG_LEVEL": "WARNING",
                    **(environment or {}),
                },
                waves=settings.waves,
                build_dir=built,
                test_dir=folder,
                results_xml=str(folder / "results.xml"),
                log_file=folder / "sim.log",
            )
    except RuntimeError as error:
        crash = str(error)
    log = (folder / "sim.log").read_text(encoding="utf-8", errors="replace")
    problem: str | None
    if fired := FIRED.search(log):
        problem = f"an assertion in the Verilog failed: {fired[0]}"
    elif time.monotonic() - start >= limit:
        problem = timeout_message(settings.simulator)
    else:
        problem = _problem(folder / "results.xml") or crash
    if problem:
        raise BenchFailure(f"{problem}\n\nThe end of {folder / 'sim.log'}:\n{log[-LOG_TAIL:]}")


def _problem(results: Path) -> str | None:
    if not results.exists():
        return "the simulation ended with no results"
    cases = [case for case in ElementTree.parse(results).iter("testcase") if case.find("skipped") is None]
    if not cases:
        return "no cocotb test ran"
    faults = [(case, fault) for case in cases for fault in case if fault.tag in ("failure", "error")]
    return "\n".join(f"{case.get('name')}: {fault.get('message')}" for case, fault in faults) or None


def core_hash(rtl: Path = RTL) -> str:
    """Names the Verilog that a figure was measured on."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in core_sources(rtl))).hexdigest()[:16]


def build(design: Design, settings: Settings) -> Path:
    """The folder that holds the simulation. Processes that ask at once wait for one build."""
    sources = list(dict.fromkeys([*core_sources(settings.rtl), *(settings.rtl / each for each in design.sources)]))
    command, files, product = {"icarus": _icarus, "verilator": _verilator}[settings.simulator](design, settings)
    command += [f"-D{name}={value}" for name, value in {"YOLITH_ASSERTIONS": 1, **design.defines}.items()]
    contents = {path.name: path.read_bytes() for path in sources}
    digest = hashlib.sha256(repr((command, files, contents, _installation(command[0]), cocotb.__version__)).encode())
    folder: Path = cache_folder() / "benches" / f"{design.top}-{settings.simulator}-{digest.hexdigest()[:16]}"

    def make(scratch: Path) -> Path:
        # Verilator's makefiles cannot cope with spaces in paths, so the tools work on copies.
        for name, data in (contents | {name: text.encode() for name, text in files.items()}).items():
            (scratch / name).write_bytes(data)
        done = run_tool([*command, *contents], scratch)
        if done.returncode:
            raise BuildError(f"{settings.simulator} could not build {design.top}:\n{done.stderr[-LOG_TAIL:]}")
        return scratch / product

    cached(folder / product, make)
    return folder


@cache
def _installation(tool: str) -> tuple[str, str]:
    """The simulator's version and path.

    A build names the simulator's libraries by path, so it is valid only in the environment that made it.
    """
    return run_tool([tool, "-V"], ROOT).stdout.split("\n")[0], os.path.realpath(shutil.which(tool) or tool)


def _icarus(design: Design, settings: Settings) -> tuple[list[str], dict[str, str], str]:
    """The command, the files that it needs beside the sources, and the file that it makes."""
    files = {"timescale.f": "+timescale+1ns/1ps\n"}
    command = ["iverilog", "-g2012", "-o", "sim.vvp", "-f", "timescale.f", "-s", design.top]
    command += [f"-P{design.top}.{name}={value}" for name, value in design.parameters.items()]
    if settings.waves:
        dump = f'$dumpfile("waves.fst"); $dumpvars(0, {design.top});'
        files["waves.v"] = f"module waves; initial begin {dump} end endmodule\n"
        command += ["-s", "waves", "waves.v"]
    return command, files, "sim.vvp"


def _verilator(design: Design, settings: Settings) -> tuple[list[str], dict[str, str], str]:
    public = f'public_flat_rw -module "{design.top}" -port "*"\npublic_flat_rd -module "{design.top}" -param "*"'
    make = f"OPT_FAST={'-O1' if design.optimise else '-O0'} OPT_GLOBAL=-O1"
    command = [
        *("verilator", "--cc", "--exe", "--build", "--vpi", "--prefix", "Vtop", "--top-module", design.top),
        *("-o", f"../{design.top}", "--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
        *("--assert", "--x-initial", "unique", "--output-split", "40000", "--output-split-cfuncs", "500"),
        *("-MAKEFLAGS", make + (" OBJCACHE=ccache" if shutil.which("ccache") else "")),
        *("-LDFLAGS", f"-Wl,-rpath,{config.libs_dir} -L{config.libs_dir} -lcocotbvpi_verilator"),
        *(f"-G{name}={value}" for name, value in design.parameters.items()),
        *(["--trace", "--trace-structs"] if settings.waves else []),
        *COVERAGE * settings.coverage,
        *(["--coverage-toggle"] if settings.coverage and design.toggles else []),
    ]
    main = (config.share_dir / "lib/verilator/verilator.cpp").read_text(encoding="utf-8")
    files = {
        "public.vlt": f"`verilator_config\n{public}\n",
        "main.cpp": main,
        POWER_UP.name: POWER_UP.read_text("utf-8"),
    }
    return [*command, *files], files, design.top
