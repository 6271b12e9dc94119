"""The driver for every back end. It loads a program into a core and runs frames, through a `Device`."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from yolith.errors import HardwareFault, YolithError
from yolith.hardware import layout, registers
from yolith.hardware.registers import Command, Error, Interrupt, Register, Status, Trace
from yolith.hardware.targets import TARGETS
from yolith.ir.graph import IMAGE
from yolith.ir.program import Program, Region
from yolith.ir.qgraph import Integers
from yolith.ir.sieve import Sieve
from yolith.runtime.device import Device
from yolith.runtime.reorg import reorg
from yolith.runtime.sifting import Sifter, read_sifted

# The copies of the input and output regions, if memory allows: the host works on one while the core works on the other.
SLOTS = 2
RESET_POLLS = 1000
STALE_INTERRUPTS = 16  # the most wake-ups with no interrupt pending that one wait puts up with
# A frame times out after this multiple of its estimated cycles, plus this many more.
PATIENCE_FACTOR, PATIENCE_CYCLES = 20, 100_000
EVERY_INTERRUPT = Interrupt.DONE | Interrupt.FROZEN | Interrupt.FAILED


@dataclass(frozen=True, eq=False)
class Frame:
    outputs: dict[str, Integers]  # [channels, height, width]
    cycles: int
    whole: bool = True  # False if the outputs hold only the positions that passed a sieve


def footprint(program: Program, slots: int = 1) -> int:
    """Bytes of device memory that a program needs."""
    return sum(size for _, size in _blocks(program, slots))


def _blocks(program: Program, slots: int) -> list[tuple[Region, int]]:
    regions = [Region.CONSTANTS, Region.SCRATCH, *[Region.INPUT, Region.OUTPUT] * slots]
    return [(region, layout.align(program.region_bytes[region], layout.PAGE)) for region in regions]


class Driver:
    """Runs one program on one core. After any `HardwareFault` the core has been reset, and the next frame may be run.

    A core holds one program at a time. `load` claims the core by writing a random number to its SCRATCH register. If
    another driver loads a program later, this one sees that the number has changed. It then refuses to go on, and so
    does not disturb the other's frame.
    """

    def __init__(self, device: Device) -> None:
        self.device = device
        self._program: Program | None = None
        self._bases: dict[Region, list[int]] = {}
        self._slots, self._slot = 1, 0
        self._stop_before = registers.NO_BREAKPOINT
        self._running = False
        self._claim: int | None = None
        self._owner: object = None  # identifies the call of `stream` whose frame the core holds

    @property
    def program(self) -> Program:
        if self._program is None:
            raise ValueError("no program is loaded")
        return self._program

    def load(self, program: Program) -> None:
        self._check_core(program)
        if footprint(program) > len(self.device.memory):
            raise YolithError(
                f"the program needs {footprint(program) / 2**20:.1f} MiB of device memory, and there are "
                f"{len(self.device.memory) / 2**20:.1f}; compile it with a smaller --imgsz"
            )
        self._program, self._claim = None, 1 + secrets.randbelow(2**32 - 2)
        self.device.write_register(Register.SCRATCH, self._claim)
        self.reset()
        self._slots = SLOTS if footprint(program, SLOTS) <= len(self.device.memory) else 1
        blocks = _blocks(program, self._slots)
        starts = accumulate((size for _, size in blocks), initial=self.device.memory.start)
        self._bases = {region: [] for region in Region}
        for (region, _), start in zip(blocks, starts, strict=False):
            self._bases[region].append(start)
        self.device.write_memory(self.base(Region.CONSTANTS), program.constants.tobytes())
        for (index, word), value in np.ndenumerate(program.instructions):
            self.device.write_register(registers.instruction_offset(index, word), int(value))
        self.device.write_register(Register.INTERRUPT_ENABLE, EVERY_INTERRUPT)
        self._program = program

    def rewrite(self, program: Program) -> None:
        """Changes to a program that differs from the loaded one only in some words of its instructions."""
        self.reset()
        for index, word in np.argwhere(program.instructions != self.program.instructions).tolist():
            self.device.write_register(
                registers.instruction_offset(index, word), int(program.instructions[index, word])
            )
        self._program = program

    def run(self, pixels: NDArray[np.uint8]) -> Frame:
        """Runs one frame. `pixels` is the picture, already fitted to the input, as [height, width, channels]."""
        (frame,) = self.stream([pixels])
        return frame

    def stream(self, pictures: Iterable[NDArray[np.uint8]], sieves: Sequence[Sieve] = ()) -> Iterator[Frame]:
        """Runs a frame for each picture.

        While one runs, the previous result is read and the next picture is uploaded. A device that can apply the
        `sieves` brings back only what passes them.
        """
        owner, running = object(), None
        for pixels in chain(pictures, [None]):
            if running is not None and self._owner is not owner:  # the caller has used the core in between
                self.start(running)
            if running is not None and (self._slots == 1 or pixels is None):
                yield self._collect(self._slot, self._finish(), sieves)
                running = None
            if pixels is None:
                return
            slot = (self._slot + 1) % self._slots
            self._upload(pixels, slot)
            finished = None if running is None else (self._slot, self._finish())
            self._start(slot, registers.NO_BREAKPOINT)
            self._owner, running = owner, pixels
            if finished:
                yield self._collect(*finished, sieves)

    def start(self, pixels: NDArray[np.uint8], stop_before: int | None = None) -> None:
        """Starts a frame that freezes before the instruction `stop_before`. Follow it with `wait`."""
        slot = (self._slot + 1) % self._slots
        self._upload(pixels, slot)
        self._start(slot, registers.NO_BREAKPOINT if stop_before is None else stop_before)

    def resume(self, stop_before: int | None = None) -> None:
        self._check_claim()
        self._stop_before = registers.NO_BREAKPOINT if stop_before is None else stop_before
        self._go(Command.RESUME, self.device.read_register(Register.PC) + 1)

    def wait(self) -> Status:
        """Waits until the frame is done, or has frozen where the caller asked.

        It computes the host's layers on the way.
        """
        self._check_claim()
        while Status.FROZEN in (status := self._wait_for_core()):
            pc = self.device.read_register(Register.PC)
            for step in self.program.host_steps:
                if step.before == pc:
                    placement = self.program.maps[step.target]
                    values = reorg(self.read_map(step.source), step.stride)
                    self.device.write_memory(self.base(placement.region) + placement.offset, layout.pack_map(values))
            if pc == self._stop_before:
                break
            self._go(Command.RESUME, pc + 1)
        return status

    def frame(self) -> Frame:
        """The result of the frame that `wait` has seen finish."""
        self._check_claim()
        return self._collect(self._slot, self.device.read_register(Register.CYCLES))

    def reset(self) -> None:
        """Abandons the frame, if there is one. The program stays loaded."""
        self._check_claim()
        self.device.write_register(Register.COMMAND, Command.SOFT_RESET)
        if all(self.device.read_register(Register.STATUS) & Status.BUSY for _ in range(RESET_POLLS)):
            raise HardwareFault("the core stays busy after a soft reset: its memory does not answer")
        self._running, self._owner = False, None

    def base(self, region: Region, slot: int | None = None) -> int:
        """The address of a region, in the given slot or else in the slot of the latest frame."""
        slots = self._bases[region]
        return slots[(self._slot if slot is None else slot) % len(slots)]

    def read_map(self, name: str, slot: int | None = None) -> Integers:
        """Reads a layer's output from external memory, after the frame has finished or has frozen past that layer."""
        placement = self.program.maps[name]
        shape = placement.channels, placement.height, placement.width, placement.bits
        return layout.unpack_map(self.device.read_memory(self._address(name, slot), layout.map_bytes(*shape)), *shape)

    def read_trace(self) -> list[dict[Trace, int]]:
        """The counters that the engines logged for each instruction of the last finished frame."""
        counts = [0, 0]
        trace = []
        for step in self.program.steps:
            offsets = {column: registers.trace_offset(step.engine, counts[step.engine], column) for column in Trace}
            trace.append({column: self.device.read_register(offset) for column, offset in offsets.items()})
            counts[step.engine] += 1
        return trace

    def close(self) -> None:
        try:
            if self._running and self._has_the_core():
                self.reset()
        finally:
            self.device.close()

    def _has_the_core(self) -> bool:
        return self._claim is None or self.device.read_register(Register.SCRATCH) == self._claim

    def _check_claim(self) -> None:
        if not self._has_the_core():
            raise YolithError("the core has been given another network, or has been reset; load this one again")

    def _go(self, command: Command, first_stop: int) -> None:
        """Starts or resumes the core, with its breakpoint at the nearest stop from the instruction `first_stop` on."""
        stops = [self._stop_before, *(step.before for step in self.program.host_steps)]
        nearest = min((stop for stop in stops if stop >= first_stop), default=registers.NO_BREAKPOINT)
        self.device.write_register(Register.BREAKPOINT, nearest)
        self.device.write_register(Register.COMMAND, command)

    def _wait_for_core(self) -> Status:
        patience = PATIENCE_FACTOR * self.program.estimated_cycles + PATIENCE_CYCLES
        for _ in range(STALE_INTERRUPTS):
            raised = self.device.wait_interrupt(patience)
            pending = self.device.read_register(Register.INTERRUPT)
            if pending or not raised:
                break
        status = Status(self.device.read_register(Register.STATUS) & sum(Status))
        self.device.write_register(Register.INTERRUPT, pending)
        if pending and not status & Status.FAILED:
            self._running = Status.FROZEN in status
            return status
        error, pc = self.device.read_register(Register.ERROR), self.device.read_register(Register.PC)
        self.reset()
        if status & Status.FAILED:
            cause = Error(error).name if error in Error else f"error {error}"
            raise HardwareFault(f"the core stopped with {cause} while at instruction {pc}, and was reset")
        raise HardwareFault(f"the core did not finish within {patience:,} cycles, at instruction {pc}, and was reset")

    def _check_core(self, program: Program) -> None:
        identity = self.device.read_register(Register.IDENTITY)
        if identity != registers.IDENTITY:
            raise HardwareFault(f"no Yolith core answers: its identity register reads 0x{identity:08x}")
        fingerprint = self.device.read_register(Register.FINGERPRINT)
        if fingerprint == program.fingerprint:
            return
        meant = TARGETS.get(program.target)
        name = meant.name if meant and meant.fingerprint == program.fingerprint else f"{program.target}.toml"
        for target in TARGETS.values():
            if target.fingerprint == fingerprint:
                raise YolithError(
                    f"the program is for {name}, but the core is {target.name}; "
                    f"rebuild it with `yolith compile MODEL --calib DIR --target {target.name} -o NET.ylt`"
                )
        raise YolithError(
            f"the core (fingerprint 0x{fingerprint:08x}) was built from another release or with other parameters; "
            f"rebuild it with `make vivado TARGET={name}` or `yolith build --target {name}`, "
            "or compile the model for the core's own target file"
        )

    def _upload(self, pixels: NDArray[np.uint8], slot: int) -> None:
        placement = self.program.maps[IMAGE]
        shape = placement.height, placement.width, placement.channels
        if pixels.dtype != np.uint8 or pixels.shape != shape:
            raise YolithError(f"the program takes uint8 pixels of shape {shape}, not {pixels.dtype} of {pixels.shape}")
        self._check_claim()
        self.device.write_memory(self.base(Region.INPUT, slot) + placement.offset, layout.pack_picture(pixels))

    def _start(self, slot: int, stop_before: int) -> None:
        if self._running:  # a stream or a freeze was left unfinished
            self.reset()
        self._slot = slot
        for region in Region:
            self.device.write_register(Register.BASE0 + 4 * region, self.base(region))
        self._stop_before = stop_before
        self._go(Command.START, 0)
        self._running, self._owner = True, None

    def _finish(self) -> int:
        self.wait()
        return self.device.read_register(Register.CYCLES)

    def _address(self, name: str, slot: int | None) -> int:
        placement = self.program.maps[name]
        return self.base(placement.region, slot) + placement.offset

    def _collect(self, slot: int, cycles: int, sieves: Sequence[Sieve] = ()) -> Frame:
        sifted = {}
        if sieves and isinstance(self.device, Sifter):
            sifted = read_sifted(self.device, sieves, self.program.maps, lambda name: self._address(name, slot))
        outputs = {name: sifted[name] if name in sifted else self.read_map(name, slot) for name in self.program.outputs}
        return Frame(outputs, cycles, whole=not sifted)
