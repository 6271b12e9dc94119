"""All that the driver asks of a back end."""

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
        """Waits for at least `cycles` of the core's clock; False if no interrupt came. True may be stale."""

    def close(self) -> None: ...
