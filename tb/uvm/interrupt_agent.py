"""The interrupt pin, and the check that no output is ever unknown."""

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, First, RisingEdge, Timer, ValueChange
from pyuvm import uvm_agent, uvm_analysis_port, uvm_monitor

from tb.uvm.pins import PERIOD_NS, ProtocolError, between_resets, interrupt_pin, now

OUTPUTS = (
    *(f"s_axil_{name}" for name in ("awready", "wready", "bresp", "bvalid", "arready", "rdata", "rresp", "rvalid")),
    *(f"m_axi_{port}{name}" for port in ("ar", "aw") for name in ("id", "addr", "len", "size", "burst", "valid")),
    *(f"m_axi_{name}" for name in ("wdata", "wstrb", "wlast", "wvalid", "bready", "rready")),
)


class InterruptAgent(uvm_agent):
    def build_phase(self) -> None:
        self.raised = uvm_analysis_port("raised", self)  # the cycle of each rise
        self.last_rise: int | None = None

    @property
    def high(self) -> bool:
        return bool(interrupt_pin().value)

    async def wait(self, cycles: int) -> bool:
        if not self.high:
            await First(RisingEdge(interrupt_pin()), Timer(cycles * PERIOD_NS, "ns"))
        return self.high

    async def run_phase(self) -> None:
        await between_resets(lambda: [self._watch()])

    async def _watch(self) -> None:
        while True:
            await RisingEdge(interrupt_pin())
            self.last_rise = now()
            self.raised.write(self.last_rise)


class XdmaAgent(uvm_agent):
    """Acknowledges each interrupt request on a clock of its own, if the top has one."""

    async def run_phase(self) -> None:
        dut = cocotb.top
        if not hasattr(dut, "host_clk"):
            return
        dut.msi_enable.value, dut.usr_irq_ack.value = 1, 0
        Clock(dut.host_clk, 12_346, "ps", impl="gpi").start()
        while True:
            await RisingEdge(dut.usr_irq_req)
            for level in (0, 1, 0):
                await FallingEdge(dut.host_clk)
                dut.usr_irq_ack.value = level


class UnknownMonitor(uvm_monitor):
    """No output may be X or Z once reset has ended, valid or not. Verilator has only two states."""

    async def run_phase(self) -> None:
        if not cocotb.SIM_NAME.startswith("Verilator"):
            await between_resets(lambda: [self._watch(name) for name in (interrupt_pin()._name, *OUTPUTS)])

    async def _watch(self, name: str) -> None:
        pin = cocotb.top[name]
        while pin.value.is_resolvable:
            await ValueChange(pin)
        raise ProtocolError(f"{name} is unknown: {pin.value}")
