"""Runs the programs that build and simulate Verilog, within a time limit, and keeps what they build."""

import hashlib
import math
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from yolith.errors import YolithError
from yolith.files import scratch_folder, write_file, writing

TIME_LIMIT = 7200.0  # seconds; far beyond the longest build or bench, since a busy machine is several times slower


def cache_folder() -> Path:
    return Path(os.environ.get("YOLITH_CACHE") or user_cache_path("yolith")).absolute()


def tool_environment() -> dict[str, str]:
    """Puts this Python's own programs first, so that its environment works without being activated.

    It also clears MAKEFLAGS, through which a variable of an outer `make`, such as LINK, would override Verilator's own.
    """
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return os.environ | {"PATH": programs, "MAKEFLAGS": ""}


def time_limit() -> float:
    """The seconds that one build, bench or proof may take."""
    text = os.environ.get("YOLITH_TIME_LIMIT") or TIME_LIMIT
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return min(float(text), 1e6)  # the system's timeouts cannot be much longer
    raise YolithError(f"YOLITH_TIME_LIMIT must be a number of seconds above 0, not {text!r}")


def timeout_message(name: str) -> str:
    return f"{name} did not end within {time_limit():g} seconds, and was stopped; YOLITH_TIME_LIMIT sets that limit"


def run_tool(command: Sequence[str], folder: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs a program in `folder`. At the time limit, or on Ctrl-C, it is stopped with all that it started."""
    limit = time_limit()
    with subprocess.Popen(
        command, cwd=folder, env=tool_environment() | variables, process_group=0, errors="replace",
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as process:  # fmt: skip
        try:
            out, err = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            raise YolithError(timeout_message(Path(command[0]).name)) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def cached(product: Path, build: Callable[[Path], Path]) -> Path:
    """Returns the cached file `product`, after building it if it is missing or damaged.

    `build` is given a temporary folder, and returns the path of the file that it has made there.

    If several processes ask at once, one builds and the others wait. If the file is already in the cache, nothing is
    written, so the cache may be read-only.
    """
    checksum = _checksum(product)
    if _is_whole(product, checksum):
        return product
    with ExitStack() as stack:
        try:
            product.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(product.with_suffix(".lock"), timeout=2 * time_limit()))
        except Timeout:
            raise YolithError(f"{product}: another process is building it, and does not finish") from None
        except OSError as error:
            cause = f"the cache cannot be written ({error.strerror}); set YOLITH_CACHE to a folder that can"
            raise YolithError(f"{product.parent}: {cause}") from error
        if not _is_whole(product, checksum):
            built = build(stack.enter_context(scratch_folder()))
            with built.open("rb") as source, writing(product) as file:
                shutil.copyfileobj(source, file)
                os.fchmod(file.fileno(), built.stat().st_mode)
            write_file(checksum, _digest(built))
    return product


def invalidate(product: Path) -> None:
    """Makes `cached` build this file again the next time that it is asked for."""
    _checksum(product).unlink(missing_ok=True)


def _checksum(product: Path) -> Path:
    return product.with_name(f"{product.name}.sha256")


def _is_whole(product: Path, checksum: Path) -> bool:
    try:
        return checksum.read_bytes() == _digest(product)
    except OSError:
        return False


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
