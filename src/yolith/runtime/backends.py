"""The back ends that have a core behind them."""

from yolith.errors import YolithError
from yolith.hardware.targets import Target
from yolith.runtime.device import Device
from yolith.runtime.rtl import RtlDevice

HARDWARE_BACKENDS = ("rtl",)


def open_device(backend: str, target: Target, path: str | None = None) -> Device:
    if backend != "rtl":
        raise YolithError(f"unknown back end {backend!r}; those with a core are {', '.join(HARDWARE_BACKENDS)}")
    if path is not None:
        raise YolithError("the rtl back end is a simulation, and takes no device path")
    return RtlDevice(target)
