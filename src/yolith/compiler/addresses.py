"""Gives the address of any pixel of any map, in the form that an instruction holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from yolith.compiler.circular_buffer import CircularBuffer, local_words
from yolith.hardware import isa
from yolith.hardware.layout import WORD
from yolith.hardware.targets import Target
from yolith.ir.program import Placement


class Corner(NamedTuple):
    """The top left word of a rectangle in a map's first plane, and the words from there to the next plane and row."""

    address: int
    plane_pitch: int
    row_pitch: int


def address(region: int, offset: int) -> int:
    """The address of the word at so many bytes from the start of a region of memory."""
    return (region << isa.OFFSET_BITS) + offset // WORD


@dataclass(frozen=True)
class Addresses:
    target: Target
    places: Mapping[str, Placement]
    pitches: Mapping[str, int]  # of the maps whose planes do not follow each other directly
    buffers: Mapping[str, CircularBuffer]  # A map that has a buffer is addressed there, and not at its place.

    def corner(self, name: str, row: int, column: int) -> Corner:
        if buffer := self.buffers.get(name):
            offset = buffer.offset(name) + row * buffer.group.row_words + column
            start = isa.local_address(buffer.start, buffer.size, offset, local_words(self.target))
            return Corner(start, buffer.group.width, buffer.group.row_words)
        place = self.places[name]
        start = address(place.region, place.offset)
        return Corner(
            start + row * place.width + column, self.pitches.get(name, place.height * place.width), place.width
        )
