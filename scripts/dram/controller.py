"""Generates LiteDRAM's controller for 64-bit DDR3-1600, from its AXI port to its DFI port, with its usual settings."""

import re

from litedram.core.controller import ControllerSettings, LiteDRAMController
from litedram.core.crossbar import LiteDRAMCrossbar
from litedram.core.refresher import Refresher
from litedram.frontend.axi import LiteDRAMAXI2Native, LiteDRAMAXI2NativeR, LiteDRAMAXI2NativeW, LiteDRAMAXIPort
from litedram.modules import MT41K256M16
from litedram.phy.model import get_sdram_phy_settings
from litex.gen.fhdl.verilog import convert
from litex.soc.interconnect.stream import Endpoint
from migen import Cat, ClockDomain, Module, Signal

TOP = "litedram"
CLOCK_MHZ = 200
PHY = get_sdram_phy_settings("DDR3", 64, CLOCK_MHZ * 1e6)  # the latencies of LiteDRAM's 7-series PHY
SIZE = 2**31  # four chips side by side
REFRESH_CYCLES = 1560  # 7.8 us, which is a maximum; LiteDRAM would round up
BUFFER = 16  # beats in each direction; LiteDRAM's default
INCREMENT, WHOLE_BEAT = 1, 6  # AxBURST and AxSIZE


def verilog(split: bool) -> str:
    """With `split`, reads and writes each have a port of the crossbar. Otherwise their bursts share one port."""
    chip = MT41K256M16(CLOCK_MHZ * 1e6, "1:4", speedgrade="1600")
    chip.timing_settings.tREFI = REFRESH_CYCLES
    settings = ControllerSettings(refresh_cls=_later_refresher)
    controller = LiteDRAMController(PHY, chip.geom_settings, chip.timing_settings, CLOCK_MHZ * 1e6, settings)
    crossbar = LiteDRAMCrossbar(controller.interface)
    axi = LiteDRAMAXIPort(data_width=controller.interface.data_width, address_width=32)
    top, domain = Module(), ClockDomain("sys")
    top.clock_domains.cd_sys = domain
    top.submodules += controller, crossbar
    if split:
        for half in LiteDRAMAXI2NativeW, LiteDRAMAXI2NativeR:
            front = half(axi, crossbar.get_port(), BUFFER, base_address=0)
            top.submodules += front
            top.comb += front.cmd_grant.eq(1)
    else:
        top.submodules += LiteDRAMAXI2Native(axi, crossbar.get_port(), BUFFER, BUFFER)
    for channel in axi.ar, axi.aw:
        top.comb += channel.burst.eq(INCREMENT), channel.size.eq(WHOLE_BEAT)

    def channels(**fields: str) -> dict[str, Signal]:
        return {name + each: getattr(getattr(axi, name), each) for name in fields for each in fields[name].split()}

    phases = controller.dfi.phases
    inputs = channels(ar="valid addr len", r="ready", aw="valid addr len", w="valid data strb last", b="ready")
    inputs["dfi_read_data"] = Cat(*(phase.rddata for phase in phases))
    outputs = channels(ar="ready", r="valid data", aw="ready", w="ready", b="valid")
    outputs["dfi_write_data"] = Cat(*(phase.wrdata for phase in phases))
    outputs["dfi_write_mask"] = Cat(*(phase.wrdata_mask for phase in phases))
    for index, phase in enumerate(phases):
        outputs[f"dfi_command{index}"] = Cat(phase.address, phase.bank, phase.we_n, phase.cas_n, phase.ras_n)
    ports = {name: Signal(len(value), name_override=name) for name, value in (inputs | outputs).items()}
    top.comb += [value.eq(ports[name]) for name, value in inputs.items()]
    top.comb += [ports[name].eq(value) for name, value in outputs.items()]
    # LiteX's form for simulators. Its comments hold the time of day, which would defeat the cache.
    text = str(convert(top, {domain.clk, domain.rst, *ports.values()}, name=TOP, regular_comb=False))
    return re.sub(r"^//.*\n", "", text, flags=re.MULTILINE)


def _later_refresher(settings: ControllerSettings, **options: float) -> Module:
    """LiteDRAM's refresher, delayed by a cycle, since it can otherwise close a row sooner than tRAS allows."""
    outer, inner = Module(), Refresher(settings, **options)
    outer.submodules += inner
    outer.cmd = Endpoint(inner.cmd.description)
    outer.comb += inner.cmd.connect(outer.cmd, omit={"ready"})
    outer.sync += inner.cmd.ready.eq(outer.cmd.ready)
    return outer
