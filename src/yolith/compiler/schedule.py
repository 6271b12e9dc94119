"""Shares each operation between the engines and cuts the shares into instructions.

One engine works from the top row down and the other from the bottom row up, each in a few chunks. The rows that the
next operation needs first are then the oldest, so its loading hides behind the end of this one. Where to meet, and
how many chunks, is chosen on the timeline, looking one operation ahead.
"""

from collections.abc import Iterator
from itertools import product

from yolith.compiler.operation import Operation
from yolith.compiler.plan import Plan, Tile, split
from yolith.compiler.timeline import Timeline
from yolith.errors import UnsupportedModel
from yolith.hardware.targets import Target

MOST_CHUNKS = (4, 2, 1)  # fewer are tried if the instructions do not fit
NEARBY_ROWS = (0, -1, 1, -2, 2)
INSTRUCTION_CYCLES = 20  # what an instruction must save to be worth its place


def schedule(operations: list[Operation], target: Target, engines: tuple[int, ...]) -> tuple[list[Tile], int]:
    """Returns the tiles in program order, and the cycles that they should take."""
    plans = [_plans(operation, target, engines) for operation in operations]
    for most in MOST_CHUNKS:
        tiles, cycles = _schedule(plans, target, most)
        if len(tiles) < target.instructions:
            return tiles, cycles
    raise UnsupportedModel(
        f"it needs {len(tiles) + 1} instructions, and {target.name} holds {target.instructions}; try a smaller --imgsz"
    )


def _plans(operation: Operation, target: Target, engines: tuple[int, ...]) -> list[Plan]:
    plans = [plan for plan in (Plan(operation, target, index) for index in engines) if plan.strips]
    if not plans:
        raise UnsupportedModel(
            f"{operation.names[0]}: one {operation.rows.kernel}x{operation.columns.kernel} window of "
            f"{16 * operation.in_planes} channels does not fit the input ring of {target.name}"
        )
    return plans


def _schedule(plans: list[list[Plan]], target: Target, most: int) -> tuple[list[Tile], int]:
    timeline = Timeline(target)
    program: list[Tile] = []
    for position, current in enumerate(plans):
        upcoming = plans[position + 1] if position + 1 < len(plans) else None
        outcomes = [timeline.run(tiles) for tiles in _choices(current, timeline, NEARBY_ROWS, range(1, most + 1))]
        scores = [_score(after, upcoming, most) + INSTRUCTION_CYCLES * len(tiles) for after, tiles in outcomes]
        timeline, tiles = outcomes[scores.index(min(scores))]
        program += tiles
    return program, round(timeline.end)


def _score(timeline: Timeline, upcoming: list[Plan] | None, most: int) -> float:
    if upcoming is None:
        return timeline.end
    chunks = range(min(3, most), min(3, most) + 1)
    return min(_progress(timeline.run(tiles)[0], upcoming) for tiles in _choices(upcoming, timeline, (0,), chunks))


def _progress(timeline: Timeline, plans: list[Plan]) -> float:
    """When the engines could both be free, if the one ahead took over work from the other."""
    weights = [plan.engine.multipliers for plan in plans]
    free = [timeline.clocks[plan.index].compute for plan in plans]
    shared = sum(weight * time for weight, time in zip(weights, free, strict=True)) / sum(weights)
    return max(shared, timeline.memory) + 0.1 * (max(free) - shared)


def _choices(plans: list[Plan], timeline: Timeline, offsets: tuple[int, ...], chunks: range) -> Iterator[list[Tile]]:
    height = plans[0].operation.rows.outputs
    if len(plans) == 1:
        for count in chunks:
            yield _tiles(plans[0], split(range(height), count))
        return
    upper, lower = plans
    balanced = _balance(upper, lower, timeline)
    for meeting in dict.fromkeys(min(max(balanced + offset, 0), height) for offset in offsets):
        tops = dict.fromkeys(tuple(split(range(meeting), count)) for count in chunks)
        bottoms = dict.fromkeys(tuple(split(range(meeting, height), count)) for count in chunks)
        for top, bottom in product(tops, bottoms):
            yield _interleave(_tiles(upper, list(top)), _tiles(lower, list(bottom[::-1])))


def _balance(upper: Plan, lower: Plan, timeline: Timeline) -> int:
    """The row at which the two would finish together."""
    height = upper.operation.rows.outputs

    def whole(plan: Plan) -> int:
        costs = [plan.cost(height, len(columns)) for columns in plan.strips]
        return sum(max(c.compute, c.load) if c.overlapped else c.compute + c.load for c in costs)

    lead = timeline.clocks[lower.index].compute - timeline.clocks[upper.index].compute
    return round(height * (whole(lower) + lead) / (whole(upper) + whole(lower)))


def _tiles(plan: Plan, chunks: list[range]) -> list[Tile]:
    shapes = list(product(chunks, plan.strips))
    return [Tile(plan, rows, columns, i == 0, i == len(shapes) - 1) for i, (rows, columns) in enumerate(shapes)]


def _interleave(first: list[Tile], second: list[Tile]) -> list[Tile]:
    """Evenly, since the scheduler stops at an instruction whose engine's queue is full."""
    spread = [(i / len(tiles), tile) for tiles in (first, second) for i, tile in enumerate(tiles)]
    return [tile for _, tile in sorted(spread, key=lambda pair: pair[0])]
