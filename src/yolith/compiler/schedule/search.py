"""Stage 5: improves the schedule by trying other parameters for each phase of the frame.

No one set of parameters suits a whole network. Its first layers have large maps and wait for memory, and its last have
large weights and wait for each other. So the frame is cut into phases, which are settled one after another. For each
phase the search changes one parameter at a time, schedules the phase again, and keeps the change if the timing
model says that the frame will end sooner. Last, it tries running the phase layer by layer.

The numbers here say how far and how long it searches. They were chosen by hand, and `make tune` leaves them alone.
"""

from bisect import bisect_left
from dataclasses import replace
from functools import cache
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

from yolith.compiler.parameters import Parameters
from yolith.compiler.schedule.order import Order
from yolith.compiler.schedule.policy import Policy

PHASES = 8
LOOKAHEAD = 0.5  # A trial runs on for this share of a phase, to show what it costs the phase that follows.
CHANGES = (
    # A buffer's size is a power of two, so a step of two would halve or double every buffer at once.
    ("block_ram_share", 1 / sqrt(2)),
    ("block_ram_share", sqrt(2)),
    ("block_length", 2),
    ("block_length", 1 / 2),
    ("consumer_lag", 1 / 2),
    ("long_block", 2),
    ("fewest_blocks", 2),
    # A price has to move further than a size before it changes any decision.
    ("ram_price", 1 / 4),
    ("ram_price", 4),
    ("memory_price", 4),
)
"""Each is a parameter, and the factor by which a trial multiplies it."""


class _Trial(NamedTuple):
    # The instructions by which the program is expected to overflow, and then the cycles that it is expected to cost.
    score: tuple[float, float]
    order: Order  # up to the end of the phase
    parameters: Parameters


def improve(empty: Order, first: Order, parameters: Parameters) -> Order:
    """`first` is a complete schedule that was made with `parameters`. It stands in for whatever is not yet settled."""
    workload = empty.workload
    elapsed = list(accumulate(first.job_cycles))

    def jobs_within(phases: float) -> int:
        return len(elapsed) if phases >= PHASES else bisect_left(elapsed, elapsed[-1] * phases / PHASES) + 1

    @cache
    def policy(tried: Parameters, layer_by_layer: bool) -> Policy:
        return Policy(workload, tried, layer_by_layer)

    def attempt(tried: Parameters, settled: Order, phase: int, layer_by_layer: bool = False) -> _Trial:
        order = settled.advanced(policy(tried, layer_by_layer), jobs_within(phase))
        further = order.advanced(policy(tried, layer_by_layer), jobs_within(phase + LOOKAHEAD))
        return _Trial(_score(further, first), order, tried)

    best = _Trial((0, 0), empty, parameters)
    for phase in range(1, PHASES + 1):
        settled = best.order
        if settled.finished_jobs >= jobs_within(phase):
            continue
        # It starts from the first parameters or from the last phase's, whichever does better here.
        trials = [attempt(each, settled, phase) for each in dict.fromkeys((parameters, best.parameters))]
        best = min(trials, key=lambda trial: trial.score)
        for name, factor in CHANGES:
            while True:  # A change that helps is made again.
                changed = replace(best.parameters, **{name: factor * getattr(best.parameters, name)})
                if (trial := attempt(changed, settled, phase)).score >= best.score:
                    break
                best = trial
        best = min(best, attempt(best.parameters, settled, phase, layer_by_layer=True), key=lambda trial: trial.score)
    return best.order


def _score(order: Order, first: Order) -> tuple[float, float]:
    """The rows that `order` has not reached are expected to cost what they cost in the first schedule."""
    workload = order.workload
    if order.finished_jobs == len(workload.jobs):
        return max(0, order.instructions - workload.target.instructions), order.timeline.end
    cycles, instructions = sum(order.job_cycles), float(order.instructions)
    for job in workload.jobs[order.finished_jobs :]:
        share = order.rows_left(job) / job.height
        cycles += share * first.job_cycles[job.number]
        instructions += share * first.job_instructions[job.number]
    return max(0, instructions - workload.target.instructions), cycles + order.instruction_cycles * instructions
