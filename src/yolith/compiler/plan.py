"""How one engine runs one operation: its loops, its use of the ring and the cache, and what a tile of it costs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from yolith.compiler.operation import Operation
from yolith.hardware.isa import InputFormat
from yolith.hardware.layout import BEAT, WORD, ceil_div
from yolith.hardware.targets import Engine, Target

BURST_BEATS = 16  # the cache asks for nothing while it has less room than this
PASS_OVERHEAD = 12  # cycles from one swap of weights to the next, beyond those that move them
ROW_OVERHEAD = 4  # cycles that the ring's writer rests after a row
SHORT_BAND = 128  # pixels that hide the loading of weights with a margin; shorter bands start sooner


@dataclass(frozen=True)
class Cost:
    """Of one tile, in cycles of the unit that does the work if nothing holds it up."""

    band_rows: int
    bands: int
    compute: int
    load: int
    drain: int
    first_load: int  # of the first band
    last_compute: int  # of the last band
    last_drain: int  # of its last plane
    map_bytes: int  # that memory charges for, without weights and tables
    overlapped: bool  # the ring holds the next band while this one computes


class Plan:
    def __init__(self, operation: Operation, target: Target, index: int) -> None:
        self.operation, self.target, self.index = operation, target, index
        self.engine: Engine = target.engines[index]
        rows, columns = operation.rows.kernel, operation.columns.kernel
        planes = 1 if operation.diagonal else operation.in_planes
        as_window = planes * ceil_div(rows, 3) * ceil_div(columns, 3)
        as_planes = ceil_div(planes, self.engine.taps) * rows * columns
        self.window = self.engine.taps == 9 and (operation.diagonal or as_window < as_planes)
        self.side = 3 if self.window else 1  # of the square of pixels that the taps cover
        self.planes_per_group = self.engine.taps // self.side**2
        self.ring_groups = ceil_div(operation.in_planes, self.planes_per_group)
        self.groups = 1 if operation.diagonal else self.ring_groups
        self.kernel_steps = ceil_div(rows, self.side), ceil_div(columns, self.side)
        pool = operation.weight is None
        self.parts = 1 if pool else WORD // self.engine.outputs
        self.slices = 1 if pool else ceil_div(operation.used_channels, self.engine.inputs)
        self.passes = self.parts * self.groups * self.kernel_steps[0] * self.kernel_steps[1] * self.slices  # a plane
        self.pass_beats = 0 if pool else ceil_div(self.engine.multipliers, BEAT)
        self.scale_beats = WORD // min(target.lanes, 4)
        self.out_planes = sum(operation.out_planes)
        self.weight_beats = self.out_planes * (self.scale_beats + self.passes * self.pass_beats)
        self.resident = self.weight_beats <= self.engine.cache_beats - BURST_BEATS
        self._costs: dict[tuple[int, int], Cost] = {}

    def in_columns(self, columns: int) -> int:
        return len(self.operation.columns.span(range(columns)))

    def in_rows(self, rows: int) -> int:
        """A row that the stride skips at the end is padded, so that the ring is never released beyond its contents."""
        axis = self.operation.rows
        return (rows - 1) * axis.stride + max(axis.kernel, axis.stride)

    def group_words(self, columns: int) -> int:
        return ceil_div(self.in_columns(columns), self.side)

    def line_words(self, columns: int) -> int:
        return self.ring_groups * self.group_words(columns)

    def fits(self, rows: int, columns: int) -> bool:
        """Whether the ring holds the input of so many output rows, wherever in a line they start."""
        lines = ceil_div(self.in_rows(rows) + self.side - 1, self.side)
        return lines * self.line_words(columns) <= self.engine.ring_words

    @cached_property
    def strips(self) -> list[range]:
        """The columns of each tile: all of them, unless narrower tiles fit or run better. Empty if nothing fits."""
        height, width = self.operation.rows.outputs, self.operation.columns.outputs
        if not self.fits(1, 1):
            return []
        fewest = ceil_div(width, self.target.band_pixels)
        while not self.fits(1, ceil_div(width, fewest)):
            fewest += 1

        def cycles(count: int) -> float:
            cost = self.cost(height, ceil_div(width, count))
            moved = cost.map_bytes + (0 if self.resident else cost.bands * self.weight_beats * BEAT)
            work = max(cost.compute, cost.load) if cost.overlapped else cost.compute + cost.load
            # Memory has another engine to serve, and each strip costs instructions.
            return count * max(work, 1.5 * moved / self.target.memory.bytes_per_cycle) * (1 + 0.03 * count / fewest)

        return split(range(width), min(range(fewest, min(4 * fewest, width) + 1), key=cycles))

    def cost(self, rows: int, columns: int) -> Cost:
        if (rows, columns) not in self._costs:
            self._costs[rows, columns] = self._cost(rows, columns)
        return self._costs[rows, columns]

    def _band_cycles(self, pixels: int) -> int:
        shortest = self.pass_beats + PASS_OVERHEAD
        passes = (self.passes - 1) * max(pixels, shortest) + max(pixels, shortest + self.scale_beats)
        return self.out_planes * max(passes, self._plane_drain(pixels))

    def _plane_drain(self, pixels: int) -> int:
        return pixels * WORD // self.target.lanes + 1

    def _cost(self, rows: int, columns: int) -> Cost:
        operation = self.operation

        def compute(band_rows: int) -> int:
            whole, tail = divmod(rows, band_rows)
            return whole * self._band_cycles(band_rows * columns) + (self._band_cycles(tail * columns) if tail else 0)

        def preference(band_rows: int) -> tuple[float, ...]:
            if self.resident:
                return compute(band_rows) * (1 + 0.01 * abs(band_rows * columns / SHORT_BAND - 1)), band_rows
            return ceil_div(rows, band_rows), compute(band_rows), band_rows

        heights = range(1, min(rows, self.target.band_pixels // columns) + 1)
        overlapping = [height for height in heights if self.fits(min(2 * height, rows), columns)]
        band_rows = min(overlapping or [height for height in heights if self.fits(height, columns)], key=preference)
        bands = ceil_div(rows, band_rows)
        tail = (rows - (bands - 1) * band_rows) * columns

        halves = 2 if operation.input_format == InputFormat.FOCUS else 1
        row_load = halves * operation.in_planes * self.in_columns(columns) + ROW_OVERHEAD
        per_word = {InputFormat.MAP: 1, InputFormat.FOCUS: 2, InputFormat.PIXELS: 4}[operation.input_format]
        real_columns = min(self.in_columns(columns), operation.columns.inputs)
        row_bytes = halves * sum(
            segment.planes * self._charge(ceil_div(real_columns, per_word << segment.upsample))
            for segment in operation.segments
        )
        written = rows * self.out_planes * self._charge(columns) * (2 if operation.residual else 1)
        return Cost(
            band_rows=band_rows,
            bands=bands,
            compute=compute(band_rows),
            load=self.in_rows(rows) * row_load,
            drain=self.out_planes * (self._plane_drain(rows * columns) + bands),
            first_load=self.in_rows(band_rows) * row_load,
            last_compute=self._band_cycles(tail),
            last_drain=self._plane_drain(tail),
            map_bytes=min(self.in_rows(rows), operation.rows.inputs) * row_bytes + written,
            overlapped=bool(overlapping),
        )

    def _charge(self, words: int) -> int:
        """On average, for a row that starts at any word unless its length keeps it aligned."""
        size, unit = words * WORD, self.target.memory.charge_bytes
        return size if size % unit == 0 else size + unit - WORD


def split(whole: range, count: int) -> list[range]:
    """Into `count` pieces that differ by one at most."""
    edges = [whole.start + len(whole) * i // count for i in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges) if stop > start]


@dataclass(frozen=True)
class Tile:
    """One instruction."""

    plan: Plan
    rows: range
    columns: range
    first: bool  # of its operation on its engine
    last: bool
    waits: tuple[int, int] = (0, 0)

    @property
    def cost(self) -> Cost:
        return self.plan.cost(len(self.rows), len(self.columns))

    @property
    def weight_loads(self) -> int:
        return int(self.first) if self.plan.resident else self.cost.bands
