"""Opens a core and loads a program into it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from yolith.errors import YolithError
from yolith.hardware.targets import TARGETS, Target
from yolith.ir.program import Program
from yolith.runtime.backends import HARDWARE_BACKENDS, open_device
from yolith.runtime.driver import Driver


@contextmanager
def loaded(
    program: Program, backend: str = "rtl", device: str | None = None, target: Target | None = None
) -> Iterator[Driver]:
    """`target` defaults to the built-in one that the program names."""
    if backend not in HARDWARE_BACKENDS:
        raise YolithError(f"this needs a back end with a core ({', '.join(HARDWARE_BACKENDS)}), not {backend!r}")
    with closing(Driver(open_device(backend, target or TARGETS[program.target], device))) as driver:
        driver.load(program)
        yield driver
