"""Runs frames and reads the layers' outputs from a core, using only its registers and memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from yolith.debug.probes import Probe
from yolith.errors import HardwareFault
from yolith.hardware.registers import Status
from yolith.ir.program import Region
from yolith.ir.qgraph import Integers
from yolith.runtime.driver import SLOTS, Driver

# Memory is filled with one of these bytes before a frame. Otherwise a correct value from an earlier frame could hide a
# write that is missing, or that comes after its reader. The two kinds of run use different bytes, so that no correct
# value can equal both. One is large and positive, so that it shows through a max-pool.
UNINTERRUPTED_FILL = 0x7B
STEPPED_FILL = 0x84


@dataclass
class Capture:
    """What one frame left in memory."""

    fill: int
    maps: dict[str, Integers] = field(default_factory=dict)
    fault: str | None = None  # why the frame did not finish, if it did not


def uninterrupted(
    driver: Driver, pixels: NDArray[np.uint8], probes: Sequence[Probe], stop: int | None = None
) -> Capture:
    """Runs the loaded program to its end, or to the breakpoint `stop`, and then reads every map that is in memory."""
    capture = _prepare(driver, UNINTERRUPTED_FILL)
    try:
        driver.start(pixels, stop)
        _wait(driver, stop)
    except HardwareFault as fault:
        capture.fault = f"in an uninterrupted frame, {fault}"
        return capture
    reached = len(driver.program.steps) if stop is None else stop
    names = [probe.name for probe in probes if probe.readable(reached) and probe.name in driver.program.maps]
    capture.maps = {name: driver.read_map(name) for name in names}
    return capture


def stepped(driver: Driver, pixels: NDArray[np.uint8], probes: Sequence[Probe]) -> Capture:
    """Runs one frame, which freezes whenever the program moves to another layer.

    Each map is read once it is complete.
    """
    capture, steps = _prepare(driver, STEPPED_FILL), driver.program.steps
    edges = {index + 1 for index, (step, following) in enumerate(pairwise(steps)) if step.layers != following.layers}
    for index, stop in enumerate([*sorted(edges | {probe.stop for probe in probes}), None]):
        try:
            if index:
                driver.resume(stop)
            else:
                driver.start(pixels, stop)
            _wait(driver, stop)
        except HardwareFault as fault:
            where = f"in {' and '.join(steps[stop - 1].layers)}" if stop else "after the last layer"
            capture.fault = f"{where}, {fault}"
            break
        capture.maps |= {probe.name: driver.read_map(probe.name) for probe in probes if probe.stop == stop}
    return capture


def corrupt_constants(driver: Driver) -> NDArray[np.intp]:
    """The addresses at which the weights, scales and tables in device memory are not the program's."""
    constants, base = driver.program.constants, driver.base(Region.CONSTANTS)
    stored = np.frombuffer(driver.device.read_memory(base, constants.size), np.uint8)
    return base + np.flatnonzero(stored != constants)


def _prepare(driver: Driver, fill: int) -> Capture:
    driver.reset()
    for region in (Region.SCRATCH, Region.OUTPUT):
        for base in {driver.base(region, slot) for slot in range(SLOTS)}:
            driver.device.write_memory(base, bytes([fill]) * driver.program.region_bytes[region])
    return Capture(fill)


def _wait(driver: Driver, stop: int | None) -> None:
    frozen = Status.FROZEN in driver.wait()
    if frozen and stop is None:
        raise HardwareFault("the core froze where it had no breakpoint")
    if not frozen and stop is not None:
        raise HardwareFault(f"the core ran past its breakpoint at instruction {stop}")
