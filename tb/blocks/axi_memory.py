"""Memory on the pins of yolith_memory_port, which checks AXI's rules as it goes."""

from collections import deque

from tb.blocks.bench import Agent, Sink, Source
from tb.blocks.words import noise


class AxiMemory(Agent):
    """A word that was never written holds `noise` of its address. `errors` has a response for some byte addresses."""

    def __init__(self, bench, pace):
        self.ar, self.aw = (
            Sink(
                bench, f"m_axi_{name}valid", f"m_axi_{name}ready", (f"m_axi_{name}addr", f"m_axi_{name}len"), pace.stall
            )
            for name in ("ar", "aw")
        )
        self.w = Sink(bench, "m_axi_wvalid", "m_axi_wready", ("m_axi_wdata", "m_axi_wstrb", "m_axi_wlast"), pace.stall)
        self.r = Source(
            bench, "m_axi_rvalid", "m_axi_rready", ("m_axi_rdata", "m_axi_rresp", "m_axi_rlast"), idle=pace.idle
        )
        self.b = Source(bench, "m_axi_bvalid", "m_axi_bready", "m_axi_bresp", idle=pace.idle)
        super().__init__(bench)
        self.size = len(bench.dut.m_axi_wstrb)
        self.written, self.errors, self.reads, self.writes = {}, {}, [], deque()

    @property
    def quiet(self):
        offered = (sink.stalled for sink in (self.ar, self.aw, self.w))
        return not (self.r.items or self.b.items or self.writes or self.w.items or any(offered))

    def read(self, address, size):
        original = b"".join(noise(address // 16 + i).to_bytes(16, "little") for i in range(2))[address % 16 :]
        return int.from_bytes(bytes(self.written.get(address + i, original[i]) for i in range(size)), "little")

    def _beats(self, address, length):
        assert length < 16, "a burst has more than 16 beats"
        assert address % 4096 + self.size * (length + 1) <= 4096, "a burst crosses 4 KB"
        return range(address, address + self.size * (length + 1), self.size)

    def sample(self):
        if self.ar.items:
            beats = self._beats(*self.ar.items.pop())
            self.reads.append(beats)
            self.r.items += [(self.read(at, self.size), self.errors.get(at, 0), at == beats[-1]) for at in beats]
        if self.aw.items:
            self.writes.append(self._beats(*self.aw.items.pop()))
        if self.writes and len(self.w.items) >= len(self.writes[0]):
            beats = self.writes.popleft()
            for at in beats:
                data, strobes, last = self.w.items.pop(0)
                assert last == (at == beats[-1]), "WLAST is wrong"
                self.written |= {at + i: data >> 8 * i & 255 for i in range(self.size) if strobes >> i & 1}
            self.b.items.append(max(self.errors.get(at, 0) for at in beats))
