"""Runs the driver on a netlist of the core. The bus models work on the falling edge, away from its races."""

import os
import pickle
import random
from collections import deque
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge, Timer

from yolith.runtime.driver import Driver

PERIOD_NS = 10
MEMORY = range(0x1234_0000, 0x1236_0000)


def job_environment(folder: Path, program, pixels, expected) -> dict[str, str]:
    """The reference runs outside the simulator, which then needs no PyTorch."""
    (folder / "job.pickle").write_bytes(pickle.dumps((program, pixels, expected)))
    return {"YOLITH_JOB": str(folder / "job.pickle")}


class Pins:
    """A `Device` for the driver, which runs in a thread of its own."""

    memory = MEMORY

    def __init__(self, dut, irq):
        self.dut, self.irq = dut, irq
        self.bytes = np.frombuffer(random.randbytes(len(MEMORY)), np.uint8).copy()
        self.read_register, self.write_register = resume(self.read), resume(self.write)
        self.wait_interrupt = resume(self._wait_interrupt)

    async def start(self, reset, active):
        dut = self.dut
        for name in ("awaddr", "awvalid", "wdata", "wvalid", "araddr", "arvalid"):
            dut[f"s_axil_{name}"].value = 0
        for name in ("bid", "bresp", "bvalid", "rid", "rresp", "rvalid", "rdata", "rlast", "wready"):
            dut[f"m_axi_{name}"].value = 0
        dut.s_axil_wstrb.value = 0xF
        for pin in (dut.s_axil_bready, dut.s_axil_rready, dut.m_axi_awready, dut.m_axi_arready):
            pin.value = 1
        reset.value = active
        Clock(dut.clk, PERIOD_NS, "ns").start(start_high=False)
        await ClockCycles(dut.clk, 16, FallingEdge)
        reset.value = not active
        await ClockCycles(dut.clk, 2, FallingEdge)
        cocotb.start_soon(self._serve_memory())

    async def read(self, offset):
        await self._access("r", araddr=offset, arvalid=1)
        return int(self.dut.s_axil_rdata.value)

    async def write(self, offset, value):
        await self._access("b", awaddr=offset, awvalid=1, wdata=value, wvalid=1)

    def read_memory(self, address, size):
        return self._span(address, size).tobytes()

    def write_memory(self, address, data):
        self._span(address, len(data))[:] = np.frombuffer(data, np.uint8)

    async def _access(self, answer, **request):
        dut, edge = self.dut, FallingEdge(self.dut.clk)
        await edge
        valids = [name for name in request if name.endswith("valid")]
        assert all(dut[f"s_axil_{name.replace('valid', 'ready')}"].value for name in valids)
        for name, value in request.items():
            dut[f"s_axil_{name}"].value = int(value)
        await edge
        for name in valids:
            dut[f"s_axil_{name}"].value = 0
        while not dut[f"s_axil_{answer}valid"].value:
            await edge
        assert dut[f"s_axil_{answer}resp"].value == 0

    async def _wait_interrupt(self, cycles):
        if not self.irq.value:
            await First(RisingEdge(self.irq), Timer(cycles * PERIOD_NS, "ns"))
        assert self.irq.value, "no interrupt came"
        return True

    def _span(self, address, size):
        assert address in MEMORY and address + size <= MEMORY.stop
        return self.bytes[address - MEMORY.start :][:size]

    def _beats(self, channel):
        """The address of each beat of the burst on offer, and whether it is the last."""
        valid, address, length, size = (self.dut[f"m_axi_{channel}{name}"] for name in ("valid", "addr", "len", "size"))
        if not valid.value:
            return []
        step, count = 1 << int(size.value), int(length.value) + 1
        assert step == len(self.dut.m_axi_wstrb)
        return [(int(address.value) + step * index, index == count - 1) for index in range(count)]

    async def _serve_memory(self):
        """What it drives now meets the core's outputs, as they stand now, at the next rising edge."""
        dut, width = self.dut, len(self.dut.m_axi_wstrb)
        reads, writes, responses = deque(), deque(), 0
        while True:
            await FallingEdge(dut.clk)
            dut.m_axi_rvalid.value, dut.m_axi_wready.value = bool(reads), bool(writes)
            dut.m_axi_bvalid.value = bool(responses)
            responses -= bool(responses and dut.m_axi_bready.value)
            if reads:
                address, dut.m_axi_rlast.value = reads[0]
                dut.m_axi_rdata.value = int.from_bytes(self.read_memory(address, width), "little")
                if dut.m_axi_rready.value:
                    reads.popleft()
            if writes and dut.m_axi_wvalid.value:
                address, last = writes.popleft()
                assert dut.m_axi_wlast.value == last
                strobes, data = int(dut.m_axi_wstrb.value), str(dut.m_axi_wdata.value)[::-1]
                for lane in (lane for lane in range(width) if strobes >> lane & 1):
                    self._span(address + lane, 1)[0] = int(data[8 * lane :][:8][::-1], 2)
                responses += last
            reads += self._beats("ar")
            writes += self._beats("aw")


async def run_job(pins):
    program, pixels, expected = pickle.loads(Path(os.environ["YOLITH_JOB"]).read_bytes())

    def run():
        driver = Driver(pins)
        driver.load(program)
        driver.run(pixels)
        return {name: driver.read_map(name) for name in expected}

    for name, values in (await bridge(run)()).items():
        assert np.array_equal(values, expected[name]), f"{name} differs from the reference"
    cocotb.log.warning(
        f"{len(expected)} layers equal the reference, after {get_sim_time('ns') // PERIOD_NS:.0f} cycles"
    )
