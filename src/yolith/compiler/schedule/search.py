"""Stage 5: improves the schedule by trying other parameters for each phase of the frame.

No one set of parameters suits a whole network. Its first layers have large maps and wait for memory, and its last have
large weights and wait for each other. So the frame is cut into phases of equal work, which are settled one after
another. For each phase the search changes one parameter at a time, schedules the phase again, and keeps the change if
the timing model says that the frame will end sooner. Last, it tries running the phase layer by layer.

The numbers here say how far and how long it searches. They were chosen by hand, and `make tune` leaves them alone.
"""

from dataclasses import replace
from functools import cache
from math import inf, sqrt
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
    ("fewest_blocks", 2),
    # A price has to move further than a size before it changes any decision.
    ("ram_price", 1 / 4),
    ("ram_price", 4),
)
"""Each is a parameter, and the factor by which a trial multiplies it."""


class _Trial(NamedTuple):
    # The instructions by which the program is expected to overflow, and then the cycles that it is expected to cost.
    score: tuple[float, float]
    policy: Policy
    order: Order  # up to the end of the phase
    further: Order  # up to the end of the lookahead


def improve(empty: Order, first: Order, parameters: Parameters) -> Order:
    """The search starts from `parameters`. `first` is a complete schedule, which shows each job's instructions."""
    workload = empty.workload

    def work_within(phases: float) -> float:
        return first.work * phases / PHASES if phases < PHASES else inf

    @cache
    def policy_for(tried: Parameters, layer_by_layer: bool = False) -> Policy:
        return Policy(workload, tried, layer_by_layer)

    def attempt(policy: Policy, settled: Order, phase: int) -> _Trial:
        order = settled.advanced(policy, work_within(phase))
        further = order.advanced(policy, work_within(phase + LOOKAHEAD))
        return _Trial(_score(further, first), policy, order, further)

    settled, latest = empty, parameters
    for phase in range(1, PHASES + 1):
        if settled.complete or settled.work >= work_within(phase):
            continue
        # It starts from the first parameters or from the last phase's, whichever does better here.
        trials = [attempt(policy_for(each), settled, phase) for each in dict.fromkeys((parameters, latest))]
        best = min(trials, key=lambda trial: trial.score)
        for name, factor in CHANGES:
            while True:  # A change that helps is made again.
                latest = best.policy.parameters
                policy = policy_for(replace(latest, **{name: factor * getattr(latest, name)}))
                if _repeats(best, policy, settled) or (trial := attempt(policy, settled, phase)).score >= best.score:
                    break
                best = trial
        settled = min(best, attempt(policy_for(latest, True), settled, phase), key=lambda trial: trial.score).order
    return settled


def _repeats(trial: _Trial, policy: Policy, settled: Order) -> bool:
    """Whether this policy changes nothing for the jobs that the trial worked on, so that it need not be tried."""
    jobs = [job for job in settled.workload.jobs if trial.further.rows_left(job) < settled.rows_left(job)]
    return policy.agrees(trial.policy, jobs, trial.further.started - settled.started)


def _score(order: Order, first: Order) -> tuple[float, float]:
    """The rows that are still to come count with their ideal cycles, and with their instructions in `first`."""
    workload = order.workload
    if order.complete:
        return max(0, order.instructions - workload.target.instructions), order.timeline.end
    cycles = sum(value * clock.compute for value, clock in zip(workload.values, order.timeline.clocks, strict=False))
    instructions = float(order.instructions)
    for job in workload.jobs:
        share = order.rows_left(job) / job.height
        cycles += share * job.ideal_cycles
        instructions += share * first.job_instructions[job.number]
    return max(0, instructions - workload.target.instructions), cycles + order.instruction_cycles * instructions
