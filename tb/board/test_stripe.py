"""The block that spreads the memory port over two, between cocotbext-axi's master and two of its RAMs."""

import logging
import random
from itertools import count

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge, gather
from cocotbext.axi import AxiBus, AxiMaster, AxiResp, AxiSlave, MemoryRegion

from tb.bins import Bins
from yolith.hardware import ports
from yolith.hardware.sources import stripe_sources

SIZE = 1 << 15
DIRECTIONS = {"ar": "read", "aw": "write"}
ADDRESSES = "araddr", "arlen", "awaddr", "awlen"
BINS = Bins()


class Faulty(MemoryRegion):
    """One word of it can be neither read nor written."""

    bad = -1

    def check_range(self, address, length=0):
        if address <= self.bad < address + length:
            raise ValueError("a bad word")


class Rig:
    def __init__(self, dut):
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        self.dut, self.beat, self.memory = dut, len(dut.s_axi_wstrb), Faulty(SIZE)
        self.memory[:] = random.randbytes(SIZE)
        dut.rst.value = 1
        Clock(dut.clk, 1, "ns", impl="gpi").start(start_high=False)
        self.master = AxiMaster(AxiBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst, max_burst_len=16)
        self.ports = [AxiSlave(AxiBus.from_prefix(dut, f"m{n}_axi"), dut.clk, dut.rst, self.memory) for n in (0, 1)]
        self.beats = [0, 0]

    async def start(self):
        await ClockCycles(self.dut.clk, 3)
        assert not any(self.dut[f"m{n}_axi_{name}"].value for n in (0, 1) for name in ADDRESSES), "after the reset"
        self.dut.rst.value = 0
        cocotb.start_soon(self._watch())
        await ClockCycles(self.dut.clk, 2)

    async def _watch(self):
        """Each burst suits AXI3, and lies in a stripe of its own port."""
        stripe = 8 * self.beat
        while True:
            await RisingEdge(self.dut.clk)
            for n, channel in ((n, f"m{n}_axi_{kind}") for n in (0, 1) for kind in ("ar", "aw")):
                if self.dut[f"{channel}valid"].value and self.dut[f"{channel}ready"].value:
                    first, beats = int(self.dut[f"{channel}addr"].value), int(self.dut[f"{channel}len"].value) + 1
                    assert first // stripe == (first + beats * self.beat // 2 - 1) // stripe
                    assert first // stripe % 2 == n
                    self.beats[n] += beats
                    BINS.hit("stripe_piece", DIRECTIONS[channel[-2:]], "of", beats)
            for kind, direction in DIRECTIONS.items():
                if self.dut[f"s_axi_{kind}valid"].value and self.dut[f"s_axi_{kind}ready"].value:
                    first, beats = (int(self.dut[f"s_axi_{kind}{name}"].value) for name in ("addr", "len"))
                    pieces = (first + beats * self.beat) // stripe - first // stripe + 1
                    BINS.hit("stripe_burst", direction, "in", pieces, "from port", first // stripe % 2)

    def channels(self):
        for each in self.master, *self.ports:
            reads, writes = each.read_if, each.write_if
            yield from (reads.ar_channel, reads.r_channel, writes.aw_channel, writes.w_channel, writes.b_channel)

    def read(self, address, size):
        return self.master.read(address, size, arid=0)

    def write(self, address, data):
        return self.master.write(address, data, awid=0)


@cocotb.test(timeout_time=20, timeout_unit="us")
async def any_bursts_arrive_whole_under_stalls(dut):
    rig = Rig(dut)
    await rig.start()
    for channel in rig.channels():
        stall = random.choice([0, 0.3, 0.8])
        channel.set_pause_generator(random.random() < stall for _ in count())
    wanted, slot = bytearray(rig.memory[:]), 32 * rig.beat
    starts = [at + rig.beat * random.randrange(16) for at in range(0, SIZE, slot)]
    spans = [(start, random.randint(1, 16 * rig.beat)) for start in starts]
    written = [(start, random.randbytes(size)) for start, size in spans[::2]]
    results = await gather(*(rig.read(*each) for each in spans[1::2]), *(rig.write(*each) for each in written))
    assert [each.data for each in results[: len(spans[1::2])]] == [wanted[at : at + size] for at, size in spans[1::2]]
    assert {each.resp for each in results} == {AxiResp.OKAY}
    for start, data in written:
        wanted[start : start + len(data)] = data
    assert rig.memory[:] == wanted and min(rig.beats) > 0
    BINS.hit("stripe_bits", 8 * rig.beat)
    BINS.save()


@cocotb.test(timeout_time=20, timeout_unit="us")
async def each_queue_fills_and_loses_nothing(dut):
    """One channel is held until the block has asked for all that it has room for, which counts in half beats."""
    rig = Rig(dut)
    for channel in rig.channels():
        channel.queue_occupancy_limit = -1
    await rig.start()
    reads, writes = rig.master.read_if, rig.master.write_if
    for held, move, beats, bursts, asked in (
        (reads.r_channel, "read", 1, 40, [2 * 33, 0]),  # the queue of pieces
        (reads.r_channel, "read", 3, 24, [2 * 57, 0]),  # a port's buffer, once it has no room for a whole stripe
        (reads.r_channel, "read", 16, 10, [2 * 64, 2 * 64]),
        (writes.b_channel, "write", 1, 40, [2 * 34, 0]),  # the queue of responses, and the one that is offered
        (rig.ports[0].write_if.w_channel, "write", 8, 10, [2 * 8 * 7, 0]),  # two pieces' data, and those that wait
    ):
        held.pause, rig.beats = True, [0, 0]
        await ClockCycles(dut.clk, 2)
        spans = [slice(16 * rig.beat * n, rig.beat * (16 * n + beats)) for n in range(bursts)]
        wanted = [rig.memory[span] if move == "read" else random.randbytes(rig.beat * beats) for span in spans]
        moves = [
            cocotb.start_soon(rig.read(span.start, len(data)) if move == "read" else rig.write(span.start, data))
            for span, data in zip(spans, wanted, strict=True)
        ]
        await ClockCycles(dut.clk, 200)
        assert rig.beats == asked, f"{move}s of {beats} beats"
        held.pause = False
        results = [await each for each in moves]
        assert ([each.data for each in results] if move == "read" else [rig.memory[at] for at in spans]) == wanted


@cocotb.test(timeout_time=20, timeout_unit="us")
async def an_error_in_any_half_of_any_piece_reaches_the_core(dut):
    rig = Rig(dut)
    await rig.start()
    for half in 0, 1, 15, 16, 31:
        rig.memory.bad = half * rig.beat // 2
        for address, wanted in (0, AxiResp.SLVERR), (16 * rig.beat, AxiResp.OKAY):
            assert (await rig.read(address, 16 * rig.beat)).resp == wanted
            assert (await rig.write(address, bytes(16 * rig.beat))).resp == wanted
        beat = half // 2 * rig.beat  # a burst of one piece, too
        assert (await rig.read(beat, rig.beat)).resp == (await rig.write(beat, bytes(rig.beat))).resp == AxiResp.SLVERR
        BINS.hit("stripe_error", "port", half // 16, ("lower", "upper")[half % 2], "half")
    BINS.save()


@cocotb.test(timeout_time=20, timeout_unit="us")
async def both_ports_together_carry_a_beat_a_cycle(dut):
    """Twice the beats take as many cycles more as there are more beats, so only the start costs anything."""
    rig = Rig(dut)
    rig.master.write_if.w_channel.queue_occupancy_limit = 16  # like the core, it gives an address a burst ahead
    await rig.start()
    for move in rig.read, lambda address, size: rig.write(address, bytes(size)):
        cycles = []
        for beats in 256, 512:
            began = get_sim_time("ns")
            await move(0, beats * rig.beat)
            cycles.append(round(get_sim_time("ns") - began))
        assert cycles[1] - cycles[0] == 256 and cycles[0] <= 256 + 30, cycles


@pytest.mark.one_seed
@pytest.mark.parametrize("bits", [128, pytest.param(256, marks=pytest.mark.long)])
def test_stripe(simulate, bench_settings, tmp_path, bits):
    """The wrapper gives each of the two ports signals of its own."""
    facing = {"input": "output", "output": "input"}
    pins = [f"{facing[each.direction]} [{each.bits(bits) or 1}-1:0] {each.name}" for each in ports.memory_port("s_axi")]
    for bus in "m0_axi", "m1_axi":
        pins += [f"{each.direction} [{each.bits(bits // 2) or 1}-1:0] {each.name}" for each in ports.memory_port(bus)]
    joined = [f".{each.name}({{m1_axi_{each.signal}, m0_axi_{each.signal}}})" for each in ports.memory_port("m_axi")]
    (tmp_path / "two_ports.sv").write_text(
        f"module two_ports(input clk, rst, {', '.join(pins).replace('[1-1:0] ', 'wire ')});\n"
        f"  yolith_axi_stripe #({bits}) stripe ({', '.join(joined)}, .*);\nendmodule\n"
    )
    simulate("two_ports", sources=[*stripe_sources(bench_settings.rtl), tmp_path / "two_ports.sv"])
