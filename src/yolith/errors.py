"""The errors that a user can meet. Each carries one message that names the cause."""


class YolithError(Exception):
    """A user's mistake, such as a missing or foreign file. The command exits with 2."""


class UnsupportedModel(YolithError):
    """The model is sound, but holds something that the core cannot run."""


class HardwareFault(Exception):
    """The core reported an error, hung or gave a wrong result. The command exits with 1."""
