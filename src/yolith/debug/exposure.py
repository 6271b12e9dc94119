"""Changes a program so that maps which stay in the local RAM go to external memory, where the host can read them.

Only the addresses and pitches in the instructions change, so the schedule stays the same.
"""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace

from yolith.hardware import isa, layout
from yolith.ir.program import Placement, Program
from yolith.runtime.driver import Driver

# For each input and output of an instruction, the fields that say where it lies: an address, and then two pitches.
_ADDRESS_FIELDS = (
    *((f"source{i}", f"plane_pitch{i}", f"row_pitch{i}") for i in range(2)),
    *((f"target{i}", f"out_plane_pitch{i}", f"out_row_pitch{i}") for i in range(2)),
)


def exposed(program: Program, names: Container[str] | None = None) -> Program:
    """The program with the named maps in external memory, or with all of them there if none are named.

    Maps that share a circular buffer with a named one move with it.
    """
    if program.on_chip is None:
        return program
    groups = [each for each in program.on_chip.groups if names is None or any(name in names for name in each)]
    maps = {name: placement for group in groups for name, placement in group.items()}
    spans = [_words(placement) for placement in maps.values()]
    instructions = program.instructions.copy()
    for index, words in enumerate(program.on_chip.instructions):
        fields, external = isa.decode(instructions[index]), isa.decode(words)
        for address, *pitches in _ADDRESS_FIELDS:
            if fields[address] & isa.LOCAL and any(external[address] in span for span in spans):
                fields |= {name: external[name] for name in (address, *pitches)}
        instructions[index] = isa.encode(fields)
    return replace(program, instructions=instructions, maps=program.maps | maps)


@contextmanager
def exposing(driver: Driver, names: Container[str] | None = None) -> Iterator[None]:
    """Within the block, the driver runs the `exposed` form of its program."""
    deployed = driver.program
    driver.rewrite(exposed(deployed, names))
    try:
        yield
    finally:
        driver.rewrite(deployed)


def _words(placement: Placement) -> range:
    """The word addresses that a map occupies, in the form that instructions use."""
    start = (placement.region << isa.OFFSET_BITS) + placement.offset // layout.WORD
    size = layout.map_bytes(placement.channels, placement.height, placement.width, placement.bits)
    return range(start, start + size // layout.WORD)
