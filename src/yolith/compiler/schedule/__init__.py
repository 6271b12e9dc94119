"""The scheduler decides which engine computes which rows of which operation, in what order, and what stays on chip.

Each of its stages is a module, whose first lines give its reason. docs/compiler.md describes them together.

1. `jobs` finds what each operation depends on, and what it costs on each engine.
2. `buffers` chooses the maps that should stay in the local RAM, and the sizes of their buffers.
3. `policy` chooses the size of each job's blocks.
4. `order` puts the blocks in order, and gives each to an engine.
5. `search` repeats stages 2 to 4 with other parameters for each phase of the frame, and keeps what is fastest.
6. `waits` cuts the blocks into instructions, and works out what each has to wait for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from yolith.compiler.block import Tile
from yolith.compiler.circular_buffer import CircularBuffer, MapGroup
from yolith.compiler.operation import Operation, Task
from yolith.compiler.parameters import Parameters
from yolith.compiler.schedule.buffers import find_candidates
from yolith.compiler.schedule.jobs import Workload, find_workload, make_plans
from yolith.compiler.schedule.order import Order
from yolith.compiler.schedule.policy import Policy
from yolith.compiler.schedule.search import improve
from yolith.compiler.schedule.waits import to_tiles
from yolith.compiler.timing import replay
from yolith.errors import UnsupportedModel
from yolith.hardware.targets import Target
from yolith.ir.program import HostStep
from yolith.ir.qgraph import QReorg

RETRIES = 3  # of a pipelined schedule that has too many instructions, each with longer blocks than the last


@dataclass(frozen=True)
class Schedule:
    order: Order
    cycles: int  # as the timing model estimates them
    host_tasks: list[tuple[int, QReorg]]  # each with the number of operations that come before it

    @property
    def buffers(self) -> dict[str, CircularBuffer]:
        """Of the maps that stay on chip."""
        return self.order.ram.buffers

    def tiles(self) -> list[Tile]:
        """In the order of the program."""
        return list(to_tiles(self.order.blocks))

    def host_steps(self) -> tuple[HostStep, ...]:
        before = [0, *accumulate(self.order.job_instructions)]
        return tuple(HostStep(before[at], task.sources[0].map, task.name, task.stride) for at, task in self.host_tasks)


def schedule(
    tasks: Sequence[Task],
    target: Target,
    engines: Sequence[int],
    groups: Sequence[MapGroup],
    parameters: Parameters,
    isolate_layers: bool = False,
    search: bool = True,
) -> Schedule:
    """`groups` has the maps that may stay on chip. `compiler.lower` describes the other options."""
    plans = make_plans(tasks, target, engines, parameters)
    operations = accumulate(int(isinstance(task, Operation)) for task in tasks)
    host_tasks = [(count, task) for count, task in zip(operations, tasks, strict=True) if isinstance(task, QReorg)]
    # The core stops for each task of the host, so that no block may cross one.
    stops = range(len(plans)) if isolate_layers else [count for count, _ in host_tasks]

    def start(workload: Workload) -> Order:
        return Order(workload, find_candidates(workload, groups), stops, parameters)

    def finish(order: Order) -> Schedule:
        # The order's own timeline is too hopeful about the maps that it has sent back from the local RAM to memory.
        timeline = replay(order.blocks, order.breakpoints, order.ram.buffers, target, parameters)
        return Schedule(order, round(timeline.end), host_tasks)

    empty = start(find_workload(plans, target))
    fallback = _layer_by_layer(empty, parameters)
    if not fallback.fits:
        # The fewest instructions of all: each operation runs on the one engine that needs the fewest strips for it.
        single = [[min(each, key=lambda plan: len(plan.strips))] for each in plans]
        fallback = _layer_by_layer(start(find_workload(single, target)), replace(parameters, layer_blocks=1))
    if not fallback.fits:
        raise UnsupportedModel(
            f"it needs {fallback.instructions} instructions, and {target.name} holds {target.instructions}; "
            "try a smaller --imgsz"
        )
    # One engine with no local RAM gains nothing from a pipeline, and maps that share memory must be written in order.
    if isolate_layers or target.onchip or not (len(engines) > 1 or groups):
        return finish(fallback)
    first, lengthened = _pipelined(empty, parameters)
    if not search:
        return finish(first if first.fits else fallback)
    # Longer blocks push maps out of the local RAM, so the search saves instructions there only where it has to.
    searched = improve(empty, first, replace(lengthened, block_ram_share=parameters.block_ram_share))
    orders = fallback, first, searched
    return min((finish(each) for each in orders if each.fits), key=lambda each: each.cycles)


def _layer_by_layer(empty: Order, parameters: Parameters) -> Order:
    """Runs one operation after another, each in as many blocks as the instruction RAM has room for."""
    for count in range(parameters.layer_blocks, 0, -1):
        order = empty.advanced(Policy(empty.workload, replace(parameters, layer_blocks=count), layer_by_layer=True))
        if order.fits:
            break
    return order


def _pipelined(empty: Order, parameters: Parameters) -> tuple[Order, Parameters]:
    """Lets operations overlap. Also returns the parameters, whose blocks it lengthens if the program does not fit."""
    order = empty.advanced(Policy(empty.workload, parameters))
    for _ in range(RETRIES):
        if order.fits:
            break
        growth = order.instructions / empty.workload.target.instructions * (1 + parameters.growth_margin)
        parameters = replace(
            parameters,
            block_length=parameters.block_length * growth,
            block_ram_share=parameters.block_ram_share * growth,
            fewest_blocks=max(1, round(parameters.fewest_blocks / growth)),
        )
        order = empty.advanced(Policy(empty.workload, parameters))
    return order, parameters
