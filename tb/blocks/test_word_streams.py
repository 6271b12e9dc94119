"""Between segments of memory and streams of words: the splitter, the reader and the writer."""

import random

import cocotb
import pytest

from tb.blocks.bench import FLAT_OUT, PACES, Bench, Sink, Source, gaps, job
from tb.blocks.client_memory import Reads, Writes
from tb.blocks.words import decode_burst, encode_segment, noise
from tb.golden.instructions import Segment, bursts


def random_segments(count):
    """Segments that start and end on, just before and just after the boundaries between bursts."""
    longest = job().BURST
    segments = []
    for _ in range(count):
        start, end = (random.choice([0, 1, longest - 1, random.randrange(longest)]) for _ in range(2))
        last_word = (end - start) % longest + longest * random.choice([0, 0, 0, 1, 2])
        segments.append(Segment(random.randrange(2**27 // longest) * longest + start, last_word, random.randrange(2)))
    return segments


def start(dut, pace, segments):
    """Also gives the bursts that should come."""
    bench = Bench(dut)
    source = Source(bench, "segment_valid", "segment_ready", "segment", map(encode_segment, segments), pace.idle)
    return bench, source, [burst for segment in segments for burst in bursts(segment, job().BURST)]


@cocotb.test()
@cocotb.parametrize(pace=PACES)
async def splitter_cuts_at_boundaries(dut, pace):
    segments = [*random_segments(40), Segment(2**20 - 700, 1500, 1)]
    bench, source, expected = start(dut, pace, segments)
    sink = Sink(bench, "burst_valid", "burst_ready", "burst", pace.stall)
    await bench.reset()
    await bench.until(lambda: len(sink.items) == len(expected), then=5)
    assert list(map(decode_burst, sink.items)) == expected
    if pace == FLAT_OUT:
        assert sink.cycles[-1] - source.cycles[0] + 1 == 2 * len(expected) + len(segments)


@cocotb.test()
@cocotb.parametrize(pace=PACES)
async def reader_gives_every_word(dut, pace):
    segments = random_segments(12)
    bench, _, expected = start(dut, pace, segments)
    memory, sink = Reads(bench, pace), Sink(bench, "word_valid", "word_ready", "word", pace.stall)
    words = [noise(address) for segment in segments for address in segment.words]
    await bench.reset()
    await bench.until(lambda: len(sink.items) == len(words), then=10)
    assert (memory.bursts, sink.items) == (expected, words)


@cocotb.test()
async def reader_fetches_no_further_than_it_has_room(dut):
    depth, segment = job().DEPTH, Segment(3, 6 * job().DEPTH)
    bench, _, _ = start(dut, FLAT_OUT, [segment])
    memory, sink = Reads(bench, FLAT_OUT), Sink(bench, "word_valid", "word_ready", "word", stall=1)
    await bench.reset()
    await bench.tick(2 * depth)
    assert depth - 16 < memory.beats_asked <= depth + 1  # one beat has gone on to the output
    sink.stall = 0
    await bench.until(lambda: len(sink.items) == len(segment.words))
    assert sink.items == list(map(noise, segment.words))
    assert set(gaps(sink.cycles)) == {1}


@cocotb.test()
@cocotb.parametrize(pace=PACES)
async def writer_packs_every_word(dut, pace):
    await write(dut, pace, random_segments(12), 0)


@cocotb.test()
@cocotb.parametrize(last_word=[0, 9])
async def writer_loses_nothing_when_its_buffers_fill(dut, last_word):
    await write(dut, FLAT_OUT, [Segment(11 * index, last_word) for index in range(40)], 200)


async def write(dut, pace, segments, held_up):
    bench, _, expected = start(dut, pace, segments)
    words = [(address, noise(address)) for segment in segments for address in segment.words]
    Source(bench, "word_valid", "word_ready", "word", [word for _, word in words], pace.idle)
    memory = Writes(bench, pace._replace(stall=1))
    await bench.reset()
    await bench.tick(held_up)
    memory.pace = pace
    await bench.until(lambda: len(memory.words) == len(words), then=10)
    assert (memory.bursts, memory.words) == (expected, words)


@pytest.mark.parametrize("burst", [32, 8])
def test_burst_splitter(block, burst):
    block("yolith_burst_splitter", {"BURST": burst}, tests="splitter_")


@pytest.mark.parametrize(("depth", "burst"), [(32, 8), (64, 32)])
def test_word_reader(block, depth, burst):
    block("yolith_word_reader", {"DEPTH": depth, "BURST": burst}, tests="reader_")


@pytest.mark.parametrize(("depth", "burst"), [(32, 8), (64, 32)])
def test_word_writer(block, depth, burst):
    block("yolith_word_writer", {"DEPTH": depth, "BURST": burst}, tests="writer_")
