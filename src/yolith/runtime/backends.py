"""Opens the back ends that have a core: the simulator and the boards."""

from collections.abc import Callable

from yolith.errors import YolithError
from yolith.hardware.targets import Target
from yolith.runtime.device import Device
from yolith.runtime.litex import open_litex
from yolith.runtime.rtl import RtlDevice
from yolith.runtime.uart import UartDevice, open_link
from yolith.runtime.xdma import XdmaDevice
from yolith.runtime.zynq import ZynqDevice


def _simulator(target: Target, path: str | None) -> Device:
    if path is not None:
        raise YolithError("the rtl back end is a simulation, and takes no device path")
    return RtlDevice(target)


_OPENERS: dict[str, Callable[[Target, str | None], Device]] = {
    "rtl": _simulator,
    "xdma": lambda _, path: XdmaDevice(path),
    "zynq": lambda _, path: ZynqDevice(path),
    "uart": lambda _, path: UartDevice(open_link(path)),
    "litex": lambda _, path: open_litex(path),
}
HARDWARE_BACKENDS = tuple(_OPENERS)


def open_device(backend: str, target: Target, path: str | None = None) -> Device:
    """A board holds whatever core it was programmed with; the driver checks that against the program."""
    if backend not in _OPENERS:
        raise YolithError(f"unknown back end {backend!r}; those with a core are {', '.join(HARDWARE_BACKENDS)}")
    return _OPENERS[backend](target, path)
