"""Builds the Verilated core, once for each set of sources and parameters."""

import errno
import hashlib
import logging
import os
import shutil
from pathlib import Path

from yolith.errors import YolithError
from yolith.files import no_scratch_room
from yolith.hardware.sources import RTL, core_sources
from yolith.hardware.targets import Target
from yolith.runtime.tools import cache_folder as cache_folder
from yolith.runtime.tools import cached, run_tool
from yolith.runtime.tools import tool_environment as tool_environment

HARNESS = Path(__file__).parent / "harness"
LIBRARY = "libyolith.so"
# conda's compiler is newer than the C++ library that a system's Python loads, so the simulator carries its own copy.
# A compiler that has no static copy, such as Fedora's, is the system's own, and needs none.
LINKING = (
    "-shared -Wl,--exclude-libs,ALL $(if $(wildcard $(shell $(LINK) -print-file-name=libstdc++.a)),-static-libstdc++)"
)
OPTIONS = (
    *("--cc", "--exe", "--build", "--top-module", "yolith_core", "-O3", "--no-assert", "-Wno-fatal"),
    *("--x-assign", "fast", "--x-initial", "unique", "--output-split", "20000", "--output-split-cfuncs", "500"),
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", LINKING, "-MAKEFLAGS", "OPT_FAST=-O2", "-o", LIBRARY),
)
# Only Verilator's own source files include assertions.h. If a large core's files did, they could not use their
# precompiled header.
ASSERTIONS = ("--assert", "-DYOLITH_ASSERTIONS", "-MAKEFLAGS", "OPT_GLOBAL='-Os -include ../assertions.h'")
COVERAGE = ("--coverage-line", "--coverage-fsm")

log = logging.getLogger(__name__)


def build(target: Target, rtl: Path = RTL, optimise: bool = True) -> Path:
    """The core's simulator, as a shared library, which all targets of the same parameters share.

    It checks the Verilog's assertions. Without `optimise` it is quicker to build and slower to run.
    """
    harness = (HARNESS / name for name in ("harness.cpp", "memory.h", "outside.h", "assertions.h"))
    sources = [*core_sources(rtl), *harness]
    options = [*(each for each in OPTIONS if each != "--no-assert"), *ASSERTIONS]
    options += (f"-G{name}={value}" for name, value in target.parameters.items())
    options += "-CFLAGS", f"-DDSP_RATE={target.dsp_rate}"
    if not optimise:
        options[options.index("OPT_FAST=-O2")] = "OPT_FAST=-O0 VM_PARALLEL_BUILDS=0"  # headers are read once
    return cached_library("core", sources, options)


def cached_library(name: str, sources: list[Path], options: list[str]) -> Path:
    """Builds a simulator, unless the cache has one of these sources and options."""

    def verilate(folder: Path) -> Path:
        log.info("building the %s simulator; later runs reuse it", name)
        return _verilate(sources, options, folder)

    digest = hashlib.sha256(repr(options).encode() + b"".join(path.read_bytes() for path in sources))
    return cached(cache_folder() / f"{name}-{digest.hexdigest()[:16]}.so", verilate)


def _verilate(sources: list[Path], options: list[str], folder: Path) -> Path:
    programs = tool_environment()["PATH"]
    verilator = shutil.which("verilator", path=programs)
    if verilator is None:
        raise YolithError(
            "the rtl back end needs Verilator 5.036 or later: run `make env` in a checkout, "
            "or `conda install -c conda-forge verilator cxx-compiler make`"
        )
    # Verilator's makefiles cannot cope with spaces in paths, so it works on copies.
    for path in sources:
        shutil.copy(path, folder)
    names = [path.name for path in sources if path.suffix != ".h"]
    usable = shutil.which("ccache", path=programs) and os.access(os.environ.get("HOME", ""), os.W_OK)
    reuse = {"OBJCACHE": "ccache"} if usable else {}
    done = run_tool([verilator, *options, "-j", str(os.cpu_count()), *names], folder, **reuse)
    if done.returncode and any(os.strerror(code) in done.stderr for code in (errno.ENOSPC, errno.EDQUOT)):
        raise YolithError(no_scratch_room())
    if done.returncode:
        raise YolithError(f"Verilator could not build the simulator:\n{done.stderr[-3000:]}")
    return folder / "obj_dir" / LIBRARY
