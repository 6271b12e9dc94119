"""What the agents share at the level of pins: time, reset, and the valid/ready handshake."""

import random
from collections.abc import Callable, Coroutine
from types import SimpleNamespace

import cocotb
from cocotb.handle import LogicObject
from cocotb.simtime import get_sim_time
from cocotb.triggers import Event, FallingEdge, RisingEdge, Timer
from cocotbext.axi.stream import StreamSink

PERIOD_NS = 10


class ProtocolError(AssertionError):
    """The core broke a rule of one of its ports."""


def now() -> int:
    """The simulated time, in cycles."""
    return int(get_sim_time("ns")) // PERIOD_NS


async def cycles(count: int) -> None:
    """Waits for so many cycles. Unlike ClockCycles, it wakes only once however long the wait is."""
    if count > 0:
        await Timer(count * PERIOD_NS, "ns")


def reset_pin() -> tuple[LogicObject, bool]:
    """The top's reset pin, and the level that resets it, since a board's wrapper has `resetn`."""
    dut = cocotb.top
    return (dut.resetn, False) if hasattr(dut, "resetn") else (dut.rst, True)


def interrupt_pin() -> LogicObject:
    dut = cocotb.top
    return dut.usr_irq_req if hasattr(dut, "usr_irq_req") else dut.irq


async def between_resets(start: Callable[[], list[Coroutine]]) -> None:
    """Runs what `start` returns whenever the core is out of reset."""
    pin, active = reset_pin()
    begins, ends = (RisingEdge(pin), FallingEdge(pin)) if active else (FallingEdge(pin), RisingEdge(pin))
    while True:
        await ends
        tasks = [cocotb.start_soon(each) for each in start()]
        await begins
        for task in tasks:
            task.cancel()


async def watch(
    prefix: str, fields: tuple[str, ...], report: Callable[[SimpleNamespace], None], early: bool = False
) -> None:
    """Reports each transfer on a channel, such as `m_axi_aw`, and checks that it holds still while stalled.

    A transfer has the `fields`, and `stalled`. With `early` it is reported as soon as it is offered.
    """
    dut = cocotb.top
    valid, ready, edge = dut[f"{prefix}valid"], dut[f"{prefix}ready"], RisingEdge(dut.clk)
    pins = [dut[prefix + name] for name in fields]
    while True:
        if not valid.value:
            await RisingEdge(valid)
        await edge
        if not valid.value:
            continue
        offered = [pin.value for pin in pins]
        transfer = SimpleNamespace(**dict(zip(fields, map(int, offered), strict=True)), stalled=not ready.value)
        if early:
            report(transfer)
        while not ready.value:
            await edge
            if not valid.value or [pin.value for pin in pins] != offered:
                raise ProtocolError(f"{prefix} changed while it was stalled")
        if not early:
            report(transfer)


class Staller:
    """Pauses a channel of cocotbext-axi at random, or until further notice. It sleeps while the channel is idle."""

    def __init__(self, channel) -> None:
        self._channel = channel
        self._random = random.Random(random.getrandbits(32))
        self._changed = Event()
        self._longest = 0
        self._held = False
        cocotb.start_soon(self._run())

    def stall(self, longest: int) -> None:
        """Sets the longest stall, in cycles, or 0 for none. Short bursts of traffic pass between stalls."""
        self._longest = longest
        self._changed.set()

    def hold(self, held: bool = True) -> None:
        self._held = self._channel.pause = held

    async def _run(self) -> None:
        channel = self._channel
        while True:
            if not self._longest:
                self._changed.clear()
                await self._changed.wait()
                continue
            channel.pause = True
            if not isinstance(channel, StreamSink):
                await channel.active_event.wait()
            elif channel.valid.value != 1:
                await RisingEdge(channel.valid)
            await cycles(self._random.randint(1, self._random.randint(1, max(self._longest, 1))))
            channel.pause = self._held
            await cycles(self._random.randint(2, 8))
