"""Cuts an operation into strips and bands for one engine, and counts the cycles and the bytes that a piece takes."""

from functools import cached_property
from itertools import pairwise
from math import ceil, inf
from typing import NamedTuple

from yolith.compiler.latencies import PASS_OVERHEAD, PLANE_OVERHEAD, ROW_OVERHEAD, SCALE_SLOTS, SHORTEST_PASS
from yolith.compiler.loops import Loops
from yolith.compiler.operation import Operation
from yolith.compiler.parameters import Parameters
from yolith.hardware.isa import InputFormat
from yolith.hardware.layout import BEAT, WORD, ceil_div
from yolith.hardware.targets import Target

_COLUMNS_PER_WORD = {InputFormat.MAP: 1, InputFormat.FOCUS: 2, InputFormat.PIXELS: 4}


class TileCost(NamedTuple):
    """The bands of one tile, and the cycles that each unit of the engine spends on it if nothing holds the unit up."""

    band_rows: int
    band_pixels: int
    bands: int
    load: int
    compute: int
    drain: int
    first_load: int  # to load the first band
    last_compute: int  # to compute the last band
    last_drain: int  # to drain the last plane of the last band
    buffered_compute: float  # to compute as much of the tile as the row buffer holds
    overlapped: bool  # The row buffer has room to load the next band while this one is computed.
    source_bytes: tuple[int, ...]  # that memory charges for each operand of the input
    plane_bytes: int  # that memory charges for one plane of the output

    @property
    def cycles(self) -> int:
        return max(self.compute, self.load) if self.overlapped else self.compute + self.load


class BlockCost(NamedTuple):
    """What some rows of the output cost, in all their strips."""

    tiles: tuple[TileCost, ...]
    cycles: int
    drain_lag: float  # The cycles by which the array may run ahead of the drain.
    # The cycles that the array still needs once the block may write. Until then it can only fill the accumulator.
    after_write: float
    weight_bytes: int  # that are fetched, unless the weights are resident and already in the cache
    source_bytes: tuple[tuple[str, int], ...]  # that memory charges for each map, unless the map is on chip
    output_bytes: tuple[tuple[str, int], ...]
    residual_bytes: int


class Plan(Loops):
    def __init__(self, operation: Operation, target: Target, index: int, parameters: Parameters) -> None:
        super().__init__(operation, target, index)
        self._parameters = parameters
        self._tile_costs: dict[tuple[int, int], TileCost] = {}
        self._block_costs: dict[int, BlockCost] = {}
        self._band_costs: dict[int, int] = {}

    @cached_property
    def strips(self) -> list[range]:
        """The columns of each tile of a block. The list is empty if this engine cannot run the operation.

        One strip is best, if it fits. Narrower strips allow taller bands, which fetch large weights less often, and
        leave the row buffer room to load while it computes. But they read the columns at their borders twice.
        """
        height, width = self.operation.rows.outputs, self.operation.columns.outputs
        if not self.fits(1, 1):
            return []
        fewest = ceil_div(width, self.target.band_pixels // self.operation.rows.pool**2)
        while not self.fits(1, ceil_div(width, fewest)):
            fewest += 1
        if self.resident and self.tile_cost(height, ceil_div(width, fewest)).overlapped:
            return split(range(width), fewest)

        def cycles(count: int) -> float:
            cost = self.tile_cost(height, ceil_div(width, count))
            moved = sum(cost.source_bytes) + cost.plane_bytes * self.out_planes * (1 + bool(self.operation.residual))
            moved += (not self.resident) * cost.bands * self.weight_beats * BEAT
            memory_cycles = moved / (self._parameters.strip_memory_share * self.target.memory.bytes_per_cycle)
            return count * max(cost.cycles, memory_cycles) * (1 + self._parameters.tie * count / fewest)

        return split(range(width), min(range(fewest, min(4 * fewest + 2, width) + 1), key=cycles))

    @cached_property
    def fewest_rows(self) -> int:
        """The shortest block whose passes last long enough to hide the loading of their weights, if that fits."""
        pixels: float = self.pass_beats + PASS_OVERHEAD + self.scale_beats
        if not self.resident:
            rate = self._parameters.weight_memory_share * self.target.read_rate
            pixels = max(pixels, self.pass_beats * BEAT / rate)
        columns = len(self.strips[-1])
        rows = min(ceil(pixels / (len(self.strips[0]) * self.operation.rows.pool**2)), self.operation.rows.outputs)
        return next(each for each in range(rows, 0, -1) if self.fits(each, columns, self.side))

    @cached_property
    def most_rows(self) -> int:
        """The tallest block that is worth making.

        A band that starts in the middle of a line wastes part of the row buffer. The first band of a block never does,
        so where the row buffer limits the bands, blocks of one band each can be faster than one tall block.
        """
        height, columns = self.operation.rows.outputs, len(self.strips[-1])
        whole = self.tile_cost(height, columns)
        if self.resident or whole.overlapped:
            return height
        rows = max(each for each in range(1, height + 1) if self.fits(each, columns, self.side))
        pieces = split(range(height), ceil_div(height, rows))
        return rows if sum(self.tile_cost(len(each), columns).cycles for each in pieces) < whole.cycles else height

    def tile_cost(self, rows: int, columns: int) -> TileCost:
        if (rows, columns) not in self._tile_costs:
            self._tile_costs[rows, columns] = self._tile_cost(rows, columns)
        return self._tile_costs[rows, columns]

    def block_cost(self, rows: int) -> BlockCost:
        if rows not in self._block_costs:
            self._block_costs[rows] = self._block_cost(rows)
        return self._block_costs[rows]

    def _band_cycles(self, pixels: int) -> int:
        """A band waits for the slowest of the array, the loading of its weights, the drain, and streamed weights."""
        if pixels not in self._band_costs:
            loading = self.pass_beats + PASS_OVERHEAD
            first_pass, other_pass = max(pixels, loading + self.scale_beats), max(pixels, loading, SHORTEST_PASS)
            whole = max(first_pass + (self.passes - 1) * other_pass, self._drain_cycles(pixels))
            last = max(first_pass + (self.last_passes - 1) * other_pass, self._drain_cycles(pixels, last=True))
            streaming = 0 if self.resident else self.weight_beats * BEAT // self.target.read_rate
            self._band_costs[pixels] = max((self.out_planes - 1) * whole + last, streaming)
        return self._band_costs[pixels]

    def _drain_cycles(self, pixels: int, last: bool = False) -> int:
        """For one plane of a band, which may be its `last`. The pause after a plane overlaps its last pixel."""
        pixel_cycles = (WORD - last * self.skipped_bytes) // self.target.lanes
        return pixels * pixel_cycles + max(0, PLANE_OVERHEAD + 1 - pixel_cycles)

    def _tile_cost(self, rows: int, columns: int) -> TileCost:
        operation, parameters = self.operation, self._parameters
        row_pixels = columns * operation.rows.pool**2
        picture_rows = 2 if operation.input_format == InputFormat.FOCUS else 1  # in each row of the input
        steps = self.in_columns(columns) // 2 + 1 if self.paired else self.in_columns(columns)
        row_load = picture_rows * operation.in_planes * steps + ROW_OVERHEAD
        load = self.in_rows(rows) * row_load

        def compute(height: int) -> int:
            whole, rest = divmod(rows, height)
            last = self._band_cycles(rest * row_pixels) if rest else 0
            return whole * self._band_cycles(height * row_pixels) + last

        def holds(bands: int, height: int) -> bool:
            return self.fits(min(bands * height, rows), columns, height if height < rows else self.side)

        def price(height: int) -> float:
            """Of bands of this height: their cycles, and then a usual size or fewer fetches of the weights."""
            cycles = compute(height) + (0 if holds(2, height) else load)
            if self.resident:
                return cycles * (1 + parameters.tie * abs(height * row_pixels / parameters.band_pixels - 1))
            fetching = ceil_div(rows, height) * self.weight_beats * BEAT / self.target.read_rate
            return cycles + parameters.memory_price * fetching

        heights = range(1, min(rows, self.target.band_pixels // row_pixels) + 1)
        band_rows = min((height for height in heights if holds(1, height)), key=price)
        bands = ceil_div(rows, band_rows)
        last_pixels = (rows - (bands - 1) * band_rows) * row_pixels

        per_word, width = _COLUMNS_PER_WORD[operation.input_format], operation.columns.inputs
        real_rows = picture_rows * min(self.in_rows(rows), operation.rows.inputs)
        real_columns = min(self.in_columns(columns), width)
        input_words = self.in_rows(rows) / self.side * self.line_words(columns)  # in each bank of the row buffer
        return TileCost(
            band_rows=band_rows,
            band_pixels=band_rows * row_pixels,
            bands=bands,
            load=load,
            compute=compute(band_rows),
            drain=(self.out_planes - 1) * self._drain_cycles(rows * row_pixels)
            + self._drain_cycles(rows * row_pixels, last=True)
            + self.out_planes * (bands - 1),
            first_load=self.in_rows(band_rows) * row_load,
            last_compute=self._band_cycles(last_pixels),
            last_drain=self._drain_cycles(last_pixels, last=True),
            buffered_compute=compute(band_rows) * min(1.0, self.engine.ring_words / input_words),
            overlapped=holds(2, band_rows),
            source_bytes=tuple(
                real_rows * operand.planes * self._charged_bytes(real_columns, width, per_word << operand.upsample)
                for operand in operation.operands
            ),
            plane_bytes=rows * self._charged_bytes(columns, operation.columns.outputs),
        )

    def _block_cost(self, rows: int) -> BlockCost:
        operation, target = self.operation, self.target
        tiles = tuple(self.tile_cost(rows, len(columns)) for columns in self.strips)
        cycles, plane_bytes = sum(tile.cycles for tile in tiles), sum(tile.plane_bytes for tile in tiles)
        source_bytes = [
            (operand.maps[0], sum(tile.source_bytes[index] for tile in tiles))
            for index, operand in enumerate(operation.operands)
        ]
        output_bytes = [
            (name, planes * plane_bytes) for name, planes in zip(operation.names, operation.out_planes, strict=True)
        ]
        # Finished pixels wait for the drain in the accumulator, which holds two of the largest bands. A pass starts
        # only if there is room for its whole band.
        band = tiles[0].band_pixels
        waiting = min(2 * target.band_pixels, SCALE_SLOTS * band)
        unheld = 1 - (waiting - waiting % band) / (rows * operation.columns.outputs * self.out_planes)
        return BlockCost(
            tiles=tiles,
            cycles=cycles,
            drain_lag=(waiting - band) * WORD / target.lanes,
            after_write=cycles * unheld + self._drain_cycles(band) if unheld > 0 else -inf,
            weight_bytes=self.weight_beats * BEAT * (1 if self.resident else sum(tile.bands for tile in tiles)),
            source_bytes=tuple(source_bytes),
            output_bytes=tuple(output_bytes),
            residual_bytes=plane_bytes * self.out_planes if operation.residual else 0,
        )

    def _charged_bytes(self, columns: int, width: int, per_word: int = 1) -> int:
        """What memory charges, on average, for so many columns of a row of `width` columns.

        It charges for whole aligned units. The columns may start at any word, unless they and the row are whole units.
        """
        size, pitch = ceil_div(columns, per_word) * WORD, ceil_div(width, per_word) * WORD
        unit = self.target.memory.charge_bytes
        return size if size % unit == pitch % unit == 0 else size + unit - WORD


def split(whole: range, count: int) -> list[range]:
    """Cuts a range into `count` pieces whose lengths differ by one at most."""
    edges = [whole.start + len(whole) * i // count for i in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges) if stop > start]
