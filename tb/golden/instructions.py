"""A model of what an instruction asks of each unit of an engine: which addresses, in which order.

It does no arithmetic.

Words are Python integers. Nothing here needs PyTorch, so a simulator can import it.
"""

from collections.abc import Callable, Iterator
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

from yolith.hardware import isa
from yolith.hardware.isa import InputFormat, Opcode
from yolith.hardware.targets import Engine

TABLE_WORDS = 128
FOLD = 8  # the planes that a nine-tap engine reads at once when its taps are not a 3x3 window


class Instruction(SimpleNamespace):
    """Fields that are left out are zero."""

    def __init__(self, **fields: int) -> None:
        super().__init__(**dict.fromkeys(isa.BITS, 0) | fields)

    def __int__(self) -> int:
        return int.from_bytes(isa.encode(vars(self)).tobytes(), "little")

    def part_starts(self, plane: int, part_bytes: int) -> range:
        """The first byte of each part of an output plane that is not skipped."""
        return range(0, 16 - 2 * self.skipped_pairs * (plane == self.last_out_plane), part_bytes)

    def band_rows(self, band: int) -> int:
        return 1 + int(self.last_tail_row if band == self.last_band else self.last_band_row)


class Segment(NamedTuple):
    address: int
    last_word: int
    retires: int = 0

    @property
    def words(self) -> range:
        return range(self.address, self.address + self.last_word + 1)


def _segment(address: int, last_word: int) -> Segment:
    return Segment(address % (1 << isa.ADDRESS_BITS), last_word)


def bursts(segment: Segment, longest: int) -> list[Segment]:
    words = segment.words
    starts = [address for address in words if address == words.start or address % longest == 0]
    spans = zip(starts, [*starts[1:], words.stop], strict=True)
    return [Segment(start, stop - start - 1, segment.retires & (stop == words.stop)) for start, stop in spans]


def _source(instr: Instruction, name: str, plane: int) -> int:
    return int(getattr(instr, f"{name}{int(plane > instr.last_plane0)}"))


def _input_segment(instr: Instruction, row: int, plane: int) -> Segment:
    """`row` counts in the padded input."""
    row -= instr.pad_top
    row = (row + instr.row_phase) // 2 if _source(instr, "upsample", plane) else row
    within = plane - (instr.last_plane0 + 1) * (plane > instr.last_plane0)
    offset = within * _source(instr, "plane_pitch", plane) + row * _source(instr, "row_pitch", plane)
    return _segment(_source(instr, "source", plane) + offset, _source(instr, "last_word", plane))


def input_segments(instr: Instruction) -> list[Segment]:
    rows = range(instr.pad_top, instr.last_real_row + 1)
    return [_input_segment(instr, row, plane) for row in rows for plane in range(instr.last_plane + 1)]


def _rows_written(instr: Instruction, locate: Callable[[int], tuple[int, int]]) -> list[Segment]:
    """`locate` gives the destination of an output plane, 0 or 1, and the plane's number within that destination."""
    segments = []
    for band, plane in product(range(instr.last_band + 1), range(instr.last_out_plane + 1)):
        index, within = locate(plane)
        first, plane_pitch, row_pitch = (
            getattr(instr, f"{name}{index}") for name in ("target", "out_plane_pitch", "out_row_pitch")
        )
        top = band * (instr.last_band_row + 1) >> instr.fused_pool
        for row in range(top, top + (instr.band_rows(band) >> instr.fused_pool)):
            segments.append(
                _segment(first + within * plane_pitch + row * row_pitch, instr.last_column >> instr.fused_pool)
            )
    return segments


def output_segments(instr: Instruction) -> list[Segment]:
    count = instr.last_target0_plane + 1
    *others, last = _rows_written(instr, lambda plane: (0, plane) if plane < count else (1, plane - count))
    return [*others, last._replace(retires=1)]


def side_segments(instr: Instruction) -> list[Segment]:
    tables = [Segment(instr.tables, TABLE_WORDS * instr.table_count - 1)] if instr.table_count else []
    return tables + (_rows_written(instr, lambda plane: (1, plane)) if instr.add_residual else [])


def weight_segments(instr: Instruction, engine: Engine, split: bool = False) -> list[Segment]:
    """`split` is for an array that takes all high weights before any low one."""
    if not instr.map_weights:
        return [Segment(instr.weights, instr.last_weight_word)] * int(instr.weight_loads)
    segments, taps = [], 2 * (instr.last_pass_beat + 1) // engine.outputs
    slices, fold = instr.last_slice % (16 // engine.inputs) + 1, min(FOLD, engine.taps)
    steps = 1 if instr.window or fold == 1 else slices  # the slices of a group that lie in planes of their own
    pass_planes = max(1, fold * engine.inputs // 16)
    order = [*range(taps)[::-1], *range(engine.taps * split)[::-1]]
    for plane in range(instr.last_out_plane + 1):
        passes_of_a_plane = instr.part_starts(plane, engine.outputs), range(instr.last_group + 1), range(slices)
        segments.append(Segment(instr.weights + 16 + plane * (instr.last_weight_word + 1), instr.last_weight_word))
        for first, group, word_slice, tap in product(*passes_of_a_plane, order):
            within = word_slice % steps * pass_planes + tap * engine.inputs // 16
            idle = tap >= taps or (group == instr.last_group and not instr.edge_taps >> within & 1)
            planes = group * steps * pass_planes + within - (taps - 1) * engine.inputs // 16
            address = instr.weight_map + 16 * (planes * instr.weight_pitch + plane) + first
            segments.append(Segment(instr.weights if idle else address, engine.outputs - 1))
    return segments * int(instr.weight_loads)


def local_word(address: int, local_words: int) -> int:
    """Where an address with the bit `isa.LOCAL` lies in the local RAM."""
    buffer_code, offset = divmod(address - isa.LOCAL, 1 << isa.LOCAL_OFFSET_BITS)
    units, unit = ~buffer_code & buffer_code + 1, isa.local_unit(local_words)
    return (buffer_code + 1 - units) // 2 * unit + offset % (units * unit)


def _repeat(value: int, bits: int) -> int:
    return sum(value << shift for shift in range(0, 128, bits))


def row_buffer_word(instr: Instruction, memory: Callable[[int], int], plane: int, row: int, column: int) -> int:
    """The word that the row buffer should hold for one pixel of the padded input."""
    paired = instr.input_format == InputFormat.FOCUS_PAIRED
    step, within = divmod(column + instr.column_phase % 2, 2) if paired else (column, 0)
    if not (instr.pad_top <= row <= instr.last_real_row and instr.pad_left <= step <= instr.last_real_column):
        colour = [0, *(instr.source1 % 2**24 * (instr.input_format != InputFormat.MAP)).to_bytes(3, "little")]
        tint = b"".join(
            (value - value // 128 * 256).to_bytes(1 + instr.wide, "little", signed=True) for value in colour
        )
        return _repeat(instr.pad_value, 16) ^ _repeat(int.from_bytes(tint, "little"), 8 * len(tint))

    def fetch(plane: int, per_word: int) -> tuple[int, int]:
        real = step - instr.pad_left
        index, position = (real, within) if paired else divmod(instr.column_phase % per_word + real, per_word)
        return memory(_input_segment(instr, row, plane).address + index), position

    def pixels(plane: int, size: int) -> list[int]:
        word, position = fetch(plane, 16 // size)
        return [value - 128 for value in word.to_bytes(16, "little")[size * position : size * (position + 1)]]

    if instr.input_format == InputFormat.MAP:
        return fetch(plane, 1 + _source(instr, "upsample", plane))[0]
    values = pixels(0, 4) if instr.input_format == InputFormat.PIXELS else pixels(0, 8) + pixels(1, 8)
    data = b"".join(value.to_bytes(1 + instr.wide, "little", signed=True) for value in values)
    return _repeat(int.from_bytes(data, "little"), 8 * len(data))


class Pass(NamedTuple):
    fields: dict[str, int]  # the fields of `pass_t` that do not depend on the row buffer's write position
    # Each tap's plane, row and column for the first pixel; None if it is unused.
    taps: list[tuple[int, int, int] | None]


def passes(instr: Instruction, engine: Engine) -> Iterator[Pass]:
    pool, outputs = instr.opcode == Opcode.MAX_POOL, engine.outputs >> instr.wide
    inner = instr.last_group, instr.last_kernel_row, instr.last_kernel_column, instr.last_slice
    for index in product(*(range(last + 1) for last in (instr.last_band, instr.last_out_plane, 7, *inner))):
        band, plane, part, group, down, across, word_slice = index
        last_part = 0 if pool else len(instr.part_starts(plane, engine.outputs)) - 1
        if part > last_part:
            continue
        lasts = instr.last_band, instr.last_out_plane, last_part, *inner
        starts = [not any(index[level:]) for level in range(4)]
        ends = [index[level:] == lasts[level:] for level in range(4)]
        top, source = band * (instr.last_band_row + 1) << instr.stride2, plane if instr.diagonal else group
        if instr.window:
            rows = instr.edge_rows if down == instr.last_kernel_row else 7
            columns = instr.edge_columns if across == instr.last_kernel_column else 7
            cells = [(i, j, rows >> i & columns >> j & 1) for i, j in product(range(3), repeat=2)]
            taps = [(source, top + 3 * down + i, 3 * across + j) if used else None for i, j, used in cells]
        else:
            planes = [source * min(FOLD, engine.taps) + tap for tap in range(engine.taps)]
            count = 1 if instr.input_format == InputFormat.FOCUS else instr.last_plane + 1
            taps = [(each, top + down, across) if each < count and i < FOLD else None for i, each in enumerate(planes)]
        fields = {
            "pool": pool,
            "first": starts[3],
            "last": ends[3],
            "completes": ends[2],
            "part": part,
            "last_column": instr.last_column,
            "last_row": instr.band_rows(band) - 1,
            "last_pixel": instr.band_rows(band) * (instr.last_column + 1) - 1,
            "window": instr.window,
            "stride2": instr.stride2,
            "slice": word_slice + (part * outputs // engine.inputs if instr.diagonal > instr.map_weights else 0),
            "spreads": instr.diagonal > instr.map_weights,
            "last_beat": instr.last_pass_beat,
            "gathers": instr.map_weights,
            "starts_plane": starts[2],
            "starts_band": starts[1],
            "starts_instr": starts[0],
            "ends_band": ends[1],
            "ends_instr": ends[0],
            "hold_weights": instr.resident and (instr.keep or band < instr.last_band),
        }
        yield Pass({name: int(value) for name, value in fields.items()}, taps)
