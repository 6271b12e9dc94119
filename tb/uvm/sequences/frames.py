"""Frames that end well."""

from itertools import cycle

import cocotb
from cocotbext.axi import AxiResp

from tb.uvm.host_agent import HostItem
from tb.uvm.pins import cycles
from tb.uvm.sequences.base import CoreSequence
from yolith.hardware.registers import TRACE_WINDOW


class Frames(CoreSequence):
    """Runs the cases with no reset between them, and changes to the next memory profile for each."""

    memories: tuple[str, ...] = ("quick",)

    async def body(self) -> None:
        for case, profile in zip(self.cases, cycle(self.memories)):
            self.use_memory(profile)
            await self.load(case)
            await self.run_frame()


class EveryMemory(CoreSequence):
    """Each case against every one of the memories, from a host that stalls too."""

    memories: tuple[str, ...]

    async def body(self) -> None:
        self.stall_host(4)
        for case in self.cases:
            await self.load(case)
            for profile in self.memories:
                self.use_memory(profile)
                await self.run_frame()


class BehindXdma(EveryMemory):
    """First reads the offsets at which XDMA's driver looks for its own registers in each BAR, then runs frames."""

    async def body(self) -> None:
        for offset in (0x2000, 0x3000):
            item = await self.access(HostItem(offset))
            assert (item.response, item.data) == (AxiResp.OKAY, 0)
        await super().body()
        await cycles(20)
        assert not self.env.interrupt.high, "the request outlasts the interrupt"


class OnAxi3(EveryMemory):
    async def body(self) -> None:
        await super().body()
        assert cocotb.top.m_axi_wid.value == cocotb.top.m_axi_awid.value


class Stream(CoreSequence):
    """Pictures A, B, A through the driver's two slots, which uploads one while another runs; then the next model."""

    async def body(self) -> None:
        for case in self.cases:
            await self.load(case)
            order = [0, 1, 0]
            for picture in order:
                self.env.scoreboard.expect(case, picture)
            frames = await self.call(list, self.driver.stream([case.pictures[picture] for picture in order]))
            for picture, frame in zip(order, frames, strict=True):
                self.check_outputs(frame.outputs, picture)


class BackPressure(CoreSequence):
    """Memory takes every request but answers late. Then it stalls each channel, one at a time, for a long time."""

    async def body(self) -> None:
        for case in self.cases:
            await self.load(case)
            self.use_memory("far")
            await self.run_frame()
            self.use_memory("quick")
            holding = cocotb.start_soon(self.hold_each_channel(case.program.estimated_cycles // 2))
            await self.run_frame()
            holding.cancel()
            for staller in self.memory.stallers.values():
                staller.hold(False)

    async def hold_each_channel(self, length: int) -> None:
        for channel in ("b", "w", "aw", "r", "ar"):
            bursts = self.monitor.ended[True]
            await self.until(lambda: self.monitor.ended[True] > bursts, "a write")  # noqa: B023
            self.memory.stallers[channel].hold()
            await cycles(length)
            self.memory.stallers[channel].hold(False)


class UnwrittenTrace(CoreSequence):
    """Reads RAM that nothing has written, which is the one way to get an unknown out of a sound core."""

    async def body(self) -> None:
        await self.access(HostItem(TRACE_WINDOW))
