"""The four lists of segments that an instruction moves."""

import random
from functools import partial

import cocotb
import pytest

from tb.blocks.bench import FLAT_OUT, Bench, Pace, Sink, gaps, instruction_source, job
from tb.blocks.words import encode_segment
from tb.golden.instructions import Instruction, input_segments, output_segments, side_segments, weight_segments
from yolith.hardware import isa
from yolith.hardware.targets import Engine


def random_instruction():
    """Short loops, with every address and pitch at full width."""
    instr = Instruction(**{name: random.getrandbits(bits) for name, bits in isa.BITS.items()})
    for name in ("last_plane0", "last_band", "last_out_plane", "last_target0_plane", "table_count"):
        setattr(instr, name, random.randrange(3))
    instr.last_plane = instr.last_plane0 + random.randrange(3)
    instr.last_real_row = instr.pad_top + random.randrange(4)
    instr.last_band_row, instr.last_tail_row = (random.randrange(4) | instr.fused_pool for _ in range(2))
    instr.weight_loads, instr.last_group = random.randrange(3), random.randrange(3)
    instr.weights, instr.weight_map = (random.randrange(2**16, isa.LOCAL - 2**18) for _ in range(2))
    if engine := getattr(job(), "engine", None):
        instr.last_out_plane %= 1 + engine.inputs // 8
        instr.last_pass_beat = random.randint(1, min(engine.taps, 8)) * engine.outputs // 2 - 1
        instr.last_weight_word = 2 * job().SCALE_BEATS - 1 if instr.map_weights else instr.last_weight_word
    return instr


@cocotb.test()
@cocotb.parametrize(pace=[FLAT_OUT, Pace(0.6, 0.6)])
async def lists_every_segment(dut, pace):
    bench, instructions = Bench(dut), [random_instruction() for _ in range(25)]
    source = instruction_source(bench, instructions, pace.idle)
    sink = Sink(bench, "segment_valid", "segment_ready", "segment", pace.stall)
    started = Sink(bench, "started" if job().expected is input_segments else "instr_done")
    await bench.reset()
    await bench.until(lambda: not source.items, then=10)
    assert sink.items == [encode_segment(segment) for instr in instructions for segment in job().expected(instr)]
    assert len(started.items) == len(instructions)
    if pace == FLAT_OUT:
        assert 2 in gaps(sink.cycles)


def test_input_walker(block):
    block("yolith_input_walker", {}, {"expected": input_segments})


@pytest.mark.parametrize("side", [0, 1])
def test_output_walker(block, side):
    block("yolith_output_walker", {"SIDE": side}, {"expected": side_segments if side else output_segments})


@pytest.mark.parametrize(
    ("taps", "inputs", "outputs", "split"),
    [(9, 16, 8, 0), (1, 16, 16, 0), (9, 16, 2, 0), (9, 2, 16, 0), (9, 4, 8, 1), (1, 8, 4, 1)],
)
def test_weight_walker(block, taps, inputs, outputs, split):
    engine = Engine(taps, inputs, outputs, 0, 0)
    parameters = {"TAPS": taps, "IN": inputs, "OUT": outputs, "SPLIT": split, "SCALE_BEATS": max(4, 16 // outputs)}
    expected = partial(weight_segments, engine=engine, split=split)
    block("yolith_weight_walker", parameters, {"expected": expected, "engine": engine})
