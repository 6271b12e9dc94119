"""Reads and writes use the memory port in alternating batches."""

import random
from itertools import groupby

import cocotb

from tb.blocks.bench import Agent, Bench, chance
from tb.blocks.words import pack

BATCH = 8
FEW = 4, 3  # bursts that may be in flight when a side's batch ends


class Masters(Agent):
    """Stand-ins for the two masters. Each issues at most one burst in three cycles, as yolith_axi_address does."""

    def __init__(self, bench, todo, speed):
        super().__init__(bench)
        self.todo, self.speed, self.in_flight, self.order, self.free_at = list(todo), speed, [0, 0], [], [0, 0]
        bench.set(flush=0, waiting=0, issued=0, finished=0)

    def drive(self):
        bench, sides = self.bench, range(2)
        issued = [
            self.todo[i]
            and bench["has_direction"] >> i & 1
            and self.in_flight[i] < 17
            and bench.cycle >= self.free_at[i]
            for i in sides
        ]
        finished = [self.in_flight[i] and chance(self.speed) for i in sides]
        bench.set(waiting=pack(map(bool, self.todo), 1), issued=pack(issued, 1), finished=pack(finished, 1))
        for i in sides:
            if issued[i]:
                if self.order[-1:] == [1 - i] and not bench["flush"]:
                    assert self.in_flight[1 - i] <= FEW[1 - i] + 1, "the direction changed too early"
                self.order.append(i)
                self.todo[i], self.free_at[i] = self.todo[i] - 1, bench.cycle + 3
            self.in_flight[i] += int(issued[i]) - int(finished[i])


async def start(dut, todo, speed):
    bench = Bench(dut)
    masters = Masters(bench, (0, 0), speed)
    await bench.reset()
    await bench.tick(3)
    masters.todo = list(todo)
    return bench, masters


@cocotb.test()
@cocotb.parametrize(speed=[0.05, 0.9])
async def busy_sides_alternate_in_batches(dut, speed):
    bench, masters = await start(dut, (60, 60), speed)
    await bench.until(lambda: not any(masters.todo))
    batches = [len(list(run)) for _, run in groupby(masters.order)]
    assert len(batches) > 10 and set(batches[1:-2]) == {BATCH}


@cocotb.test()
async def a_lone_side_is_never_held_up(dut):
    bench, masters = await start(dut, (0, 0), 0.9)
    for side in random.sample(range(2), 2):
        masters.todo[side], began = 40, bench.cycle
        await bench.until(lambda: not any(masters.todo))
        assert bench.cycle - began <= 3 * 40 + 3


@cocotb.test()
async def both_go_on_during_a_flush(dut):
    bench, masters = await start(dut, (10, 10), 0)
    await bench.tick(35, flush=1)
    assert masters.todo == [0, 0]


def test_direction_arbiter(block):
    block("yolith_direction_arbiter", {"BATCH": BATCH})
