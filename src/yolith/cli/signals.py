"""Makes SIGTERM and SIGHUP unwind a command as Ctrl-C does, so that it saves its work and cleans up."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Terminated(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.status = 128 + number


@contextmanager
def unwinding() -> Iterator[None]:
    """Within the block, SIGTERM and SIGHUP raise `Terminated`."""
    process = os.getpid()

    def stop(number: int, frame: FrameType | None) -> None:
        if os.getpid() == process:
            raise Terminated(number)
        signal.signal(number, signal.SIG_DFL)  # a forked worker, which its pool expects simply to die
        signal.raise_signal(number)

    with _handling([signal.SIGTERM, signal.SIGHUP], stop):
        yield


@contextmanager
def caught(signals: Iterable[signal.Signals] = STOPS) -> Iterator[threading.Event]:
    """Within the block, these signals interrupt nothing, and only set the event that it yields."""
    came = threading.Event()
    with _handling(signals, lambda *_: came.set()):
        yield came


@contextmanager
def _handling(signals: Iterable[signal.Signals], handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Sets a handler within the block.

    It does nothing outside the main thread, and keeps SIGHUP ignored under nohup.
    """
    ours = signals if threading.current_thread() is threading.main_thread() else ()
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    before = {each: signal.signal(each, handler) for each in ours if not (ignored and each == signal.SIGHUP)}
    try:
        yield
    finally:
        for each, old in before.items():
            signal.signal(each, old or signal.SIG_DFL)
