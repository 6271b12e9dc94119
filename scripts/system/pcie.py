"""Puts a twin behind cocotbext-pcie's root complex, which enumerates it and exchanges TLPs with it.

cocotb needs a simulator to keep its time, so Icarus runs an empty design, and the twin is clocked in step with it.
"""

import mmap
import os
import pickle
from pathlib import Path
from typing import Any

import cocotb
from cocotb.task import bridge, resume
from cocotb.triggers import Event, First, Timer
from cocotbext.pcie.core import Device, Endpoint, RootComplex
from cocotbext.pcie.core.caps import MsiCapability
from cocotbext.pcie.core.tlp import Tlp, TlpType

from scripts.system import twin
from scripts.system.bench import JOB, Bench
from scripts.system.simulator import Simulator
from yolith.hardware.gateway import DMA_BUFFER_BYTES
from yolith.runtime.litex.pcie import BUFFERS, DmaChannel, Request

SLICE = 50  # the most cycles that the twin runs ahead of the root complex
LINK_SPEED, LINK_WIDTH = 2, 4
WAKING_NS = 10_000  # an assumed time for the host to wake a process after an interrupt
RING_BYTES = BUFFERS * DMA_BUFFER_BYTES


class Card(Device):
    """The hard block: it answers for the configuration space, and passes all else to and from the twin."""

    def __init__(self, simulator: Simulator) -> None:
        super().__init__()
        self._simulator, self.function, self._msi = simulator, Endpoint(), MsiCapability()
        self.function.vendor_id, self.function.device_id = 0x10EE, 0x7024
        self.function.pcie_cap.max_payload_size_supported = 2
        self._msi.msi_64bit_address_capable = 1
        self.function.register_capability(self._msi)
        self.function.configure_bar(0, twin.BAR0_BYTES)
        self.append_function(self.function)
        self.upstream_port.max_link_speed, self.upstream_port.max_link_width = LINK_SPEED, LINK_WIDTH

    async def upstream_recv(self, tlp: Tlp) -> None:
        in_bar = tlp.fmt_type in (TlpType.MEM_READ, TlpType.MEM_WRITE) and self.function.match_bar(tlp.address)
        if in_bar or tlp.is_completion():
            self._simulator.send(bytes(tlp.pack()))
            tlp.release_fc()
        else:
            await super().upstream_recv(tlp)

    async def run(self) -> None:
        while True:
            before = self._simulator.cycles
            message = self._simulator.receive(before + SLICE)
            if cycles := self._simulator.cycles - before:
                await Timer(round(cycles * 1e12 / self._simulator.twin.clock_hz), "ps")
            if message:
                assert len(message) <= 16 + twin.MAX_PAYLOAD and self.function.bus_master_enable
                await self.upstream_send(Tlp.unpack(message))
            elif message is not None:
                await self._msi.issue_msi_interrupt()


class KernelDriver:
    """Does to the card what LitePCIe's Linux driver does for each call, as the back end's `Node`."""

    def __init__(self, root: RootComplex, device: Any, registers: dict[str, int]) -> None:
        self._bar, self._registers = device.bar_window[0], registers
        self._rings = {name: root.mem_pool.alloc_region(RING_BYTES) for name in ("reader", "writer")}
        self._enabled = dict.fromkeys(self._rings, 0)
        self._hardware_count = self._software_count = self.interrupts = self.timeouts = 0
        self._woken, self._pending = Event(), Event()
        device.request_irq(0, self._interrupt)
        cocotb.start_soon(self._handle_interrupts())

    def ioctl(self, code: int, argument: bytes) -> bytes:
        (request,) = (each for each in Request if each.code == code)
        fields = request.layout.unpack(argument)
        return request.layout.pack(*resume(self._ioctl)(request, fields) or fields)

    def map(self, offset: int, size: int) -> mmap.mmap:
        assert size == RING_BYTES
        return self._rings["writer" if offset else "reader"].mem  # type: ignore[no-any-return]

    def wait(self, milliseconds: int) -> bool:
        return resume(self._poll)(milliseconds)

    def close(self) -> None:
        for name in self._rings:
            resume(self._switch)(name, 0)

    async def _ioctl(self, request: Request, fields: tuple[int, ...]) -> tuple[int, ...] | None:
        match request:
            case Request.REGISTER:
                assert fields[2], "the back end only writes registers"
                await self._bar.write_dword(fields[0] - self._registers["csr_base"], fields[1])
            case Request.LOOPBACK:
                await self._write("pcie_dma0_loopback_enable", fields[0])
            case Request.READER | Request.WRITER:
                await self._switch(request.name.lower(), fields[0])
            case Request.RINGS:
                return 0, DMA_BUFFER_BYTES, BUFFERS, RING_BYTES, DMA_BUFFER_BYTES, BUFFERS
            case Request.LOCK:
                return *fields[:4], 1, 1
            case Request.WRITER_COUNT:
                self._software_count = fields[0]
        return None

    async def _switch(self, name: str, enable: int) -> None:
        if enable == self._enabled[name]:
            return
        self._enabled[name], dma = enable, f"pcie_dma0_{name}"
        if enable:
            for register, value in (("enable", 0), ("table_reset", 1), ("table_loop_prog_n", 0)):
                await self._write(f"{dma}_{register}", value)
            for offset in range(0, RING_BYTES, DMA_BUFFER_BYTES):
                high, low = divmod(self._rings[name].get_absolute_address(offset), 2**32)
                await self._write(f"{dma}_table_value", 1 << 25 | DMA_BUFFER_BYTES)
                await self._write(f"{dma}_table_value", low, 4)
                await self._write(f"{dma}_table_we", high)
            await self._write(f"{dma}_table_loop_prog_n", 1)
            await self._write(f"{dma}_enable", 1)
        bit, mask = 1 << self._registers[f"{dma}_interrupt"], await self._read("pcie_msi_enable")
        await self._write("pcie_msi_enable", mask | bit if enable else mask & ~bit)
        if not enable:
            await self._write(f"{dma}_table_loop_prog_n", 0)
            await self._write(f"{dma}_table_reset", 1)
            await Timer(1, "ms")
            await self._write(f"{dma}_enable", 0)
            await self._write(f"{dma}_table_reset", 1)
        if name == "writer":
            self._hardware_count = self._software_count = 0

    async def _interrupt(self) -> None:
        self._pending.set()

    async def _handle_interrupts(self) -> None:
        while True:
            await self._pending.wait()
            self._pending.clear()
            self.interrupts += 1
            vector = await self._read("pcie_msi_vector") & await self._read("pcie_msi_enable")
            for name in self._rings:
                if vector >> self._registers[f"pcie_dma0_{name}_interrupt"] & 1:
                    loops, index = divmod(await self._read(f"pcie_dma0_{name}_table_loop_status"), 2**16)
                    if name == "writer":
                        self._hardware_count = loops * BUFFERS + index
                        self._woken.set()
            await self._write("pcie_msi_clear", vector)

    async def _poll(self, milliseconds: int) -> bool:
        async def expire() -> None:
            await Timer(milliseconds, "ms")

        timer = cocotb.start_soon(expire())
        while not (readable := self._hardware_count - self._software_count > 2) and not timer.done():
            self._woken.clear()
            await First(self._woken.wait(), timer.complete)
        timer.cancel()
        self.timeouts += not readable
        await Timer(WAKING_NS, "ns")
        return readable

    async def _read(self, name: str) -> int:
        return int(await self._bar.read_dword(self._registers[name] - self._registers["csr_base"]))

    async def _write(self, name: str, value: int, offset: int = 0) -> None:
        await self._bar.write_dword(self._registers[name] + offset - self._registers["csr_base"], value)


@cocotb.test()
async def run_job(_: object) -> None:
    path = Path(os.environ[JOB])
    described, work = pickle.loads(path.read_bytes())
    simulator, root = Simulator(described), RootComplex()
    card = Card(simulator)
    root.max_payload_size = twin.MAX_PAYLOAD.bit_length() - 8
    root.make_port().connect(card)
    cocotb.start_soon(card.run())
    await root.enumerate()
    assert int(card.function.pcie_id) == twin.PCIE_ID
    device = root.find_device(card.function.pcie_id)
    await device.enable_device()
    await device.set_master()
    await device.alloc_irq_vectors(1, 1)
    driver = KernelDriver(root, device, described.registers)
    result = await bridge(lambda: work(Bench(simulator, driver, DmaChannel(driver, "the simulated card"))))()
    path.with_suffix(".result").write_bytes(pickle.dumps(result))
