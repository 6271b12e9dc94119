"""Stage 4: puts the blocks in order, and gives each to an engine. This is list scheduling against the timing model.

The engine that is free first takes the block that wastes the smallest share of its time. A block wastes the cycles in
which it waits for its input, for room in its buffer or for the memory port, and those that the other engine would have
spent better on it. A full buffer holds its producer back, so the jobs round a buffer that wraps advance together.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from math import ceil, inf
from typing import NamedTuple

from yolith.compiler.block import Block, ScheduledBlock
from yolith.compiler.parameters import Parameters
from yolith.compiler.schedule.buffers import Candidate, Request
from yolith.compiler.schedule.jobs import Job, Workload
from yolith.compiler.schedule.local_ram import LiveBuffer, LocalRam
from yolith.compiler.schedule.policy import Policy
from yolith.compiler.timing import Timeline, Times


class _Offer(NamedTuple):
    """A block that could come next."""

    job: Job
    block: Block
    write_after: int
    requests: list[Request]  # for the buffers that it would be the first to write
    start: float  # the cycle from which it would keep its engine busy


class Order:
    """A schedule that is being made. The lists that describe jobs go by the jobs' numbers."""

    def __init__(
        self, workload: Workload, candidates: Sequence[Candidate], stops: Iterable[int], parameters: Parameters
    ) -> None:
        """The core stops before each job whose number is in `stops`, until all earlier jobs have retired."""
        jobs, target = workload.jobs, workload.target
        self.workload, self._slower_engine, self._stops = workload, workload.slower_engine, sorted({*stops, len(jobs)})
        self.instruction_cycles = parameters.instruction_price * workload.ideal_cycles / target.instructions
        self._written: list[list[Candidate]] = [[] for _ in jobs]
        self._used: list[list[Candidate]] = [[] for _ in jobs]  # that is, written or read
        for candidate in candidates:
            for job in candidate.producers:
                self._written[job.number].append(candidate)
            for job in candidate.users:
                self._used[job.number].append(candidate)

        self.ram = LocalRam(target)
        self.timeline = Timeline(target, self.ram.buffers, workload.ideal_cycles, parameters)
        self.blocks: list[ScheduledBlock] = []
        self.breakpoints: list[int] = []  # the number of the first block after each stop
        self.work = 0.0  # the ideal cycles of the blocks so far
        self.job_instructions = [0] * len(jobs)
        # No engine has taken the rows from `_top` up to `_bottom` yet, and those up to `_ready` have their inputs.
        self._top, self._ready, self._bottom = [0] * len(jobs), [0] * len(jobs), [job.height for job in jobs]
        self._most_rows = self._bottom.copy()  # of a block, as the buffers that wrap ask
        self.started: set[Candidate] = set()  # Their first rows are written, on chip or to memory.
        self._next_stop = 0
        self._unfinished: list[Job] = []  # before the next stop

    @property
    def instructions(self) -> int:
        """With the one that ends the frame."""
        return sum(self.job_instructions) + 1

    @property
    def fits(self) -> bool:
        return self.instructions <= self.workload.target.instructions

    @property
    def complete(self) -> bool:
        return not self._unfinished and self._next_stop == len(self.workload.jobs)

    def rows_left(self, job: Job) -> int:
        return self._bottom[job.number] - self._top[job.number]

    def advanced(self, policy: Policy, work: float = inf) -> "Order":
        """A copy that has gone on under this policy until it has done so much `work`, or by default all of it."""
        order = self._copy()
        while order.work < work and not order.complete:
            if not order._unfinished:
                order._pass_stop()
            order._take(order._choose(policy))
        return order

    def _copy(self) -> "Order":
        other = copy(self)
        other.ram = self.ram.copy()
        other.timeline = self.timeline.copy(other.ram.buffers)
        other.blocks, other.breakpoints = self.blocks.copy(), self.breakpoints.copy()
        other.job_instructions = self.job_instructions.copy()
        other._top, other._ready, other._bottom = self._top.copy(), self._ready.copy(), self._bottom.copy()
        other._most_rows, other.started = self._most_rows.copy(), self.started.copy()
        other._unfinished = self._unfinished.copy()
        return other

    def _pass_stop(self) -> None:
        self.timeline.wait_for_all()
        self.breakpoints.append(len(self.blocks))
        first, self._next_stop = self._next_stop, self._stops[bisect_right(self._stops, self._next_stop)]
        self._unfinished = self.workload.jobs[first : self._next_stop]
        for job in self._unfinished:
            self._update_ready(job)

    def _choose(self, policy: Policy) -> _Offer:
        engines, clocks = self.workload.engines, self.timeline.clocks
        if len(engines) > 1 and clocks[1].compute < clocks[0].compute:
            engines = engines[::-1]
        while True:
            # A block that is much shorter than usual is taken only if there is no other.
            for any_size in False, True:
                first = self._least_wasteful(policy, engines[0], any_size)
                # If that block would wait until the other engine is free too, the one that starts sooner goes first.
                if len(engines) > 1 and (not first or first.start > clocks[engines[1]].compute):
                    second = self._least_wasteful(policy, engines[1], any_size)
                    if second and (not first or second.start < first.start):
                        return second
                if first:
                    return first
            # The oldest job has all its inputs, so only a buffer that is too small can be holding it back.
            outputs = self.ram.live(self._written[self._unfinished[0].number])
            self.ram.evict(min((each for each in outputs if each.wraps), key=lambda each: each.writable))

    def _least_wasteful(self, policy: Policy, engine: int, any_size: bool) -> _Offer | None:
        best, least, ready, top = None, inf, self._ready, self._top
        jobs = self._unfinished[:1] if policy.layer_by_layer and not any_size else self._unfinished
        for position, job in enumerate(jobs):
            if ready[job.number] <= top[job.number] or engine not in policy[job].block_rows:
                continue
            overtaking = policy.parameters.overtaking_price * position
            if policy[job].mismatch[engine] + overtaking >= least:  # It cannot win, so there is no need to time it.
                continue
            written, requests = self._written[job.number], []
            for candidate in written:
                if candidate not in self.started and (request := policy.request(candidate)):
                    requests.append(request)
            outputs = self.ram.live(written)
            if block := self._next_block(policy, job, engine, outputs, requests, any_size):
                write_after, spilled = self.ram.preview(block, outputs, requests)
                times = self.timeline.predict(block, write_after)
                if (waste := self._waste(policy, job, block, times, spilled) + overtaking) < least:
                    best, least = _Offer(job, block, write_after, requests, times.compute - block.cost.cycles), waste
        return best

    def _next_block(
        self, policy: Policy, job: Job, engine: int, outputs: list[LiveBuffer], requests: list[Request], any_size: bool
    ) -> Block | None:
        """The block of this job that this engine would take now, if any."""
        top, stop, bottom = self._top[job.number], self._ready[job.number], self._bottom[job.number]
        wanted, wraps = min(policy[job].block_rows[engine], self._most_rows[job.number]), False
        for each in outputs:
            if each.wraps:
                stop, wraps = min(stop, each.writable), True
        for request in requests:
            if request.most_rows:
                stop, wanted, wraps = min(stop, request.capacity), min(wanted, request.most_rows[job]), True
        if stop <= top:
            return None
        plan, left, all_ready = job.plans[engine], bottom - top, stop == bottom

        # A long block on the slower engine would keep the job's consumers waiting, so it takes the rows that they need
        # last. It takes no more than it can finish by the time that the faster engine has done the rest.
        slow = engine == self._slower_engine and len(policy[job].block_rows) > 1
        if slow and not wraps and wanted * job.row_cycles[engine] > policy.long_cycles:
            rows = min(round(self._fair_share(job, engine)), wanted if plan.resident else left) if all_ready else 0
            return job.block(engine, bottom - rows, bottom) if rows else None

        # The last few blocks are made equal, so that no sliver is left over.
        rows = ceil(left / max(1, round(left / wanted))) if left < 3 * wanted else wanted
        rows = min(rows, stop - top, ceil(left / ceil(left / plan.most_rows)))
        return job.block(engine, top, top + rows) if 2 * rows > wanted or all_ready or any_size else None

    def _fair_share(self, job: Job, engine: int) -> float:
        """The rows that this engine should take, so that both engines finish the job at the same time."""
        clocks, row_cycles, left = self.timeline.clocks, job.row_cycles, self.rows_left(job)
        head_start = clocks[1 - engine].compute - clocks[engine].compute
        rows = (head_start + left * row_cycles[1 - engine]) / (row_cycles[0] + row_cycles[1])
        return min(max(rows, 0), left)

    def _waste(self, policy: Policy, job: Job, block: Block, times: Times, spilled: int) -> float:
        """The share of its engine's time that the block would waste, with the prices of its side effects.

        `spilled` counts the bytes that would pass through the memory port because a new buffer finds no room.
        """
        timeline, parameters, engine = self.timeline, policy.parameters, block.engine
        taken = times.compute - timeline.clocks[engine].compute
        useful = min(len(block.rows) * job.row_cycles[engine], taken) * (1 - policy[job].mismatch[engine])
        traffic = spilled if timeline.cached[engine] is block.plan else spilled + block.cost.weight_bytes
        memory_cycles = timeline.memory_delay(block, times) + traffic / self.workload.target.memory.bytes_per_cycle
        waste = 1 - useful / (taken + parameters.memory_price * memory_cycles + self.instruction_cycles)

        # Running far ahead of a consumer fills buffers early. A job that nothing reads does not count as a consumer
        # here, since it can be left to fill gaps.
        backlog = 0.0
        for each in job.consumers:
            if (waiting := self._ready[each.number] - self._top[each.number]) > 1 and each.consumers:
                backlog = max(backlog, waiting / min(policy[each].usual_rows, self._most_rows[each.number]) - 1)
        return waste + parameters.backlog_price * min(1, backlog)

    def _take(self, offer: _Offer) -> None:
        job, block, write_after, requests, _ = offer
        number = job.number
        self.started.update(self._written[number])
        for request in requests:
            if self.ram.place(request):
                for user, rows in request.most_rows.items():
                    self._most_rows[user.number] = min(self._most_rows[user.number], rows)
        buffers = self.ram.live(self._used[number])
        for each in buffers:
            each.use(block, len(self.blocks))

        self.timeline.add(block, write_after)
        self.blocks.append(ScheduledBlock(block, write_after))
        self.work += job.ideal_cycles * len(block.rows) / job.height
        self.job_instructions[number] += len(block.cost.tiles)

        if block.rows.start == self._top[number]:
            self._top[number] = block.rows.stop
        else:
            self._bottom[number] = self._ready[number] = block.rows.start
        if finished := self._top[number] == self._bottom[number]:
            self._unfinished.remove(job)
        for consumer in job.consumers:
            self._update_ready(consumer)
        for each in buffers:
            if each.wraps or finished:
                self._update_buffer(each)

    def _update_ready(self, job: Job) -> None:
        ready = self._bottom[job.number]
        for each in job.inputs:
            if (written := self._top[each.producer.number]) < self._bottom[each.producer.number]:
                ready = min(ready, bisect_right(each.stops, written))
        self._ready[job.number] = ready

    def _update_buffer(self, buffer: LiveBuffer) -> None:
        """Finds the oldest row that is still to be written or read, and frees the buffer if there is none."""
        candidate, needed = buffer.candidate, []
        for job in candidate.users:
            if (top := self._top[job.number]) < self._bottom[job.number]:
                needed += [each.firsts[top] for each in job.inputs if each.name in candidate.group.planes]
                if job in candidate.producers:
                    needed.append(top)
        if needed:
            buffer.writable = min(needed) + buffer.capacity
        else:
            self.ram.release(buffer)
