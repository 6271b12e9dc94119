"""Stage 3: chooses the size of each job's blocks, and gathers all that one set of parameters means for each job.

Short blocks let the engines share the work finely, and let a consumer start soon after its producer. But the core holds
only so many instructions, and an engine fetches a job's weights again whenever it comes back to that job. So the usual
block lasts in proportion to the frame's cycles for each instruction that the core can hold, up to the number at which
shorter blocks stop paying for their weights.
"""

from collections.abc import Iterable
from math import ceil, inf, log2
from typing import NamedTuple

from yolith.compiler.parameters import Parameters
from yolith.compiler.schedule.buffers import BufferSizes, Candidate, Request
from yolith.compiler.schedule.jobs import Job, Workload
from yolith.hardware.layout import BEAT


class JobPolicy(NamedTuple):
    block_rows: dict[int, int]  # on each engine that may run the job; a buffer that wraps may ask for fewer
    usual_rows: int  # on the engine that suits the job
    # The share of each engine's time that the other engine would spend better on this job. It is below zero for a job
    # that suits the engine.
    mismatch: dict[int, float]


class Policy(dict[Job, JobPolicy]):
    """Maps each job to its policy, which is worked out when it is first needed."""

    def __init__(self, workload: Workload, parameters: Parameters, layer_by_layer: bool = False) -> None:
        """With `layer_by_layer`, a job starts only when the one before it is scheduled, and so no buffer may wrap."""
        self.parameters, self.layer_by_layer = parameters, layer_by_layer
        self._sizes = BufferSizes(workload, parameters, may_wrap=not layer_by_layer)
        self._requests: dict[Candidate, Request | None] = {}
        if layer_by_layer:
            self._block_cycles, self._fewest_blocks, self.long_cycles = inf, parameters.layer_blocks, 0.0
        else:
            engine_cycles = workload.ideal_cycles * len(workload.engines)
            instructions = min(workload.target.instructions, parameters.useful_instructions)
            self._block_cycles = parameters.block_length * engine_cycles / instructions
            self._fewest_blocks = parameters.fewest_blocks
            self.long_cycles = parameters.long_block * self._block_cycles

    def request(self, candidate: Candidate) -> Request | None:
        """What stage 2 chooses for these maps. None means that they go through memory."""
        if candidate not in self._requests:
            self._requests[candidate] = self._sizes.request(candidate)
        return self._requests[candidate]

    def agrees(self, other: "Policy", jobs: Iterable[Job], candidates: Iterable[Candidate]) -> bool:
        """Whether stage 4 would treat these jobs and these candidates alike under both policies."""
        return (
            self._rules == other._rules
            and all(self[job] == other[job] for job in jobs)
            and all(self.request(each) == other.request(each) for each in candidates)
        )

    @property
    def _rules(self) -> tuple[float, ...]:
        """What stage 4 reads of the policy itself."""
        own = self.parameters
        return self.layer_by_layer, self.long_cycles, own.memory_price, own.backlog_price, own.overtaking_price

    def __missing__(self, job: Job) -> JobPolicy:
        plans, rows = job.plans, {}
        fastest = plans[min(plans, key=job.row_cycles.__getitem__)]
        # Each engine would fetch the weights for itself, and a job that waits for its weights would then wait longer.
        if fastest.weight_beats * BEAT / fastest.target.read_rate > self.parameters.sharing_limit * job.cycles:
            plans = {fastest.index: fastest}
        for engine, plan in plans.items():
            wanted = round(min(self._block_cycles / job.row_cycles[engine], ceil(job.height / self._fewest_blocks)))
            rows[engine] = min(max(wanted, plan.fewest_rows), plan.most_rows)
        bonus = self.parameters.advantage_bonus
        mismatch = {engine: max(0, 1 - each) - bonus * log2(each) for engine, each in job.advantage.items()}
        if len(plans) < len(job.plans):
            mismatch[fastest.index] = min(0, mismatch[fastest.index])
        self[job] = JobPolicy(rows, rows.get(job.best_plan.index) or rows[fastest.index], mismatch)
        return self[job]
