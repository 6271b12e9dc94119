"""Turns a tile into the fields of its instruction. `hardware.isa` says what each field means."""

import numpy as np
from numpy.typing import NDArray

from yolith.compiler.addresses import Addresses, Corner, address
from yolith.compiler.block import Tile
from yolith.compiler.constants import Constants
from yolith.compiler.operation import Operation
from yolith.errors import UnsupportedModel
from yolith.hardware import isa
from yolith.hardware.isa import InputFormat, Opcode
from yolith.hardware.layout import BEAT, PIXELS_PER_WORD, WORD, ceil_div
from yolith.ir.program import Region


def emit(tile: Tile, maps: Addresses, constants: Constants) -> dict[str, int]:
    plan = tile.plan
    fields = {
        "opcode": Opcode.MAX_POOL if plan.operation.weight is None else Opcode.CONV,
        "engine": plan.index,
        "wait0": tile.waits[0],
        "wait1": tile.waits[1],
        "write_wait": tile.write_wait,
        "wide": plan.operation.bits == 16,
        "tables": address(Region.CONSTANTS, constants.tables(plan)),
        "table_count": tile.tables.fetched,
        "table_slot": tile.tables.slot,
    }
    return move_maps(fields | _weights(tile, maps, constants) | _row_buffer(tile) | _loops(tile), tile, maps)


def move_maps(fields: dict[str, int], tile: Tile, maps: Addresses) -> dict[str, int]:
    """The same instruction, with its input, its output and its residual at these addresses."""
    return fields | _sources(tile, maps) | _targets(tile, maps)


def encode(fields: dict[str, int], tile: Tile) -> NDArray[np.uint32]:
    try:
        return isa.encode(fields)
    except OverflowError as error:
        raise UnsupportedModel(f"{tile.plan.operation.names[0]} is too large: {error}") from None


def _weights(tile: Tile, maps: Addresses, constants: Constants) -> dict[str, int]:
    plan = tile.plan
    fields = {
        "last_pass_beat": max(plan.pass_beats - 1, 0),
        "weights": address(Region.CONSTANTS, constants.weights(plan)),
        "last_weight_word": plan.weight_beats * BEAT // WORD - 1,
        "weight_loads": tile.weight_loads,
        "resident": plan.resident,
        "keep": plan.resident and not tile.last,
    }
    if source := plan.operation.weight_map:
        last_plane = (plan.used_taps - 1) * plan.engine.inputs // WORD
        fields |= {
            "last_pass_beat": plan.used_taps * plan.engine.outputs // 2 - 1,
            "last_weight_word": plan.scale_beats * BEAT // WORD - 1,
            "map_weights": 1,
            "weight_map": maps.corner(source.name, 0, 0).address + last_plane * source.pitch,
            "weight_pitch": source.pitch // WORD,
        }
    return fields


def _sources(tile: Tile, maps: Addresses) -> dict[str, int]:
    operation = tile.plan.operation
    rows, columns = operation.rows.real(tile.rows), operation.columns.real(tile.columns)
    focus = operation.input_format == InputFormat.FOCUS
    fields = {
        "input_format": InputFormat.FOCUS_PAIRED if tile.plan.paired else operation.input_format,
        "last_plane0": 1 if focus else operation.operands[0].planes - 1,
        "last_plane": 1 if focus else operation.in_planes - 1,
        "column_phase": (operation.columns.span(tile.columns) if tile.plan.paired else columns).start % PIXELS_PER_WORD,
        "row_phase": rows.start % 2,
    }
    for i, operand in enumerate(operation.operands):
        if operation.input_format == InputFormat.MAP:
            first, last = columns.start >> operand.upsample, columns[-1] >> operand.upsample
            corner = maps.corner(operand.maps[0], rows.start >> operand.upsample, first)
        else:
            place, per_word = maps.places[operand.maps[0]], PIXELS_PER_WORD >> focus
            first, last, pitch = (
                columns.start // per_word,
                columns[-1] // per_word,
                ceil_div(place.width, PIXELS_PER_WORD),
            )
            offset = rows.start * (pitch << focus) + first
            corner = Corner(address(place.region, place.offset) + offset, pitch, pitch << focus)
        fields |= {
            f"source{i}": corner.address,
            f"plane_pitch{i}": corner.plane_pitch,
            f"row_pitch{i}": corner.row_pitch,
            f"last_word{i}": last - first,
            f"upsample{i}": operand.upsample,
        }
    return fields


def _row_buffer(tile: Tile) -> dict[str, int]:
    """How the tile's input is padded, and how it lies in the row buffer."""
    plan, operation = tile.plan, tile.plan.operation
    rows, columns = operation.rows.real(tile.rows), operation.columns.real(tile.columns)
    top, span = operation.rows.span(tile.rows).start, operation.columns.span(tile.columns)
    left, first, last, right = (each >> plan.paired for each in (span.start, columns.start, columns[-1], span[-1]))
    in_rows, line_words = plan.in_rows(len(tile.rows)), plan.line_words(len(tile.columns))
    band_lines, band_phase = divmod(tile.cost.band_rows * operation.rows.pool * operation.rows.stride, plan.side)
    return {
        **_padding(operation),
        "pad_left": first - left,
        "pad_top": rows.start - top,
        "last_real_column": last - left,
        "last_real_row": rows[-1] - top,
        "last_in_column": right - left,
        "last_in_row": in_rows - 1,
        "window": plan.window,
        "group_words": plan.group_words(len(tile.columns)),
        "line_words": line_words,
        "ring_words": ceil_div(in_rows, plan.side) * line_words % (1 << isa.RING_POINTER_BITS),
        "last_first_row": plan.in_rows(tile.cost.band_rows) - 1,
        "band_words": band_lines * line_words,
        "band_phase": band_phase,
    }


def _padding(operation: Operation) -> dict[str, int]:
    first, *others = operation.pad_value if isinstance(operation.pad_value, tuple) else (operation.pad_value,)
    return {
        "pad_value": first % 65536 if operation.bits == 16 else first % 256 * 0x101,
        "source1": sum((each ^ first) % 256 << 8 * index for index, each in enumerate(others)),
    }


def _loops(tile: Tile) -> dict[str, int]:
    plan, operation, cost = tile.plan, tile.plan.operation, tile.cost
    band_rows, columns = cost.band_rows * operation.rows.pool, len(tile.columns) * operation.columns.pool
    tail_rows = len(tile.rows) * operation.rows.pool - (cost.bands - 1) * band_rows

    def edge(count: int, per_step: int) -> int:
        """A mask with a bit for each tap that is in use in the last step of a loop over `count` items."""
        return (2 << (count - 1) % per_step) - 1

    return {
        "last_band": cost.bands - 1,
        "last_out_plane": plan.out_planes - 1,
        "skipped_pairs": plan.skipped_bytes // 2,
        "last_group": plan.groups - 1,
        "last_kernel_row": plan.kernel_steps[0] - 1,
        "last_kernel_column": plan.kernel_steps[1] - 1,
        "last_slice": plan.slices - 1,
        "last_band_row": band_rows - 1,
        "last_tail_row": tail_rows - 1,
        "last_column": columns - 1,
        "last_band_pixel": band_rows * columns - 1,
        "last_tail_pixel": tail_rows * columns - 1,
        "stride2": operation.rows.stride == 2,
        "diagonal": operation.diagonal,
        "edge_rows": edge(operation.rows.kernel, 3) if plan.window else 0b111,
        "edge_columns": edge(operation.columns.kernel, 3) if plan.window else 0b111,
        "edge_taps": 0xFF if plan.window else edge(operation.in_planes, plan.planes_per_group),
    }


def _targets(tile: Tile, maps: Addresses) -> dict[str, int]:
    """The instruction set calls the maps that the drain writes targets. A residual takes the second one's fields."""
    operation = tile.plan.operation
    fields = {
        "last_target0_plane": operation.out_planes[0] - 1,
        "fused_pool": operation.rows.pool == 2,
        "add_residual": operation.residual is not None,
        "residual_multiplier": operation.residual_multiplier,
    }
    for i, name in enumerate((*operation.names, operation.residual) if operation.residual else operation.names):
        corner = maps.corner(name, tile.rows.start, tile.columns.start)
        fields |= dict(zip((f"target{i}", f"out_plane_pitch{i}", f"out_row_pitch{i}"), corner, strict=True))
    return fields
