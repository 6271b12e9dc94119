"""Adds a core to a LiteX SoC, with the gateway through which the SoC's link drives it."""

from litedram.frontend.axi import LiteDRAMAXI2Native
from litex.gen import LiteXModule
from litex.soc.integration.soc import LiteXSoC
from litex.soc.interconnect import axi, wishbone
from migen import Cat, ClockSignal, Instance, ResetSignal, Signal

from yolith.hardware import gateway, registers
from yolith.hardware.gateway import Status
from yolith.hardware.ports import CORE_PORTS
from yolith.hardware.sources import core_sources, defines
from yolith.hardware.targets import Target
from yolith.system import dram
from yolith.system.attachments import DmaStreams, Window
from yolith.system.executor import CELL_BITS, Executor
from yolith.system.packets import Inbox, Sealer

SOURCE = "yolith_core.sv"
NAME = "yolith"
DOORBELL_PAGE = 31  # the last page of registers in a SoC of the usual size


def source(target: Target, portable: bool = False) -> str:
    """All of the core's Verilog as one file, since the vendors' tools differ on how defines pass between files."""
    settings = "".join(f"`define {each}\n" for each in defines("generic" if portable else target.family))
    return settings + "".join(path.read_text(encoding="utf-8") for path in core_sources())


def add(soc: LiteXSoC, target: Target) -> None:
    """The SoC must have its DRAM and its link, from `links.Linked`. Its platform must be given SOURCE."""
    assert target.dsp_rate == 1
    soc.ddrctrl = dram.Readiness(has_bios=soc.cpu_type is not None)
    soc.csr.add(NAME, DOORBELL_PAGE)
    soc.add_module(NAME, Accelerator(soc, target))


class Core(LiteXModule):
    """The core, with its registers on a Wishbone bus and its memory port on the DRAM, from address 0."""

    def __init__(self, soc: LiteXSoC, target: Target) -> None:
        self.irq = Signal()
        self.registers = wishbone.Interface(address_width=registers.ADDRESS_BITS, addressing="byte")
        buses = {
            "s_axil": axi.AXILiteInterface(address_width=registers.ADDRESS_BITS),
            "m_axi": axi.AXIInterface(data_width=target.axi_bits, id_width=1),
        }
        self.port = dram.Port(soc, target.axi_bits)
        self.submodules += axi.Wishbone2AXILite(self.registers, buses["s_axil"])
        self.submodules += LiteDRAMAXI2Native(buses["m_axi"], self.port.user)

        pins = {"clk": ClockSignal(), "rst": ResetSignal(), "irq": self.irq, "clk2x": 0}
        for port in CORE_PORTS:
            if port.bus:
                channel = port.signal[: 2 if port.signal.startswith("a") else 1]
                pins[port.name] = getattr(getattr(buses[port.bus], channel), port.signal.removeprefix(channel))
        connections = {f"{port.direction[0]}_{port.name}": pins[port.name] for port in CORE_PORTS}
        parameters = {f"p_{name}": Instance.PreformattedParam(value) for name, value in target.parameters.items()}
        self.specials += Instance("yolith_core", **parameters, **connections)


class Accelerator(LiteXModule):
    def __init__(self, soc: LiteXSoC, target: Target) -> None:
        self.core = Core(soc, target)
        self.port = dram.Port(soc, CELL_BITS)
        self.inbox = Inbox()
        self.executor = Executor(self.port.user, self.core.registers, self.core.irq)
        self.sealer = Sealer()
        self.comb += self.inbox.source.connect(self.executor.sink), self.executor.source.connect(self.sealer.sink)

        ticks = Signal(32)
        self.sync += ticks.eq(ticks + 1)
        status = {
            Status.IDENTITY: gateway.IDENTITY,
            Status.POSITION: self.inbox.position,
            Status.TICKS: ticks,
            Status.FLAGS: Cat(soc.ddrctrl.init_done.storage, soc.ddrctrl.init_error.storage),
            Status.CLOCK_HZ: int(soc.sys_clk_freq),
            Status.MEMORY_BYTES: target.memory.size,
            Status.DOORBELL: soc.mem_map["csr"] + DOORBELL_PAGE * soc.csr.paging,
        }
        ends = self.inbox, self.sealer.source, [status[each] for each in Status]
        self.link = DmaStreams(soc.pcie_dma0, *ends) if soc.link.kind == "pcie" else Window(soc.bridge, *ends)
