"""Stage 1: finds what each operation depends on, and what it costs on each engine.

An engine is fast on some layers and slow on others. This stage works out how the frame would be shared between the
engines if no layer depended on another. That gives the frame's ideal cycles, and a value for a cycle of
each engine, by which the later stages can tell when an engine would spend its time badly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from yolith.compiler.block import Block
from yolith.compiler.operation import Operation, Task
from yolith.compiler.parameters import Parameters
from yolith.compiler.plan import Plan
from yolith.errors import UnsupportedModel
from yolith.hardware.layout import plane_channels
from yolith.hardware.targets import Target


class Input(NamedTuple):
    """A map that a job reads and another writes. Output row r needs the rows from `firsts[r]` up to `stops[r]`."""

    name: str
    producer: "Job"
    firsts: list[int]
    stops: list[int]


@dataclass(eq=False)
class Job:
    """An operation, with all that the scheduler knows of it before it has made any choice."""

    number: int  # in the order of the graph, in which each job comes after those that it reads
    operation: Operation
    height: int
    plans: dict[int, Plan]  # for each engine that can run it
    row_cycles: dict[int, float]  # that a row takes on each of those engines
    inputs: list[Input] = field(default_factory=list)
    consumers: list["Job"] = field(default_factory=list)
    # For each engine, the value of the other engine's time for this job over the value of its own. The job suits the
    # engine whose advantage is above 1.
    advantage: dict[int, float] = field(default_factory=dict)
    ideal_cycles: float = 0  # its part of the frame's: its cycles on the engine that suits it, times that one's value
    _blocks: dict[tuple[int, int, int], Block] = field(default_factory=dict)

    @cached_property
    def cycles(self) -> float:
        """On the engine that runs it fastest."""
        return self.height * min(self.row_cycles.values())

    @cached_property
    def row_words(self) -> int:
        """The words in a row of its output, or of the widest output among the jobs that it reads."""
        operations = self.operation, *(each.producer.operation for each in self.inputs)
        return max(each.columns.outputs * sum(each.out_planes) for each in operations)

    @cached_property
    def best_plan(self) -> Plan:
        """For the engine that the job suits."""
        return self.plans[max(self.advantage, key=self.advantage.__getitem__)]

    def block(self, engine: int, start: int, stop: int) -> Block:
        """The search asks for the same blocks many times, so they are kept."""
        key = engine, start, stop
        if key not in self._blocks:
            self._blocks[key] = Block(self.plans[engine], range(start, stop))
        return self._blocks[key]


@dataclass(frozen=True)
class Workload:
    target: Target
    jobs: list[Job]
    engines: list[int]  # those that can run any job
    values: list[float]  # of a cycle of each engine; they add up to 1
    ideal_cycles: float  # of the frame, if no engine ever waited

    @property
    def slower_engine(self) -> int | None:
        return min(self.engines, key=self.values.__getitem__) if len(self.engines) > 1 else None


def make_plans(
    tasks: Sequence[Task], target: Target, engines: Sequence[int], parameters: Parameters
) -> list[list[Plan]]:
    """For each operation, a plan for each of these engines that can run it."""
    made = []
    for operation in (task for task in tasks if isinstance(task, Operation)):
        plans = [plan for plan in (Plan(operation, target, index, parameters) for index in engines) if plan.strips]
        if not plans:
            raise UnsupportedModel(
                f"{operation.names[0]}: one {operation.rows.kernel}x{operation.columns.kernel} window of "
                f"{plane_channels(operation.bits) * operation.in_planes} channels does not fit the row buffer of "
                f"{target.name}"
            )
        made.append(plans)
    return made


def find_workload(plans: Sequence[list[Plan]], target: Target) -> Workload:
    jobs = [_job(number, each) for number, each in enumerate(plans)]
    _link(jobs)
    engines = sorted({index for job in jobs for index in job.plans})
    if len(engines) > 1:
        rate, ideal_cycles = _balance(jobs)
        values = [rate / (1 + rate), 1 / (1 + rate)]
    else:
        values, ideal_cycles = [float(index in engines) for index in (0, 1)], sum(job.cycles for job in jobs)
    for job in jobs:
        spent = {engine: values[engine] * cycles for engine, cycles in job.row_cycles.items()}
        job.ideal_cycles = job.height * min(spent.values())
        job.advantage = {engine: spent.get(1 - engine, own) / own for engine, own in spent.items()}
    return Workload(target, jobs, engines, values, ideal_cycles)


def _job(number: int, plans: list[Plan]) -> Job:
    operation = plans[0].operation
    height = operation.rows.outputs
    row_cycles = {plan.index: plan.block_cost(plan.most_rows).cycles / plan.most_rows for plan in plans}
    return Job(number, operation, height, {plan.index: plan for plan in plans}, row_cycles)


def _link(jobs: list[Job]) -> None:
    producers = {name: job for job in jobs for name in job.operation.names}
    for job in jobs:
        by_row = [job.operation.rows_read(range(row, row + 1)) for row in range(job.height)]
        for reads in zip(*by_row, strict=True):
            if producer := producers.get(reads[0].name):
                firsts, stops = [each.first for each in reads], [each.stop for each in reads]
                job.inputs.append(Input(reads[0].name, producer, firsts, stops))
                if job not in producer.consumers:
                    producer.consumers.append(job)


def _balance(jobs: list[Job]) -> tuple[float, float]:
    """Returns how many cycles of engine 1 a cycle of engine 0 is worth, and the ideal cycles of the frame.

    Engine 0 starts with every job that it can run. Engine 1 takes over the jobs at which it is relatively best, until
    both have equally much to do. The job that they then share sets the rate between them.
    """
    shared = [job for job in jobs if len(job.plans) > 1]
    busy = [sum(job.cycles for job in jobs if set(job.plans) == {engine}) for engine in (0, 1)]
    busy[0] += sum(job.height * job.row_cycles[0] for job in shared)
    rate = 1.0
    for job in sorted(shared, key=lambda job: job.row_cycles[1] / job.row_cycles[0]):
        rate, cycles = job.row_cycles[1] / job.row_cycles[0], job.row_cycles
        rows = min(job.height, max(0, busy[0] - busy[1]) / (cycles[0] + cycles[1]))
        busy = [busy[0] - rows * cycles[0], busy[1] + rows * cycles[1]]
        if rows < job.height:
            break
    return rate, max(busy)
