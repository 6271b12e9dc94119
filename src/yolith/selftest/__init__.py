"""Checks a back end in steps, from its registers up to a whole frame, so that the first failure names the fault.

Each check gives a line to print, or raises `HardwareFault`.
"""

from collections.abc import Iterator

import numpy as np

from yolith.compiler import lower
from yolith.errors import HardwareFault, YolithError
from yolith.hardware import registers
from yolith.hardware.registers import Interrupt, Register
from yolith.hardware.targets import TARGETS, Target
from yolith.inference.runner import Runner
from yolith.network import EMBEDDED, load
from yolith.runtime.device import Device
from yolith.runtime.driver import STALE_INTERRUPTS, Driver
from yolith.selftest import known
from yolith.vision.letterbox import integer_input

BLOCK = 64  # bytes: the widest bus on the way to memory
PATTERN_BYTES = 5 * 4096 + BLOCK  # few enough for a serial line
QUIET_CYCLES = 100
PATIENCE_CYCLES = 1_000_000
MIN_CORRELATION = 0.95


def check_core(device: Device, expected: Target | None = None) -> Iterator[str]:
    """Runs every check on a core, and yields a line for each. It overwrites any program that was loaded."""
    target = _identify(device, expected)
    yield f"identity: a Yolith core, target {target.name}"
    driver = Driver(device)
    driver.reset()
    yield _check_registers(device)
    yield _check_memory(device)
    driver.load(lower(known.graph(), target))
    yield _check_interrupt(driver)
    frame = driver.run(known.picture())
    if known.digest(frame.outputs) != known.SHA256:
        raise HardwareFault(
            "frame: the outputs differ from the reference's; `yolith freeze` on a network finds the layer"
        )
    yield f"frame: equal to the reference, in {frame.cycles:,} cycles"


def check_reference() -> str:
    from yolith.reference import integer

    if known.digest(integer.run(known.graph(), integer_input(known.picture()))) != known.SHA256:
        raise HardwareFault("frame: the reference does not give its stored result on this machine")
    return "frame: equal to the stored result"


def check_float() -> str:
    """The known network has no float model, so this compares the embedded model's float and integer outputs."""
    network, grey = load(EMBEDDED), known.picture()[:, :, 0]
    outputs = [next(Runner(network, backend).stream([grey])).logits for backend in ("float", "ref")]
    scores = [np.concatenate([np.tanh(each.ravel() / 2) for each in logits.values()]) for logits in outputs]
    correlation = np.corrcoef(scores)[0, 1]
    if not correlation >= MIN_CORRELATION:
        raise HardwareFault(
            f"frame: the float model's outputs have a correlation of {correlation:.3f} with the reference's"
        )
    return f"frame: close to the reference, with a correlation of {correlation:.3f}"


def _identify(device: Device, expected: Target | None) -> Target:
    if (identity := device.read_register(Register.IDENTITY)) != registers.IDENTITY:
        raise HardwareFault(f"identity: no Yolith core answers; its register reads 0x{identity:08x}")
    fingerprint = device.read_register(Register.FINGERPRINT)
    if expected and expected.fingerprint == fingerprint:
        return expected
    found = next((each for each in TARGETS.values() if each.fingerprint == fingerprint), None)
    if found is None:
        raise YolithError(
            f"the core (fingerprint 0x{fingerprint:08x}) was built from another release or with other parameters; "
            "give its target file with --target, or rebuild it with `make vivado` or `yolith build`"
        )
    if expected:
        raise YolithError(f"the core is {found.name}, which is not the target that was asked for")
    return found


def _check_registers(device: Device) -> str:
    for value in (*(1 << bit for bit in range(32)), 0xFFFF_FFFF, 0):
        device.write_register(Register.SCRATCH, value)
        if (read := device.read_register(Register.SCRATCH)) != value:
            raise HardwareFault(f"registers: wrote 0x{value:08x} to SCRATCH, and read 0x{read:08x}")
    return "registers: all 32 bits hold"


def _check_memory(device: Device) -> str:
    """Random bytes and their complement find a bad byte lane. A block at each power of two finds a bad address line."""
    size, start = len(device.memory), device.memory.start
    pattern = known.noise("pattern", min(PATTERN_BYTES, size))
    offsets = {
        0,
        size - BLOCK,
        *(1 << bit for bit in range(size.bit_length()) if BLOCK <= 1 << bit <= size - 2 * BLOCK),
    }
    blocks = {start + offset: known.noise(str(offset), BLOCK) for offset in sorted(offsets)}
    for contents in ({start: pattern}, {start: bytes(byte ^ 0xFF for byte in pattern)}, blocks):
        for address, data in contents.items():
            device.write_memory(address, data)
        for address, data in contents.items():
            for index, (wrote, read) in enumerate(zip(data, device.read_memory(address, len(data)), strict=True)):
                if wrote != read:
                    raise HardwareFault(f"memory: wrote 0x{wrote:02x} at 0x{address + index:x}, and read 0x{read:02x}")
    return f"memory: every byte lane and address line of {size / 2**20:,.1f} MiB holds"


def _check_interrupt(driver: Driver) -> str:
    """Runs two frames, since an interrupt that is never cleared would still arrive for the first."""
    device = driver.device
    for _ in range(2):
        if all(device.wait_interrupt(QUIET_CYCLES) for _ in range(STALE_INTERRUPTS)):
            raise HardwareFault("interrupt: it keeps coming while the core is idle")
        driver.start(known.picture())
        raised = device.wait_interrupt(PATIENCE_CYCLES)
        if device.read_register(Register.INTERRUPT) != Interrupt.DONE:
            driver.wait()  # if the core has failed, this raises an error that says how
            raise HardwareFault("interrupt: it came before the frame had finished")
        driver.reset()
        if not raised:
            raise HardwareFault("interrupt: the core finished a frame, but the host was not told")
    return "interrupt: comes when a frame ends, and clears"
