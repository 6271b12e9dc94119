"""A model of when each instruction loads, computes and retires. It guides the schedule and estimates its cycles."""

from dataclasses import dataclass, field, replace

from yolith.compiler.tile import Tile
from yolith.hardware.targets import Target

READ_OVERHEAD = 30  # cycles from a dependency's retiring to the first word in the ring, beyond memory's latency
WRITE_OVERHEAD = 70  # from a tile's last pixel to its retiring, beyond draining and memory's latency
QUEUEING = 2.5  # the time that each of those spends behind other bursts, in memory latencies
PREFETCH = 1500  # cycles by which the buffers let memory run ahead of the engines


@dataclass(frozen=True)
class Clock:
    """When each of an engine's units is next free."""

    instructions: int = 0
    load: float = 0
    compute: float = 0
    drain: float = 0
    retired: float = 0


@dataclass(frozen=True)
class Written:
    rows: range
    engine: int
    count: int  # the engine's instructions up to and including the one that wrote them
    time: float


@dataclass(frozen=True)
class Timeline:
    target: Target
    clocks: tuple[Clock, ...] = (Clock(), Clock())
    memory: float = 0  # when the traffic so far can have ended
    written: dict[str, list[Written]] = field(default_factory=dict)

    @property
    def end(self) -> float:
        return max(clock.retired for clock in self.clocks)

    def run(self, tiles: list[Tile]) -> tuple["Timeline", list[Tile]]:
        """Adds the tiles of one operation, and returns them with the dependencies that they must wait for."""
        operation = tiles[0].plan.operation
        begin = min(self.clocks[tile.plan.index].compute for tile in tiles)
        memory = max(self.memory, begin - PREFETCH) + max(
            sum(tile.traffic for tile in tiles) / self.target.memory.bytes_per_cycle,
            sum(tile.read_bytes for tile in tiles) / self.target.read_rate,
        )
        work = [sum(_work(tile) for tile in tiles if tile.plan.index == index) for index in range(len(self.clocks))]
        # Where memory is the limit, both engines are slowed alike until it has caught up.
        ends = [(clock.compute, each) for clock, each in zip(self.clocks, work, strict=True) if each]
        slowdown = max(1.0, min((memory - start) / each for start, each in ends))

        clocks, placed, written = list(self.clocks), [], []
        for tile in tiles:
            needs = self._needs(tile)
            index = tile.plan.index
            clocks[index] = self._advance(clocks[index], tile, max((n.time for n in needs), default=0), slowdown)
            first, second = (max((n.count for n in needs if n.engine == engine), default=0) for engine in (0, 1))
            placed.append(replace(tile, waits=(first, second)))
            written.append(Written(tile.rows, index, clocks[index].instructions, clocks[index].retired))
        maps = self.written | {name: self.written.get(name, []) + written for name in operation.names}
        return Timeline(self.target, tuple(clocks), memory, maps), placed

    def drained(self) -> "Timeline":
        """After a freeze, in which everything retires."""
        clocks = (Clock(clock.instructions, self.end, self.end, self.end, self.end) for clock in self.clocks)
        return replace(self, clocks=tuple(clocks))

    def _needs(self, tile: Tile) -> list[Written]:
        operation = tile.plan.operation
        rows = operation.rows.real(tile.rows)
        reads = [
            (name, range(rows.start // 2, (rows.stop + 1) // 2) if segment.upsample else rows)
            for segment in operation.segments
            for name in segment.maps
        ]
        if operation.residual:
            reads.append((operation.residual, tile.rows))
        return [
            each
            for name, wanted in reads
            for each in self.written.get(name, ())
            if each.rows.start < wanted.stop and wanted.start < each.rows.stop
        ]

    def _advance(self, clock: Clock, tile: Tile, ready: float, slowdown: float) -> Clock:
        cost, memory = tile.cost, self.target.memory
        load_start = max(clock.load, ready + memory.latency * (1 + QUEUEING) + READ_OVERHEAD)
        # An engine can count only on its own part of memory's time.
        scarcity = max(1.0, cost.read_bytes * len(self.target.engines) / self.target.read_rate / cost.load)
        start = max(clock.compute, load_start + cost.first_load * scarcity)
        load_end = load_start + cost.load * scarcity
        end = max(start + slowdown * (cost.compute if cost.overlapped else _work(tile)), load_end + cost.last_compute)
        drain = max(max(clock.drain, start) + tile.table_words + cost.drain, end + cost.last_drain / 2)
        # The ring lets the loader lead by some bands, and the result buffer lets the drain lag by some pixels.
        lead = cost.compute * min(1.0, tile.plan.engine.ring_words / self._ring_words(tile))
        lag = 2 * self.target.band_pixels * 16 / self.target.lanes
        return Clock(
            instructions=clock.instructions + 1,
            load=max(load_end, end - lead),
            compute=max(end, drain - lag),
            drain=drain,
            retired=drain + memory.latency * (1 + QUEUEING) + WRITE_OVERHEAD,
        )

    @staticmethod
    def _ring_words(tile: Tile) -> float:
        plan = tile.plan
        return plan.in_rows(len(tile.rows)) / plan.side * plan.line_words(len(tile.columns))


def _work(tile: Tile) -> int:
    return tile.cost.work - (0 if tile.cost.overlapped else tile.cost.first_load)
