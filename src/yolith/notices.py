"""Warnings that a compiled network must remember, however the program has set up its logging."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_recorded: ContextVar[list[str]] = ContextVar("recorded")


def warn(message: str) -> None:
    """Logs a warning. While warnings are recorded, it is also kept, and is logged only once."""
    recorded = _recorded.get([])
    if message not in recorded:
        recorded.append(message)
        logging.getLogger(__name__).warning("%s", message)


@contextmanager
def recording() -> Iterator[list[str]]:
    """Gives the list that this thread's warnings are added to."""
    token = _recorded.set([])
    try:
        yield _recorded.get()
    finally:
        _recorded.reset(token)
