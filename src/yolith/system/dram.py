"""Gives the core and the gateway their ports on the SoC's LiteDRAM controller."""

from litedram.common import LiteDRAMNativePort
from litedram.frontend.adapter import LiteDRAMNativePortConverter
from litex.gen import LiteXModule
from litex.soc.integration.soc import LiteXSoC
from litex.soc.interconnect import stream
from litex.soc.interconnect.csr import CSRStorage
from migen import Array, Cat, If, Mux, Replicate, log2_int

from yolith.hardware.targets import Memory

MAX_BYTES = 1 << 30
ACCESSES_IN_FLIGHT = 32
EFFICIENCY = 0.75  # the share of a controller's peak rate that the core's bursts reach, as `make system` shows


def controller_bits(soc: LiteXSoC) -> int:
    """The bits that the controller moves in a cycle, without those that a module has for error correction."""
    return 1 << int(soc.sdram.crossbar.controller.data_width).bit_length() - 1


def memory(soc: LiteXSoC, axi_bits: int) -> Memory:
    """What the compiler should expect of this DRAM behind a memory port of `axi_bits`."""
    cycles_per_access = soc.sdram.controller.settings.timing.tCCD or 1
    peak = min(controller_bits(soc) // cycles_per_access, axi_bits) // 8
    size = min(soc.bus.regions["main_ram"].size, MAX_BYTES)
    return Memory(max(1, round(EFFICIENCY * peak)), charge_bytes=32, latency=30, size=size)


class Port(LiteXModule):
    """A port of any width. `user` is the side that its user drives."""

    def __init__(self, soc: LiteXSoC, bits: int) -> None:
        native = soc.sdram.crossbar.get_port()
        native.data_width = controller_bits(soc)
        more_address_bits = log2_int(native.data_width) - log2_int(bits)
        self.user = LiteDRAMNativePort("both", native.address_width + more_address_bits, bits)
        if bits < native.data_width:
            self._narrow(native, more_address_bits)
        else:
            self.converter = LiteDRAMNativePortConverter(self.user, native)

    def _narrow(self, native: LiteDRAMNativePort, lane_bits: int) -> None:
        """Makes each access one access of the controller's, to one lane of its word.

        LiteDRAM's own converter for this direction takes write data before its command, which its AXI front end does
        not allow for, and holds a write back until another follows.
        """
        user, lanes = self.user, range(1 << lane_bits)
        self.written, self.read = written, read = [
            stream.SyncFIFO([("lane", lane_bits)], ACCESSES_IN_FLIGHT) for _ in range(2)
        ]
        parts = Array(native.rdata.data[lane * user.data_width :][: user.data_width] for lane in lanes)
        self.comb += [
            If(written.sink.ready & read.sink.ready, user.cmd.connect(native.cmd, keep={"valid", "ready"})),
            native.cmd.we.eq(user.cmd.we),
            native.cmd.addr.eq(user.cmd.addr[lane_bits:]),
            written.sink.valid.eq(user.cmd.valid & user.cmd.ready & user.cmd.we),
            read.sink.valid.eq(user.cmd.valid & user.cmd.ready & ~user.cmd.we),
            written.sink.lane.eq(user.cmd.addr),
            read.sink.lane.eq(user.cmd.addr),
            user.wdata.connect(native.wdata, keep={"valid", "ready"}),
            native.wdata.data.eq(Replicate(user.wdata.data, len(lanes))),
            native.wdata.we.eq(Cat(Mux(written.source.lane == lane, user.wdata.we, 0) for lane in lanes)),
            written.source.ready.eq(native.wdata.ready),
            native.rdata.connect(user.rdata, keep={"valid", "ready"}),
            user.rdata.data.eq(parts[read.source.lane]),
            read.source.ready.eq(native.rdata.valid),
        ]


class Readiness(LiteXModule):
    """LiteX's BIOS reports its test of the DRAM to these registers, if the SoC has them under the name `ddrctrl`."""

    def __init__(self, has_bios: bool) -> None:
        self.init_done = CSRStorage(reset=not has_bios, name="init_done")
        self.init_error = CSRStorage(name="init_error")
