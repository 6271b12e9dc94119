"""Linux device nodes, as the boards' back ends use them: opened with a clear message, held alone, and waited on."""

import fcntl
import select
from io import FileIO
from pathlib import Path

from yolith.errors import YolithError

SLOWEST_CLOCK_MHZ = 50  # the least that `make vivado` builds, so a timeout is long enough for any bitstream
WAKE_MS = 500  # for the interrupt to reach a process on a busy host


def open_node(path: Path, mode: str, if_missing: str) -> FileIO:
    """`mode` is "r" or "r+", so nothing is ever created."""
    try:
        return FileIO(path, mode)
    except FileNotFoundError as error:
        raise YolithError(f"{path}: no such device; {if_missing}") from error
    except PermissionError as error:
        raise YolithError(f"{path}: permission denied; install the udev rule vivado/60-yolith.rules") from error
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error


def lock(node: FileIO) -> None:
    """Until the node is closed, or its process dies."""
    try:
        fcntl.flock(node, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise YolithError(f"{node.name}: in use by another process, or by a Detector that is still open") from error


def take_event(node: FileIO, cycles: int) -> bool:
    """XDMA and UIO alike take a read of four bytes, which would block for ever if no interrupt came."""
    poller = select.poll()
    poller.register(node, select.POLLIN)
    if not poller.poll(WAKE_MS + cycles / SLOWEST_CLOCK_MHZ / 1e3):
        return False
    node.read(4)
    return True
