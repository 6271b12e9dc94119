"""The layout of a .ylb file, from which c/src/format.h is written.

A file is a `Preamble`, a `Header`, and then the parts that it points to. Every field is a little-endian word of 32
bits: unsigned, or an IEEE float. A place is an offset from the start of the file; text is UTF-8, and ends with a zero
byte, as the file itself does. A reader refuses a later `VERSION`, so raise that with any change here.

Version 1 has no `Fit.CORNER`, and its header ends at `label_count`.
"""

import struct
from enum import IntEnum, IntFlag
from typing import NamedTuple

MAGIC = int.from_bytes(b"\x89YLB", "little")
VERSION = 2
MAX_OUTPUTS = 256


class Fit(IntEnum):
    """How a picture of another shape becomes the input."""

    LETTERBOX = 0
    STRETCH = 1
    CROP = 2
    CORNER = 3


class Kind(IntEnum):
    """Of head."""

    RAW = 0
    ANCHOR = 1
    DARKNET = 2
    ANCHOR_FREE = 3
    CLASSIFIER = 4
    ONE_BOX = 5


class Flag(IntFlag):
    SOFTMAX = 1  # over the classes; else each has its own sigmoid
    NO_SUPPRESSION = 2
    EVERY_CLASS = 4  # a cell gives a box for each class that passes, and not only for its best
    UNDECODED = 8  # the outputs hold more than the runtime decodes


class Preamble(NamedTuple):
    """The same in every version."""

    magic: int
    version: int
    size: int
    checksum: int  # zlib's CRC-32 of all that follows


class Header(NamedTuple):
    """Follows the preamble. The name of a part stands for its place."""

    fingerprint: int
    clock_mhz: int
    target_name: int
    target_file: int  # its text, from which the simulator is built
    estimated_cycles: int
    bits: int  # of every map but the picture
    constants: int
    constants_bytes: int  # this and the next three are the regions' sizes, in their order
    scratch_bytes: int
    input_bytes: int
    output_bytes: int
    instructions: int
    instruction_count: int
    instruction_words: int
    reorgs: int
    reorg_count: int
    picture_offset: int  # in the input region
    channels: int
    height: int
    width: int
    fit: int
    border: int
    outputs: int
    output_count: int
    kind: int
    flags: int
    bins: int  # of each side's distance in an anchor-free head; one bin is the distance itself
    levels: int
    level_count: int
    labels: int  # the place of each class's name
    label_count: int
    antialias: int  # 1 if a picture is shrunk by averaging; in version 1, every stretched picture is
    covered_height: int  # the size that a picture is scaled to cover before a crop; in version 1, the input's own
    covered_width: int


class Reorg(NamedTuple):
    before: int  # the instruction
    stride: int
    channels: int  # of the source
    height: int
    width: int
    source_region: int
    source_offset: int
    target_region: int
    target_offset: int


class Output(NamedTuple):
    name: int
    offset: int  # in the output region
    channels: int
    height: int
    width: int
    scaling: int  # two floats for each channel: its scale and its zero point


class Level(NamedTuple):
    boxes: int  # the index of an output
    scores: int  # the same one, unless the head is anchor-free
    stride: float
    centre_span: float  # of a Darknet head
    anchors: int  # two floats for each: its width and its height
    anchor_count: int


type Record = Preamble | Header | Reorg | Output | Level
RECORDS: tuple[type[Record], ...] = (Preamble, Header, Reorg, Output, Level)


def shape(kind: type[Record]) -> struct.Struct:
    return struct.Struct("<" + "".join("f" if each is float else "I" for each in kind.__annotations__.values()))


def pack(*records: Record) -> bytes:
    return b"".join(shape(type(record)).pack(*record) for record in records)
