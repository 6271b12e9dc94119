"""The errors that a user can meet. Each carries one message that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class YolithError(Exception):
    """A user's mistake, such as a missing or foreign file. The command exits with 2."""


class UnsupportedModel(YolithError):
    """The model is valid, but it holds something that the core cannot run."""


class HardwareFault(Exception):
    """The core reported an error, hung or gave a wrong result. The command exits with 1."""


@contextmanager
def blaming(path: Path, otherwise: str) -> Iterator[None]:
    """Converts any exception in the block to a `YolithError` about the user's file at `path`.

    `otherwise` is what the message calls the file after an unexpected exception, such as "a damaged model".
    """
    try:
        yield
    except YolithError as error:
        raise type(error)(f"{path}: {error}") from error
    except OSError as error:
        raise YolithError(f"{path}: {error.strerror}") from error
    except Exception as error:  # A damaged file can make its reader raise almost any exception.
        raise YolithError(f"{path}: {otherwise} ({error!r})") from error
