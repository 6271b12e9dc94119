"""The stand-alone system's blocks, where whole-system runs cannot reach: skewed baud rates, SCCB's timing, a full
FIFO, a stalled memory, extreme products, and unknown values after reset."""

import random
import struct
from collections import deque

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge, Timer, with_timeout
from cocotb.utils import get_sim_time

from yolith.hardware import board_registers
from yolith.hardware.sources import RTL, board_sources
from yolith.runtime.uart_link import END, Operation, decode, encode
from yolith.standalone import pins
from yolith.standalone.simulator import TOP

SOURCES = [path.relative_to(RTL) for path in board_sources(TOP)]
PERIOD = 10_000  # ps
DIVISOR = 27
PAGES = 3

pytestmark = pytest.mark.simulators("icarus")  # tests/standalone runs the same blocks under Verilator


async def start(dut, **inputs):
    for name, value in inputs.items():
        dut[name].value = value
    dut.rst.value = 1
    Clock(dut.clk, PERIOD, "ps").start()
    await ClockCycles(dut.clk, 6, FallingEdge)
    dut.rst.value = 0
    await ClockCycles(dut.clk, 6, FallingEdge)


async def send(line, data, bit_time, stop=1):
    for byte in data:
        for bit in (0, *(byte >> i & 1 for i in range(8)), stop):
            line.value = bit
            await Timer(round(bit_time), "ps")
    line.value = 1


async def access(dut, address, data=None):
    """One access on the system's bus: whether it was refused, and the data."""
    dut.request.value = (data is not None) << 64 | address << 32 | (data or 0)
    dut.start.value = 1
    await FallingEdge(dut.clk)
    dut.start.value = 0
    if not dut.done.value:
        await with_timeout(RisingEdge(dut.done), 100, "us")
        await FallingEdge(dut.clk)
    response = dut.response.value
    await FallingEdge(dut.clk)
    refused = bool(response[32])
    return refused, None if refused or data is not None else int(response[31:0])


@cocotb.test()
async def uart_takes_rates_four_per_cent_off_and_ignores_noise(dut):
    await start(dut, rx=1)
    received = []

    async def collect():
        while True:
            await RisingEdge(dut.valid)
            received.append(int(dut.data.value))

    cocotb.start_soon(collect())
    for skew in (0.96, 1, 1.04):
        bit_time, data = skew * DIVISOR * PERIOD, [0, 255, 0x55, *random.randbytes(5)]
        dut.rx.value = 0  # a glitch, then a byte with no stop bit
        await Timer(4 * PERIOD, "ps")
        dut.rx.value = 1
        await Timer(round(bit_time), "ps")
        await send(dut.rx, [0], bit_time, stop=0)
        await Timer(round(12 * bit_time), "ps")
        assert received in ([], [255])  # the missing stop bit may be taken for a start bit
        received.clear()
        await send(dut.rx, data, bit_time)
        await Timer(round(bit_time), "ps")
        assert received == data
        received.clear()


def test_uart_receiver(simulate):
    simulate("yolith_uart_rx", {"DIVISOR": DIVISOR}, sources=SOURCES, tests="uart_")


async def watch_sccb(dut, heard, answers):
    """Notes S, P and each bit on the wire, and puts the bits of `answers` on it, 1 being released."""
    scl = sda = 1
    changed = 0
    while True:
        await First(dut.scl.value_change, dut.sda_low.value_change)
        assert get_sim_time("ps") - changed >= 4 * PERIOD, "two edges came within a quarter of a bit"
        changed = get_sim_time("ps")
        if scl and not dut.scl.value:
            dut.sda_in.value = answer = answers.popleft() if answers else 1
        if dut.scl.value and not scl:
            heard.append(str(answer & (1 - int(dut.sda_low.value))))
        if scl and dut.scl.value:
            assert sda == int(dut.sda_low.value), "SCL and SDA moved together"
            heard.append("S" if sda else "P")
        scl, sda = int(dut.scl.value), 1 - int(dut.sda_low.value)


@cocotb.test()
async def sccb_writes_reads_and_reports_silence(dut):
    await start(dut, start=0, sda_in=1)
    heard, answers = [], deque()
    cocotb.start_soon(watch_sccb(dut, heard, answers))
    acknowledge = [1] * 8 + [0]

    def wire(*sent):
        return "S" + "".join(f"{byte:08b}0" for byte in sent)

    answers += acknowledge * 4
    assert await access(dut, 4 * 0x3A5C, 0x96) == (False, None)
    assert "".join(heard) == wire(0x78, 0x3A, 0x5C, 0x96) + "0P"
    heard.clear()
    answers += [*acknowledge * 3, 1, *acknowledge, 0, 1, 0, 1, 0, 1, 1, 0]
    assert await access(dut, 4 * 0x300A) == (False, 0x56)
    assert "".join(heard) == wire(0x78, 0x30, 0x0A) + "0P" + wire(0x79) + "01010110" + "1" + "0P"
    for silent in range(4):
        answers += acknowledge * silent + [1] * 9 + acknowledge * (3 - silent)
        assert await access(dut, 0, 0) == (True, None)


def test_sccb(simulate):
    simulate("yolith_sccb", {"DIVISOR": 4}, sources=SOURCES, tests="sccb_")


@cocotb.test()
@cocotb.parametrize(periods=[(8930, 10_000), (10_000, 71_002), (33_334, 10_000), (10_000, 10_002)])
async def fifo_keeps_order_for_a_writer_that_heeds_room_late(dut, periods):
    dut.in_valid.value, dut.async_rst.value = 0, 0
    for clock, period in zip((dut.in_clk, dut.out_clk), periods, strict=True):
        Clock(clock, period, "ps").start()
    await Timer(4 * max(periods), "ps")
    dut.async_rst.value = 1
    await Timer(1000, "ps")  # shorter than either clock
    dut.async_rst.value = 0
    sent, received, permits = [], [], deque([False] * int(dut.SLACK.value))

    async def collect():
        while True:
            await FallingEdge(dut.out_clk)
            if dut.out_valid.value:
                received.append(int(dut.out_data.value))

    cocotb.start_soon(collect())
    while len(sent) < 150:
        await FallingEdge(dut.in_clk)
        permits.append(bool(dut.in_room.value) and random.random() < 0.95)
        dut.in_valid.value, dut.in_data.value = (valid := permits.popleft()), (data := random.getrandbits(8))
        sent += [data] * valid
    await FallingEdge(dut.in_clk)
    dut.in_valid.value = 0
    await Timer(40 * max(periods), "ps")
    assert received == sent


def test_async_fifo(simulate):
    simulate("yolith_async_fifo", {"SLACK": 6}, sources=SOURCES, tests="fifo_")


async def offer(dut, channel, items, idle):
    """Drives an AXI channel with dictionaries of its signals."""
    for item in items:
        while random.random() < idle:
            await RisingEdge(dut.clk)
        for name, value in (item | {"valid": 1}).items():
            dut[f"s_axi_{channel}{name}"].value = value
        await RisingEdge(dut.clk)
        while not dut[f"s_axi_{channel}ready"].value:
            await RisingEdge(dut.clk)
        dut[f"s_axi_{channel}valid"].value = 0


async def take(dut, channel, names, count, stall):
    taken = []
    while len(taken) < count:
        dut[f"s_axi_{channel}ready"].value = ready = random.random() >= stall
        await RisingEdge(dut.clk)
        if ready and dut[f"s_axi_{channel}valid"].value:
            taken.append(tuple(dut[f"s_axi_{channel}{name}"].value for name in names))
    return taken


async def write_bursts(dut, model, bursts, strobes, rest):
    beats = []
    for address, count in bursts:
        for index in range(count):
            data, halves, at = random.randbytes(32), random.choice(strobes), address + 32 * index
            beats.append({"data": int.from_bytes(data, "little"), "strb": halves, "last": int(index == count - 1)})
            model |= {at + i: data[i] for i in range(32) if halves >> i & 1 and at < 4096 * PAGES}
    cocotb.start_soon(offer(dut, "aw", [{"addr": address} for address, _ in bursts], rest))
    cocotb.start_soon(offer(dut, "w", beats, rest / 4))
    responses = await take(dut, "b", ["resp"], len(bursts), rest)
    assert [int(each) for (each,) in responses] == [3 * (address >= 4096 * PAGES) for address, _ in bursts]


async def read_bursts(dut, model, bursts, rest):
    cocotb.start_soon(offer(dut, "ar", [{"addr": address, "len": count - 1} for address, count in bursts], rest))
    places = [(address + 32 * i, i == count - 1) for address, count in bursts for i in range(count)]
    beats = await take(dut, "r", ["data", "resp", "last"], len(places), rest)
    for (at, last), beat in zip(places, beats, strict=True):
        assert (int(beat[1]), bool(beat[2])) == (3 * (at >= 4096 * PAGES), last)
        if at < 4096 * PAGES:
            assert int(beat[0]).to_bytes(32, "little") == bytes(model[at + i] for i in range(32))


@cocotb.test(timeout_time=200, timeout_unit="us")
async def memory_moves_a_beat_a_cycle_and_shares_its_ports(dut):
    await start(dut, start=0, pixel_valid=0, s_axi_awvalid=0, s_axi_wvalid=0, s_axi_arvalid=0)
    await RisingEdge(dut.clk)
    model, everything = {}, [(512 * i, 16) for i in range(8 * PAGES)]
    for job, latency in (
        (write_bursts(dut, model, everything, [2**32 - 1], 0), 4),
        (read_bursts(dut, model, everything, 0), 8),
    ):
        began = get_sim_time("ps")
        await job
        assert get_sim_time("ps") - began <= (128 * PAGES + latency) * PERIOD

    # The core has the first and last pages, which are in different banks; the other ports have the middle one.
    async def film():
        for word in range(1024, 1324):
            dut.pixel_valid.value = valid = random.random() < 0.5
            dut.pixel_address.value, dut.pixel_data.value = word, (data := random.getrandbits(32))
            model.update(zip(range(4 * word, 4 * word + 4 * valid), struct.pack("<I", data), strict=False))
            await FallingEdge(dut.clk)
        dut.pixel_valid.value = 0

    async def host():
        for address in range(7000, 7100, 4):
            data = random.getrandbits(32)
            assert await access(dut, address, data) == (False, None)
            assert await access(dut, address) == (False, data)
            model.update(enumerate(struct.pack("<I", data), address))

    def scattered(page):
        return [(page + 32 * random.randrange(112), random.choice([1, 1, 2, 16])) for _ in range(40)] + [(2**16, 3)]

    await FallingEdge(dut.clk)
    jobs = (film(), host(), read_bursts(dut, model, scattered(8192), 0.7))
    tasks = [cocotb.start_soon(job) for job in jobs]
    await write_bursts(dut, model, scattered(0), [0, 0xFFFF, 0xFFFF_0000, 0xFFFF_FFFF], 0.8)
    for task in tasks:
        await task
    await read_bursts(dut, model, everything, 0)


def test_block_memory(simulate):
    simulate("yolith_block_memory", {"BYTES": 4096 * PAGES}, sources=SOURCES, tests="memory_")


def packed(*fields):
    """From (value, bits), the lowest first."""
    return sum((value % 2**bits) << sum(below for _, below in fields[:at]) for at, (value, bits) in enumerate(fields))


@cocotb.test()
async def box_decoder_multiplies_clamps_and_orders(dut):
    await start(dut, result_valid=0, settings=0)

    def signed(bits):
        limit = 2 ** (bits - 1)
        return random.choice([-limit, limit - 1, *(random.randrange(-limit, limit) >> n for n in (0, 3, 3, 4, 4, 5))])

    for _ in range(40):
        bits = random.choice([8, 16])
        values = [signed(bits) for _ in range(5)]
        gains = [signed(random.choice([30 - bits] * 5 + [32])) for _ in range(4)]
        offsets = [random.choice([random.randrange(2**28)] * 5 + [signed(32)]) for _ in range(4)]
        spans = [sorted(random.sample(range(side), 2)) for side in (320, 240)]
        threshold = max(values[0] - random.randrange(2), -(2**15))
        dut.settings.value = packed(
            (1, 1), (bits == 8, 1), (0, 72), *((end, 9) for span in spans for end in span), (0, 18), (threshold, 16),
            *((each, 32) for each in gains + offsets),
        )  # fmt: skip
        dut.result.value, dut.result_valid.value = packed(*((value, bits) for value in values)), 1
        await FallingEdge(dut.clk)
        dut.result_valid.value = 0
        await with_timeout(RisingEdge(dut.finished), 78 * PERIOD, "ps")
        await FallingEdge(dut.clk)
        corners = [
            min(max((value * gain + offset) >> board_registers.FRACTION_BITS, first), last)
            for value, gain, offset, (first, last) in zip(values[1:], gains, offsets, spans * 2, strict=True)
        ]
        (x1, x2), (y1, y2) = sorted(corners[::2]), sorted(corners[1::2])
        assert dut.box.value == packed((x1, 9), (y1, 9), (x2, 9), (y2, 9), (values[0] > threshold, 1))
        assert dut.score.value.to_signed() == values[0]


def test_box_decoder(simulate):
    simulate("yolith_box_decoder", sources=SOURCES, tests="box_decoder_")


@cocotb.test(timeout_time=300, timeout_unit="us")
async def system_leaves_reset_with_no_unknowns_though_the_camera_is_stopped(dut):
    Clock(dut.lcd_clk, 37_002, "ps").start()
    await start(dut, uart_rx=1, cam_pclk=0, cam_vsync=0, cam_href=0, cam_data=0, cam_sda_in=1)
    bit_time = 2 * PERIOD

    async def ask(sequence, operation, address, words, data=b""):
        await send(dut.uart_rx, encode(struct.pack("<HBBI", sequence, words - 1, operation, address) + data), bit_time)
        reply = b""
        while reply.count(END) < 2:
            await FallingEdge(dut.uart_tx)
            await Timer(bit_time // 4, "ps")
            byte = 0
            for index in range(8):
                await Timer(bit_time, "ps")
                byte |= int(dut.uart_tx.value) << index
            reply += bytes([byte])
        await Timer(2 * bit_time, "ps")
        return decode(reply.strip(END))

    settings = struct.pack("<7I", 13, 0, 0, 0, 319 << 16, 239 << 16, 8 << 16 | 8)  # CONTROL to INPUT_SIZE
    assert await ask(1, Operation.WRITE, board_registers.Board.CONTROL, 7, settings) == b"\1\0\0\0"
    Clock(dut.cam_pclk, 17_858, "ps").start()
    for state in pins.camera_frame(np.zeros((1, 2, 3), "u1")):
        await FallingEdge(dut.cam_pclk)
        dut.cam_vsync.value, dut.cam_href.value = bool(state & pins.VSYNC), bool(state & pins.HREF)
    assert await ask(2, Operation.READ, board_registers.Board.STATUS, 4) == struct.pack("<5I", 0, 0, 1, 0, 2)
    outputs = ("cam_reset_n", "cam_power_down", "cam_scl", "cam_sda_low", "lcd_de", "lcd_red", "lcd_green", "lcd_blue")
    assert [int(dut[name].value) for name in outputs] == [1, 0, 1, 0, 0, 0, 0, 0]
    await FallingEdge(dut.lcd_hsync_n)


@pytest.mark.one_seed
def test_system_reset(simulate):
    simulate("yolith_k325t", {"BAUD": 50_000_000, "MEMORY_BYTES": 4096 * PAGES}, sources=SOURCES, tests="system_")
