"""Builds the Verilated core, once for each set of sources and parameters."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from yolith.errors import YolithError
from yolith.files import write_file
from yolith.hardware.sources import RTL, core_sources
from yolith.hardware.targets import Target

HARNESS = Path(__file__).parent / "harness"
LIBRARY = "libyolith.so"
OPTIONS = (
    *("--cc", "--exe", "--build", "--top-module", "yolith_core", "-O3", "--no-assert", "-Wno-fatal"),
    *("--x-assign", "fast", "--x-initial", "unique", "--output-split", "20000", "--output-split-cfuncs", "500"),
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared", "-MAKEFLAGS", "OPT_FAST=-O2", "-o", LIBRARY),
)

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("YOLITH_CACHE") or user_cache_path("yolith")).absolute()


def tool_environment() -> dict[str, str]:
    """Puts this Python's own programs first, so that its environment works without being activated."""
    return os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])}


def build(target: Target, rtl: Path = RTL) -> Path:
    """The core's simulator, as a shared library."""
    sources = [*core_sources(rtl), HARNESS / "harness.cpp", HARNESS / "memory.h"]
    options = [*OPTIONS, *(f"-G{name}={value}" for name, value in target.parameters.items())]
    return cached_library(target.name, sources, options)


def cached_library(name: str, sources: list[Path], options: list[str]) -> Path:
    """Processes that ask at once wait for one build."""
    digest = hashlib.sha256(repr(options).encode() + b"".join(path.read_bytes() for path in sources))
    library = cache_folder() / f"{name}-{digest.hexdigest()[:16]}.so"
    library.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(library.with_suffix(".lock")):
        if not library.exists():
            log.info("building the %s simulator; later runs reuse it", name)
            _verilate(sources, options, library)
    return library


def _verilate(sources: list[Path], options: list[str], library: Path) -> None:
    environment = tool_environment()
    verilator = shutil.which("verilator", path=environment["PATH"])
    if verilator is None:
        raise YolithError(
            "the rtl back end needs Verilator 5.036 or later: run `make env` in a checkout, "
            "or `conda install -c conda-forge verilator cxx-compiler make`"
        )
    # Verilator's makefiles cannot cope with spaces in paths, so it works on copies.
    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        for path in sources:
            shutil.copy(path, folder)
        names = [path.name for path in sources if path.suffix != ".h"]
        command = [verilator, *options, "-j", str(os.cpu_count()), *names]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise YolithError(f"Verilator could not build the simulator:\n{done.stderr[-3000:]}")
        write_file(library, Path(folder, "obj_dir", LIBRARY).read_bytes())
