"""How maps lie in the local RAM: row by row, in a circular buffer whose size is a power of two."""

from dataclasses import dataclass

from yolith.hardware import isa
from yolith.hardware.layout import BEAT, WORD
from yolith.hardware.targets import Target


@dataclass(frozen=True, eq=False)
class MapGroup:
    """Maps that share a circular buffer, because a layer reads them as one concatenation. Most groups have one map.

    A row of the group has that row of every plane of the first map, then of every plane of the next, and so on.
    """

    planes: dict[str, int]  # of each map
    height: int
    width: int

    @property
    def row_words(self) -> int:
        return self.width * sum(self.planes.values())


@dataclass(frozen=True)
class CircularBuffer:
    """If it is smaller than its maps, new rows overwrite the oldest, and the buffer is said to wrap."""

    group: MapGroup
    start: int  # in words, like the size
    size: int

    def offset(self, name: str) -> int:
        """The word at which this map starts within a row."""
        names = list(self.group.planes)
        return self.group.width * sum(self.group.planes[each] for each in names[: names.index(name)])


def local_words(target: Target) -> int:
    """The size of the local RAM."""
    return target.local_beats * BEAT // WORD


def buffer_size(words: int, target: Target) -> int:
    """The size of the smallest circular buffer that holds so many words."""
    return max(1 << (words - 1).bit_length(), isa.local_unit(local_words(target)))
