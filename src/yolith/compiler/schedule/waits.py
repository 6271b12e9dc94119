"""Stage 6: cuts the ordered blocks into tiles, and works out what each tile has to wait for.

An instruction names what it waits for as counts: how many instructions each engine must have retired. An engine retires
its instructions in order, so the count up to the latest one that matters covers all the others.
"""

from collections.abc import Iterator, Sequence

from yolith.compiler.block import ScheduledBlock, Tables, Tile
from yolith.compiler.plan import Plan
from yolith.compiler.table_slots import TableSlots


def to_tiles(blocks: Sequence[ScheduledBlock]) -> Iterator[Tile]:
    plans: list[list[Plan]] = [[], []]  # of each engine's instructions
    counts = []  # for each block, its engine's instructions up to and including the block's own
    for block, _ in blocks:
        plans[block.engine] += [block.plan] * len(block.plan.strips)
        counts.append(len(plans[block.engine]))

    slots = TableSlots(), TableSlots()
    writers: dict[tuple[str, int], int] = {}  # the block that wrote each row of each map
    for number, (block, write_after) in enumerate(blocks):
        plan, own_plans, waits = block.plan, plans[block.engine], [0, 0]
        needed = {writers.get((name, row)) for name, first, stop in block.reads for row in range(first, stop)}
        for writer in needed:
            if writer is not None:
                engine = blocks[writer].block.engine
                waits[engine] = max(waits[engine], counts[writer])
        tables = slots[block.engine].use(plan.operation)
        for strip, columns in enumerate(plan.strips):
            position = counts[number] - len(plan.strips) + strip
            yield Tile(
                plan,
                block.rows,
                columns,
                first=position == 0 or own_plans[position - 1] is not plan,
                last=position + 1 == len(own_plans) or own_plans[position + 1] is not plan,
                tables=Tables(tables.slot, 0) if strip else tables,
                waits=(waits[0], waits[1]),
                write_wait=counts[write_after] if write_after >= 0 else 0,
            )
        writers |= {(name, row): number for name in plan.operation.names for row in block.rows}
