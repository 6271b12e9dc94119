"""Opens, locks and waits on the Linux device nodes of the boards' back ends."""

import fcntl
import select
from io import FileIO
from pathlib import Path

from yolith.errors import YolithError

SLOWEST_CLOCK_MHZ = 50  # the slowest clock that `make vivado` builds for, so that timeouts suit any bitstream
WAKE_MS = 500  # the time allowed for an interrupt to reach this process on a busy host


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
    """Takes the node for this process alone, until it is closed or the process ends."""
    try:
        fcntl.flock(node, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise YolithError(f"{node.name}: in use by another process, or by a Detector that is still open") from error


def take_event(node: FileIO, cycles: int) -> bool:
    """Waits for an interrupt, and says whether one came.

    Both XDMA and UIO report one through a read of four bytes. That read has no timeout, so the node is polled first.
    """
    poller = select.poll()
    poller.register(node, select.POLLIN)
    if not poller.poll(WAKE_MS + cycles / SLOWEST_CLOCK_MHZ / 1e3):
        return False
    node.read(4)
    return True
