"""The interface that the driver needs from a back end."""

from typing import Protocol


class Device(Protocol):
    """One core and its memory. Memory addresses are those that the core puts on its AXI port."""

    @property
    def memory(self) -> range:
        """The addresses that programs may use. It starts on a 4 KB boundary."""

    def read_register(self, offset: int) -> int: ...

    def write_register(self, offset: int, value: int) -> None: ...

    def read_memory(self, address: int, size: int) -> bytes: ...

    def write_memory(self, address: int, data: bytes) -> None: ...

    def wait_interrupt(self, cycles: int) -> bool:
        """Waits for an interrupt, and returns False if none has come after at least `cycles` of the core's clock.

        It may return True for an earlier interrupt that has already been handled, so the caller must check the core.
        """

    def close(self) -> None: ...
