"""The timing model says when each block loads, computes, drains and retires. It guides the scheduler, and gives the
estimate that `compile` prints.

An engine has three units that work at once, each on its own block: the loader, the array and the drain. The model keeps
a clock for each. The engines share the memory port, whose time is booked period by period.

The scheduler asks for tens of thousands of predictions, so the inner loops use `if`, which is faster than `max`.
"""

from collections import deque
from collections.abc import Container, Sequence
from copy import copy
from math import inf
from typing import NamedTuple

from yolith.compiler.block import Block, ScheduledBlock
from yolith.compiler.latencies import QUEUE_DEPTH, READ_OVERHEAD, WRITE_OVERHEAD
from yolith.compiler.memory_port import MemoryPort
from yolith.compiler.parameters import Parameters
from yolith.compiler.plan import Plan
from yolith.compiler.table_slots import TableSlots
from yolith.hardware.accesses import TABLE_WORDS
from yolith.hardware.layout import BEAT, WORD
from yolith.hardware.targets import Target

MOST_PERIODS = 1000  # of the memory port in a frame. This bounds the time that the model takes.


class Times(NamedTuple):
    """The cycle at which a block starts in the array, and those at which it leaves each unit."""

    start: float
    load: float
    compute: float
    drain: float
    port_cycles: float = 0  # that the memory port spends on the block's maps


class Timeline:
    """The times of the blocks that have been scheduled so far."""

    def __init__(self, target: Target, on_chip: Container[str], frame_cycles: float, parameters: Parameters) -> None:
        """`on_chip` names the maps in the local RAM, and may grow. `frame_cycles` need only be roughly right."""
        self._on_chip, self._parameters = on_chip, parameters
        self._latency = target.memory.latency * (1 + parameters.queueing)
        self._rate, self._read_rate = target.memory.bytes_per_cycle, target.read_rate
        # Memory can run ahead of an engine by the time that it takes to fill the FIFO of the engine's input.
        self._prefetch = target.stream_beats * BEAT / target.read_rate + self._latency
        self._port = MemoryPort(round(max(self._prefetch, frame_cycles / MOST_PERIODS)))
        self._tables = [TableSlots() for _ in target.engines]
        # For each engine's latest blocks, newest first: when it leaves the array, and the weights that it fetches.
        self._queues = [deque[tuple[float, int]](maxlen=QUEUE_DEPTH) for _ in target.engines]
        self._row_times: dict[str, list[float]] = {}  # when each row of each map has been written
        self.clocks = [Times(0, 0, 0, 0) for _ in target.engines]  # of each engine's latest block
        self.cached: list[Plan | None] = [None for _ in target.engines]  # whose weights each engine's cache holds
        self.retired: list[float] = []  # when each block retires

    @property
    def end(self) -> float:
        return max(self.retired, default=0)

    def copy(self, on_chip: Container[str]) -> "Timeline":
        """A timeline that goes on from here by itself."""
        other = copy(self)
        other._on_chip, other._port = on_chip, self._port.copy()
        other._tables = [each.copy() for each in self._tables]
        other._queues = [each.copy() for each in self._queues]
        other._row_times = {name: times.copy() for name, times in self._row_times.items()}
        other.clocks, other.cached, other.retired = self.clocks.copy(), self.cached.copy(), self.retired.copy()
        return other

    def wait_for_all(self) -> None:
        """Lets every block retire before anything is fetched for another, as the core does at a breakpoint."""
        end = self.end
        self.clocks = [Times(end, end, end, end)] * len(self.clocks)
        for queue in self._queues:
            queue.extend([(end, 0)] * QUEUE_DEPTH)

    def predict(self, block: Block, write_after: int, table_words: int = 0) -> Times:
        """The block's times if it were its engine's next, and if the memory port had room for it."""
        ready, latency, on_chip, row_times = 0.0, 0.0, self._on_chip, self._row_times
        for name, first, stop in block.reads:
            if name not in on_chip:
                latency = self._latency
            if name in row_times and (written := max(row_times[name][first:stop])) > ready:
                ready = written
        ready += latency + READ_OVERHEAD

        cost, first_start = block.cost, 0.0
        load_stall, drain_stall, port_cycles = self._map_traffic(block)
        _, load, compute, drain, _ = self.clocks[block.engine]
        drain += table_words
        may_write = self.retired[write_after] if write_after >= 0 else -inf
        if drain < may_write:
            drain = may_write
        for tile in cost.tiles:
            if load < ready:
                load = ready
            start = load + tile.first_load * (1 + load_stall / tile.load)
            if start < compute:
                start = compute
            first_start = first_start or start
            compute = start + (tile.compute if tile.overlapped else tile.compute + tile.load - tile.first_load)
            load += tile.load + load_stall
            if compute < load + tile.last_compute:  # The last band cannot start before it is loaded.
                compute = load + tile.last_compute
            if load < compute - tile.buffered_compute:  # The loader waits for room in the row buffer.
                load = compute - tile.buffered_compute
            drain = (drain if drain > start else start) + tile.drain + drain_stall
            if drain < compute + tile.last_drain / 2:  # The drain starts on a plane during that plane's last pass.
                drain = compute + tile.last_drain / 2
            if compute < drain - cost.drain_lag:  # The array waits for room in the accumulator.
                compute = drain - cost.drain_lag
        if compute < may_write + cost.after_write:
            compute, last = may_write + cost.after_write, cost.tiles[-1]
            load, drain = max(load, compute - last.buffered_compute), max(drain, compute + last.last_drain / 2)
        return Times(first_start, load, compute, drain, port_cycles)

    def memory_delay(self, block: Block, times: Times) -> float:
        """About how much later the block would end than `predict` says, because the memory port is busy."""
        cycles = times.port_cycles
        if self.cached[block.engine] is not block.plan:
            cycles += block.cost.weight_bytes / self._read_rate
        return self._port.overrun(cycles, times.start - self._prefetch, times.compute) if cycles else 0

    def add(self, block: Block, write_after: int) -> None:
        """Makes the block its engine's next."""
        plan, operation, engine = block.plan, block.plan.operation, block.engine
        table_words = TABLE_WORDS * self._tables[engine].use(operation).fetched
        times = self.predict(block, write_after, table_words)
        port_cycles = times.port_cycles + table_words * WORD / self._read_rate
        if weight_bytes := 0 if self.cached[engine] is plan else block.cost.weight_bytes:
            port_cycles += weight_bytes / self._read_rate - self._prefetch_weights(block, times.start)
        if port_cycles > 0 and (late := self._port.book(port_cycles, times.start - self._prefetch, times.compute)):
            times = Times(times.start, times.load + late, times.compute + late, times.drain + late)
        self.clocks[engine], self.cached[engine] = times, plan if plan.resident else None
        self._queues[engine].appendleft((times.compute, weight_bytes))

        retired = times.drain + WRITE_OVERHEAD
        if operation.names[0] not in self._on_chip or operation.names[-1] not in self._on_chip:
            retired += self._latency
        self.retired.append(retired)
        for name in operation.names:
            if name not in self._row_times:
                self._row_times[name] = [0] * operation.rows.outputs
            self._row_times[name][block.rows.start : block.rows.stop] = [retired] * len(block.rows)

    def _prefetch_weights(self, block: Block, start: float) -> float:
        """Books the weights that the cache can fetch before the block starts, and returns the port's cycles for them.

        The cache fetches ahead as far as it has room, for the instructions that are in its engine's queue. It does not
        fetch ahead from a map, which has to be written first.
        """
        if block.plan.operation.weight_map:
            return 0
        cache_bytes = block.plan.engine.cache_beats * BEAT
        early_bytes = min(block.cost.weight_bytes, cache_bytes)
        room, earliest = cache_bytes - early_bytes, 0.0
        for count, (end, held) in enumerate(self._queues[block.engine], 1):
            if held > room:  # The rest of the room is free only when that block has used its weights.
                earliest = end - room / self._read_rate
                break
            room -= held
            if count == QUEUE_DEPTH:
                earliest = end
        if earliest >= start:
            return 0
        cycles = early_bytes / self._read_rate
        cycles -= self._port.overrun(cycles, earliest, start)
        self._port.book(cycles, earliest, start)
        return cycles

    def _map_traffic(self, block: Block) -> tuple[float, float, float]:
        """Returns the cycles that the loader and the drain lose in each tile behind the other engine's bursts, and
        the cycles that the memory port spends on the block's maps.
        """
        cost, on_chip = block.cost, self._on_chip
        loaded = written = 0
        for name, size in cost.source_bytes:
            if name not in on_chip:
                loaded += size
        for name, size in cost.output_bytes:
            if name not in on_chip:
                written += size
        residual = 0 if block.plan.operation.residual in on_chip else cost.residual_bytes
        both_ways, reading = (loaded + residual + written) / self._rate, (loaded + residual) / self._read_rate
        share = (len(self.clocks) - 1) / (self._rate * len(cost.tiles))
        return (
            self._parameters.read_stall * loaded * share,
            self._parameters.write_stall * (written + residual) * share,
            both_ways if both_ways > reading else reading,
        )


def replay(
    blocks: Sequence[ScheduledBlock],
    breakpoints: Container[int],
    on_chip: Container[str],
    target: Target,
    parameters: Parameters,
) -> Timeline:
    """Times a finished schedule. The core stops before each block whose number is in `breakpoints`."""
    frame_cycles = sum(each.block.cost.cycles for each in blocks) / len(target.engines)
    timeline = Timeline(target, on_chip, frame_cycles, parameters)
    for number, (block, write_after) in enumerate(blocks):
        if number in breakpoints:
            timeline.wait_for_all()
        timeline.add(block, write_after)
    return timeline
