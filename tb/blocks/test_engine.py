"""One engine runs a compiled program, with neither the scheduler nor AXI, and writes the reference's maps."""

from collections import Counter, deque

import cocotb
import numpy as np
import pytest

from tb.blocks.bench import FLAT_OUT, Agent, Bench, Pace, chance, job
from tb.blocks.client_memory import Reads, Writes
from tb.blocks.words import decode, noise
from tb.golden.instructions import Instruction, input_segments, output_segments, passes, side_segments, weight_segments
from yolith.hardware import isa, layout
from yolith.hardware.targets import TARGETS
from yolith.ir.program import Region

READ_PINS = ("read_valid", "read_ready", "read_bursts", "read_beat_valid", "read_beats")
WRITE_PINS = ("write_valid", "write_ready", "write_burst", "write_beat_valid", "write_beat_ready", "write_beat")


class Scheduler(Agent):
    def __init__(self, bench, instructions, writes, idle):
        super().__init__(bench)
        self.instructions, self.writes, self.idle = deque(instructions), writes, idle
        self.activity = Counter()
        bench.set(push=0, retired=0, wide_frame=instructions[0].wide)

    def drive(self):
        bench = self.bench
        push = bool(self.instructions) and bench.cycle % 4 == 0 and bench["has_room"] and not chance(self.idle)
        bench.set(push=push, retired=self.writes.retired << 12 * job().INDEX)
        if push:
            bench.set(instr_in=self.instructions.popleft())

    def sample(self):
        self.activity.update(decode("activity_t", self.bench["activity"]))


def words_of(region, data):
    starts = range(0, len(data), layout.WORD)
    return {
        (region << isa.OFFSET_BITS) + i: int.from_bytes(data[at : at + layout.WORD], "little")
        for i, at in enumerate(starts)
    }


@cocotb.test()
@cocotb.parametrize(pace=[FLAT_OUT, Pace(0.5, 0.7)])
async def writes_every_layer(dut, pace):
    case, bench = job().case, Bench(dut)
    instructions = [Instruction(**isa.decode(words)) for words in case.program.instructions[:-1]]
    loaded = words_of(Region.CONSTANTS, case.program.constants.tobytes())
    loaded |= words_of(Region.INPUT, layout.pack_picture(case.pictures[0]))
    writes = Writes(bench, pace, WRITE_PINS)
    Reads(bench, pace, lambda at: loaded[at] if at in loaded else dict(writes.words).get(at, noise(at)), READ_PINS)
    scheduler = Scheduler(bench, instructions, writes, pace.idle)
    await bench.reset()
    await bench.until(lambda: writes.retired == len(instructions), then=10)

    written = dict(writes.words)
    for name, expected in case.expected[0].items():
        place = case.program.maps[name]
        shape = place.channels, place.height, place.width, place.bits
        start = (place.region << isa.OFFSET_BITS) + place.offset // layout.WORD
        words = [written[start + index] for index in range(layout.map_bytes(*shape) // layout.WORD)]
        data = b"".join(word.to_bytes(layout.WORD, "little") for word in words)
        assert np.array_equal(layout.unpack_map(data, *shape), expected), name

    counts = dict.fromkeys(("load_start", "load_end", "compute_start", "compute_end", "drain_end"), len(instructions))
    for name, segments in (
        ("input_word", input_segments),
        ("side_word", side_segments),
        ("output_word", output_segments),
    ):
        counts[name] = sum(len(segment.words) for instr in instructions for segment in segments(instr))
    weights = [segment for instr in instructions for segment in weight_segments(instr, job().engine)]
    counts["weight_beat"] = sum(len(segment.words) for segment in weights) // 2
    counts["busy"] = sum(
        each.fields["last_pixel"] + 1 for instr in instructions for each in passes(instr, job().engine)
    )
    assert {name: scheduler.activity[name] for name in counts} == counts


@pytest.mark.parametrize(
    ("name", "index", "bits"), [("tiny", 0, 8), ("tiny", 1, 8), pytest.param("z7020", 0, 16, marks=pytest.mark.long)]
)
def test_engine(block, stimulus, seed, name, index, bits):
    target = TARGETS[name]
    engine = target.engines[index]
    parameters = {"TAPS": engine.taps, "IN": engine.inputs, "OUT": engine.outputs, "INDEX": index}
    parameters |= {"ROW_BUFFER": engine.ring_words, "CACHE": engine.cache_beats, "BURST": target.axi_bits // 8}
    parameters |= {each: target.parameters[each] for each in ("LANES", "BAND", "STREAM", "ACT_BITS", "WEIGHT_BITS")}
    case = stimulus.engine_case(seed, target, index, bits)
    block("yolith_engine", parameters, {"case": case, "engine": engine})
