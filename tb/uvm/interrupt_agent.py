"""The interrupt pin, and the check that no output is ever unknown."""

import cocotb
from cocotb.triggers import First, RisingEdge, Timer, ValueChange
from pyuvm import uvm_agent, uvm_analysis_port, uvm_monitor

from tb.uvm.pins import PERIOD_NS, ProtocolError, between_resets, now

OUTPUTS = (
    "irq",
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
        return bool(cocotb.top.irq.value)

    async def wait(self, cycles: int) -> bool:
        if not self.high:
            await First(RisingEdge(cocotb.top.irq), Timer(cycles * PERIOD_NS, "ns"))
        return self.high

    async def run_phase(self) -> None:
        await between_resets(lambda: [self._watch()])

    async def _watch(self) -> None:
        while True:
            await RisingEdge(cocotb.top.irq)
            self.last_rise = now()
            self.raised.write(self.last_rise)


class UnknownMonitor(uvm_monitor):
    """No output may be X or Z once reset has ended, valid or not. Verilator has only two states."""

    async def run_phase(self) -> None:
        if not cocotb.SIM_NAME.startswith("Verilator"):
            await between_resets(lambda: [self._watch(name) for name in OUTPUTS])

    async def _watch(self, name: str) -> None:
        pin = cocotb.top[name]
        while pin.value.is_resolvable:
            await ValueChange(pin)
        raise ProtocolError(f"{name} is unknown: {pin.value}")
