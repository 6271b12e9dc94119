"""The weight cache and the pass gate: each pass gets its own beats, and goes only when nothing can stall it."""

import random
from collections import deque
from typing import NamedTuple

import cocotb
import pytest

from tb.blocks.bench import PACES, Agent, Bench, Sink, Source, chance, instruction_source, job
from tb.blocks.client_memory import Reads
from tb.blocks.words import PACKAGE, encode, noise, pack
from tb.golden.instructions import Instruction, Segment, bursts, passes
from yolith.hardware.isa import Opcode
from yolith.hardware.targets import Engine

ENGINE = Engine(1, 16, 16, 0, 0)  # an engine that makes a whole plane in one part
DEPTH, RESULTS, SCALE_SLOTS, LATENCY = 64, 16, PACKAGE.SCALE_SLOTS, PACKAGE.CACHE_LATENCY


class Beat(NamedTuple):
    scale_beat: int
    weight_beat: int
    first_beat: int
    read_data: int


def layer(planes, groups, pass_beats, bands, pixels):
    """Two instructions with the same weights: kept in the cache if they fit, else fetched for each band."""
    beats = planes * (job().SCALE_BEATS + groups * pass_beats)
    instr = Instruction(opcode=Opcode.CONV if pass_beats else Opcode.MAX_POOL, last_pass_beat=max(pass_beats - 1, 0))
    instr.last_out_plane, instr.last_group, instr.last_band, instr.last_column = (
        planes - 1,
        groups - 1,
        bands - 1,
        pixels - 1,
    )
    instr.weights, instr.last_weight_word, instr.resident = (
        32 * random.randrange(2**20),
        2 * beats - 1,
        beats <= DEPTH - 16,
    )
    loads = (1, 0) if instr.resident else (bands, bands)
    return [
        Instruction(**vars(instr) | {"weight_loads": loads[i], "keep": instr.resident and i == 0}) for i in range(2)
    ]


def passes_and_beats(instr):
    for fields, _ in passes(instr, ENGINE):
        if fields["starts_band"]:
            stream = (pack([noise(at), noise(at + 1)], 128) for at in range(instr.weights, 2**28, 2))
        scales = [Beat(1, 0, 0, next(stream)) for _ in range(job().SCALE_BEATS * fields["starts_plane"])]
        weights = [
            Beat(0, 1, index == 0, next(stream)) for index in range(0 if fields["pool"] else instr.last_pass_beat + 1)
        ]
        yield fields, scales + weights


class Pipeline(Agent):
    """A model of everything around the gate.

    It is slow at loading bands and at draining results at different times, so that each of them sometimes holds the
    gate shut.
    """

    def __init__(self, bench, work):
        super().__init__(bench)
        self.work, self.left = deque(work), []  # the cycle in which each pass left
        self.beats = deque((index, *each) for index, (_, beats) in enumerate(work) for each in enumerate(beats))
        self.to_load = sum(fields["starts_band"] for fields, _ in work)
        self.bands, self.slots = 0, SCALE_SLOTS
        self.results = deque()  # for each pixel, whether it ends its plane
        self.waits, self.cycles_with_a_band = set(), 0
        bench.set(band_loaded=0, pixel_drained=0, plane_drained=0)

    def drive(self):
        bench = self.bench
        slow_input, slow_output = (bench.cycle // 150 % 4 == phase for phase in (0, 2))
        loaded = self.to_load > 0 and self.bands < 2 and chance(0.01 if slow_input else 0.5)
        drained = bool(self.results) and chance(0.02 if slow_output else 0.9)
        ends_plane = drained and self.results.popleft()
        bench.set(band_loaded=loaded, pixel_drained=drained, plane_drained=ends_plane)
        self.to_load, self.bands, self.slots = self.to_load - loaded, self.bands + loaded, self.slots + ends_plane

    def sample(self):
        bench = self.bench
        self.waits |= {pin for pin in ("wants_input", "wants_output") if bench[pin]}
        self.cycles_with_a_band = (self.cycles_with_a_band + 1) * (self.bands > 0)
        assert self.cycles_with_a_band < 3 or not bench["wants_input"], "it says that it waits for a band that is in"
        if bench["scale_beat"] or bench["weight_beat"]:
            index, place, beat = self.beats.popleft()
            assert Beat(*(bench[pin] for pin in Beat._fields)) == beat
            self.slots -= place == 0 and beat.scale_beat
            assert self.slots >= 0, "scales overwrite a plane that is not drained"
            read = bench.cycle - LATENCY
            assert index == 0 or read >= self.left[index - 1] + 2, "weights overwrite a shadow that is in use"
            assert index == len(self.left) or read <= self.left[index] - 2, "a pass starts before its weights"
        if bench["out_valid"] and bench["out_ready"]:
            fields, _ = self.work.popleft()
            assert not self.left or bench.cycle >= self.left[-1] + PACKAGE.REVISIT, "a sum is read before it is written"
            self.left.append(bench.cycle)
            self.bands -= fields["starts_band"]
            self.results += ([False] * fields["last_pixel"] + [True]) * fields["starts_plane"]
            assert self.bands >= 0, "a pass starts before its band is in"
            assert len(self.results) <= RESULTS, "a pass starts with no room for its results"


@cocotb.test()
@cocotb.parametrize(pace=[PACES[0], PACES[3]])
async def feeds_every_pass(dut, pace):
    shapes = [(3, 2, 0, 2, 1), (1, 2, (DEPTH - 16 - job().SCALE_BEATS) // 2, 2, 8), (2, 1, 36, 2, 7), (2, 2, 1, 3, 8)]
    instructions = [instr for shape in random.sample(shapes, len(shapes)) for instr in layer(*shape)]
    work = [each for instr in instructions for each in passes_and_beats(instr)]
    bench = Bench(dut)
    queue, memory = instruction_source(bench, instructions, pace.idle), Reads(bench, pace)
    Source(bench, "in_valid", "in_ready", "in_pass", [encode("pass_t", **fields) for fields, _ in work], pace.idle)
    Sink(bench, "out_valid", "out_ready", stall=pace.stall)
    pipeline = Pipeline(bench, work)
    await bench.reset()
    await bench.until(lambda: not pipeline.work, then=10)
    loads = [Segment(each.weights, each.last_weight_word) for each in instructions for _ in range(each.weight_loads)]
    assert memory.bursts == [burst for segment in loads for burst in bursts(segment, 32)]
    assert not queue.items and not pipeline.beats and pipeline.waits == {"wants_input", "wants_output"}


@pytest.mark.parametrize("scale_beats", [4, 8])
def test_weight_path(block, scale_beats):
    block("weight_path", {"DEPTH": DEPTH, "SCALE_BEATS": scale_beats, "RESULTS": RESULTS})
