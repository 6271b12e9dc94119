"""The instruction set. An instruction makes one engine compute a rectangle of one layer's output, in all channels.

Addresses and pitches count 16-byte words. An address with its top bit clear is in external memory, and is two bits of
`Region` followed by an offset. An address with that bit set is in the local RAM: see `local_address`. A field whose
name starts with `last_` holds a count minus one. No field's width depends on the target.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WORDS = 24  # the 32-bit words in an instruction
OFFSET_BITS = 25
ADDRESS_BITS = OFFSET_BITS + 3
LOCAL = 1 << ADDRESS_BITS - 1
LOCAL_OFFSET_BITS = 18
LOCAL_UNITS = 1 << ADDRESS_BITS - LOCAL_OFFSET_BITS - 2  # the local RAM is divided into at most so many units
BURST_WORDS = 32
TABLE_SLOTS = 4
RING_POINTER_BITS = 16  # the width of an address in the row buffer


class Opcode(IntEnum):
    CONV = 1
    MAX_POOL = 2
    END = 3


class InputFormat(IntEnum):
    MAP = 0  # a word is 16 channels of one pixel
    PIXELS = 1  # a word is four RGBX pixels, each of which becomes a word of the row buffer
    FOCUS = 2  # as PIXELS, but each 2x2 block becomes a word of the row buffer; the "planes" are its two rows
    FOCUS_PAIRED = 3  # as FOCUS, but two columns are written at once, and the fields count pairs; it needs `window`


class Field(NamedTuple):
    name: str
    bits: int
    meaning: str


_FIRST = (
    Field("opcode", 4, "1 convolve, 2 max-pool, 3 end the frame"),
    Field("engine", 1, "the engine that runs it"),
    Field("wait0", 12, "instructions that engine 0 must have retired before this one reads a map"),
    Field("wait1", 12, "the same for engine 1"),
    Field("write_wait", 12, "instructions that the other engine must have retired before this one writes"),
    Field("wide", 1, "activations have 16 bits, 8 to a word; the same throughout a frame"),
    # What is read
    Field("input_format", 2, "0 map, 1 pixels, 2 pixels through Focus, 3 the same in pairs of columns"),
    Field("source0", ADDRESS_BITS, "first word of the first source"),
    Field("source1", ADDRESS_BITS, "first word of the second source, whose planes follow the first's; see `pad_value`"),
    Field("plane_pitch0", 22, "words from a plane of source 0 to the next"),
    Field("plane_pitch1", 22, "the same for source 1"),
    Field("row_pitch0", 12, "words from a row of source 0 to the next"),
    Field("row_pitch1", 12, "the same for source 1"),
    Field("last_word0", 12, "words read from each row of source 0"),
    Field("last_word1", 12, "the same for source 1"),
    Field("upsample0", 1, "repeat each pixel and row of source 0"),
    Field("upsample1", 1, "the same for source 1"),
    Field("last_plane0", 8, "planes of source 0"),
    Field("last_plane", 8, "planes of both sources"),
    Field("column_phase", 2, "position of the first real column within its word"),
    Field("row_phase", 1, "the first real row is the second copy of an upsampled one"),
    # How it lies in the row buffer
    Field(
        "pad_value",
        16,
        "the two bytes that padding repeats; a picture's channel n > 0 has them XOR byte n - 1 of `source1`",
    ),
    Field("pad_left", 4, "columns of padding before the real ones"),
    Field("pad_top", 4, "rows of padding before the real ones"),
    Field("last_real_column", 12, "the last column that is not padding, counted in the padded input"),
    Field("last_real_row", 12, "the last row that is not padding, counted in the padded input"),
    Field("last_in_column", 12, "columns of the padded input"),
    Field("last_in_row", 12, "rows of the padded input"),
    Field("window", 1, "the taps are a 3x3 window of one plane, not one pixel of eight planes"),
    Field("group_words", RING_POINTER_BITS, "row buffer words from one input group to the next"),
    Field("line_words", RING_POINTER_BITS, "row buffer words in a line, which is three rows if `window`, else one"),
    Field("ring_words", RING_POINTER_BITS, "row buffer words in all lines, modulo 2^16"),
    Field("last_first_row", 12, "input rows that the first band needs"),
    Field("band_words", RING_POINTER_BITS, "row buffer words in the whole lines that a band advances by"),
    Field("band_phase", 2, "rows that a band advances by beyond those lines"),
    # Weights
    Field("weights", ADDRESS_BITS, "first word of the weight stream"),
    Field("last_weight_word", 22, "words of the weight stream; with `map_weights`, of one plane's scales"),
    Field("map_weights", 1, "the weights are a map with a pixel for each output; the stream is zeros and scales"),
    Field("weight_map", ADDRESS_BITS - 1, "that map's first word in the plane under the first pass's last tap"),
    Field("weight_pitch", 9, "words from a plane of that map to the next, divided by 16"),
    Field(
        "weight_loads", 12, "times the stream is fetched: once a band, once, or never if the last instruction kept it"
    ),
    Field("last_pass_beat", 7, "beats of a pass's weights, the rest being zero; from a map, one a tap and output pair"),
    Field("resident", 1, "the stream fits the cache, and each band reads it from there"),
    Field("keep", 1, "leave the stream in the cache for this engine's next instruction"),
    # Loops, outermost first
    Field("last_band", 12, "bands"),
    Field("last_out_plane", 8, "output planes"),
    Field("last_group", 8, "input groups"),
    Field("last_kernel_row", 4, "steps down the kernel, of three rows each if `window`"),
    Field("last_kernel_column", 4, "steps across the kernel"),
    Field("last_slice", 3, "slices of a word, where the array takes fewer than 16 channels"),
    Field("last_band_row", 9, "output rows of a band"),
    Field("last_tail_row", 9, "output rows of the last band"),
    Field("last_column", 9, "output columns"),
    Field("last_band_pixel", 9, "output pixels of a band"),
    Field("last_tail_pixel", 9, "output pixels of the last band"),
    Field("stride2", 1, "step by two pixels"),
    Field("diagonal", 1, "output plane n reads input plane n alone: depthwise and pooling"),
    Field("edge_rows", 3, "window rows in use in the last step down"),
    Field("edge_columns", 3, "window columns in use in the last step across"),
    Field("edge_taps", 8, "taps in use in the last input group"),
    # What is written
    Field("tables", ADDRESS_BITS, "first word of the activation tables"),
    Field("table_count", 2, "tables to load: one for each target, or none if the engine has them"),
    Field("table_slot", 2, "which of the engine's four tables is target 0's; target 1's is the next"),
    Field("target0", ADDRESS_BITS, "first word of the output"),
    Field("target1", ADDRESS_BITS, "first word of a second output, whose planes follow, or of the residual"),
    Field("out_plane_pitch0", 22, "words from a plane of target 0 to the next"),
    Field("out_plane_pitch1", 22, "the same for target 1"),
    Field("out_row_pitch0", 12, "words from a row of target 0 to the next"),
    Field("out_row_pitch1", 12, "the same for target 1"),
    Field("last_target0_plane", 8, "planes of target 0"),
    Field("fused_pool", 1, "write the maximum of each 2x2 block; the rows and columns above count unpooled pixels"),
    Field("add_residual", 1, "target 1 is not written but read, and added before rounding"),
    Field("residual_multiplier", 24, "the residual's scale divided by the output's, times 2^16"),
)
# These take bits that were reserved. Zero means what an instruction meant without the field, so older programs run.
_ADDED = (Field("skipped_pairs", 3, "pairs of bytes at the end of the last output plane that need not be computed"),)


def _filled(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    return *fields, Field("reserved", 32 * WORDS - sum(field.bits for field in fields), "must be zero")


FIELDS = _filled(_FIRST + _ADDED)
"""The fields, from the least significant bit of word 0 upwards."""

BASE_LAYOUT = [(field.name, field.bits) for field in _filled(_FIRST)]
"""The layout that every program of this revision keeps to. It goes into a core's fingerprint."""

BITS = {field.name: field.bits for field in FIELDS}


def local_unit(local_words: int) -> int:
    """The words in the smallest circular buffer of such a local RAM. No burst crosses a buffer's end."""
    return max(BURST_WORDS, local_words // LOCAL_UNITS)


def local_address(start: int, size: int, offset: int, local_words: int) -> int:
    """The address of a word in a circular buffer of the local RAM.

    The buffer's size is a power of two, and its start is a multiple of its size. The low bits of the address are the
    offset, which wraps at the buffer's end. The nine bits above them name the buffer: they hold twice its start, plus
    its size, minus one, all in units. Their trailing ones therefore give the size.
    """
    unit = local_unit(local_words)
    return LOCAL | (2 * start + size - unit) // unit << LOCAL_OFFSET_BITS | offset % size


def encode(values: Mapping[str, int]) -> NDArray[np.uint32]:
    """Fields that are left out are zero. Raises OverflowError, naming the field, for a value that does not fit."""
    if unknown := values.keys() - BITS.keys():
        raise KeyError(", ".join(sorted(unknown)))
    packed = 0
    for field in reversed(FIELDS):
        value = int(values.get(field.name, 0))
        if not 0 <= value < 1 << field.bits:
            raise OverflowError(f"{field.name} ({field.meaning}) is {value}, which does not fit {field.bits} bits")
        packed = packed << field.bits | value
    return np.frombuffer(packed.to_bytes(4 * WORDS, "little"), "<u4").copy()


def decode(words: Sequence[int] | NDArray[np.uint32]) -> dict[str, int]:
    packed = int.from_bytes(np.asarray(words, "<u4").tobytes(), "little")
    values = {}
    for field in FIELDS:
        packed, values[field.name] = divmod(packed, 1 << field.bits)
    return values
