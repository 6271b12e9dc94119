"""The gateware that runs the commands of `hardware.gateway` on the core's registers and on the DRAM."""

from litedram.common import LiteDRAMNativePort
from litedram.frontend.dma import LiteDRAMDMAReader, LiteDRAMDMAWriter
from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from migen import FSM, Case, Cat, If, NextState, NextValue, Signal

from yolith.hardware import gateway
from yolith.hardware.gateway import Operation
from yolith.hardware.layout import WORD
from yolith.system.packets import REPLIES, WORDS, field

CELL_BITS = 8 * WORD
WORDS_PER_CELL = CELL_BITS // 32
READS_IN_FLIGHT, WRITES_IN_FLIGHT = 16, 16


class Widener(LiteXModule):
    """Restores the zero bytes that the host left out, of which only `kept` in each word were sent.

    It takes no more words than the cells that it is asked for need.
    """

    def __init__(self, kept: Signal) -> None:
        self.sink, self.source = sink, source = stream.Endpoint(WORDS), stream.Endpoint(WORDS)
        self.phase = phase = Signal(max=WORDS_PER_CELL)
        earlier = Signal(32)
        single = {n: source.data.eq((earlier if n else sink.data)[8 * n :][:8]) for n in range(4)}
        triple = {n: source.data.eq(Cat(earlier, sink.data)[32 - 8 * n :][:24]) for n in range(4)}
        needs_word = Signal()
        self.comb += [
            Case(
                kept,
                {
                    1: [needs_word.eq(phase == 0), Case(phase, single)],
                    3: [needs_word.eq(phase != 3), Case(phase, triple)],
                    "default": [needs_word.eq(1), source.data.eq(sink.data)],
                },
            ),
            source.valid.eq(sink.valid | ~needs_word),
            sink.ready.eq(source.ready & needs_word),
        ]
        self.sync += If(source.valid & source.ready, phase.eq(phase + 1), If(needs_word, earlier.eq(sink.data)))


class Scanner(LiteXModule):
    """Gives a bit for each cell: whether any of its bytes exceeds its limit. `load` shifts in a word of the limits."""

    def __init__(self, limit: Signal) -> None:
        self.sink = sink = stream.Endpoint(WORDS)
        self.load = Signal()
        self.by_word = stream.Buffer([("data", 1)], pipe_ready=True)
        self.by_cell = stream.Converter(1, WORDS_PER_CELL)
        self.packed = stream.Converter(1, gateway.CELLS_PER_SCAN_WORD)
        self.source = self.packed.source

        limits, signs = Signal(CELL_BITS), 0x8080_8080  # with their signs inverted, bytes compare as unsigned numbers
        values, bars = sink.data ^ signs, limits[:32] ^ signs
        above = Cat(values[bit : bit + 8] > bars[bit : bit + 8] for bit in range(0, 32, 8))
        self.sync += [
            If(self.load, limits.eq(Cat(limits[32:], limit))),
            If(sink.valid & sink.ready, limits.eq(Cat(limits[32:], limits[:32]))),
        ]
        self.comb += [
            sink.connect(self.by_word.sink, keep={"valid", "ready"}),
            self.by_word.sink.data.eq(above != 0),
            self.by_word.source.connect(self.by_cell.sink),
            self.by_cell.source.connect(self.packed.sink, keep={"valid", "ready"}),
            self.packed.sink.data.eq(self.by_cell.source.data != 0),
        ]


class Executor(LiteXModule):
    """Runs whole packets from `sink`, and gives their replies to `source`, each ended by its packet's check word.

    It moves one word a cycle. `dram` is a port as wide as a cell, and `registers` is addressed in bytes.
    """

    def __init__(self, dram: LiteDRAMNativePort, registers: wishbone.Interface, irq: Signal) -> None:
        self.sink, self.source = sink, source = stream.Endpoint(WORDS), stream.Endpoint(REPLIES)
        self.fsm = fsm = FSM(reset_state="HEADER")
        self.operation, self.step = Signal(gateway.OPERATION[1]), Signal(gateway.STEP[1])
        self.address = Signal(32)
        self.count = Signal(gateway.COUNT[1])  # the registers or cells that are still to be addressed
        self.left = Signal(gateway.COUNT[1] + 2)  # the words that are still to be moved

        self.sync += [
            If(source.valid & source.ready, source.offset.eq(source.offset + 1)),
            If(fsm.ongoing("HEADER"), source.offset.eq(field(sink.data, gateway.REPLY_OFFSET))),
        ]
        fsm.act("HEADER", sink.ready.eq(1), If(sink.valid, NextState("COMMAND")))
        fsm.act(
            "COMMAND",
            NextValue(self.operation, field(sink.data, gateway.OPERATION)),
            NextValue(self.count, field(sink.data, gateway.COUNT)),
            NextValue(self.step, field(sink.data, gateway.STEP)),
            sink.ready.eq(~sink.last),
            If(sink.valid, If(sink.last, NextState("CHECK")).Else(NextState("ADDRESS"))),
        )
        fsm.act("CHECK", sink.connect(source), If(source.ready, NextState("HEADER")))
        fsm.act(
            "ADDRESS",
            sink.ready.eq(1),
            NextValue(self.address, sink.data),
            NextValue(self.left, Cat(0, 0, self.count)),
            If(sink.valid, Case(self.operation, {each.value: NextState(each.name) for each in Operation})),
        )
        self._access_registers(registers)
        self._wait(irq)
        reads, writes = (LiteDRAMNativePort(mode, dram.address_width, CELL_BITS) for mode in ("read", "write"))
        self._write_memory(writes)
        self._read_memory(reads)
        self.comb += [
            If(writes.cmd.valid, writes.cmd.connect(dram.cmd)).Else(reads.cmd.connect(dram.cmd)),
            writes.wdata.connect(dram.wdata),
            dram.rdata.connect(reads.rdata),
        ]

    def _access_registers(self, bus: wishbone.Interface) -> None:
        fsm, value = self.fsm, Signal(32)
        advance = [NextValue(self.address, self.address + 4), NextValue(self.count, self.count - 1)]
        access = [bus.cyc.eq(1), bus.stb.eq(1)]
        self.comb += bus.adr.eq(self.address), bus.dat_w.eq(value), bus.sel.eq(0xF)
        fsm.act(
            "WRITE_REGISTERS",
            NextValue(value, self.sink.data),
            If(self.count == 0, NextState("COMMAND")).Else(
                self.sink.ready.eq(1), If(self.sink.valid, NextState("WRITE_REGISTER"))
            ),
        )
        fsm.act("WRITE_REGISTER", access, bus.we.eq(1), If(bus.ack, advance, NextState("WRITE_REGISTERS")))
        fsm.act("READ_REGISTERS", If(self.count == 0, NextState("COMMAND")).Else(NextState("READ_REGISTER")))
        fsm.act("READ_REGISTER", access, NextValue(value, bus.dat_r), If(bus.ack, advance, NextState("GIVE_REGISTER")))
        fsm.act(
            "GIVE_REGISTER",
            self.source.valid.eq(1),
            self.source.data.eq(value),
            If(self.source.ready, NextState("READ_REGISTERS")),
        )

    def _wait(self, irq: Signal) -> None:
        raised = Signal()
        self.fsm.act(
            "WAIT",
            NextValue(raised, irq),
            NextValue(self.address, self.address - 1),
            If(irq | (self.address == 0), NextState("GIVE_LEVEL")),
        )
        self.fsm.act(
            "GIVE_LEVEL",
            self.source.valid.eq(1),
            self.source.data.eq(raised),
            If(self.source.ready, NextState("COMMAND")),
        )

    def _write_memory(self, port: LiteDRAMNativePort) -> None:
        self.widener = widener = Widener(self.step[:3])
        self.words = words = stream.Buffer(WORDS, pipe_ready=True)
        self.cells = cells = stream.Converter(32, CELL_BITS)
        self.writer = writer = LiteDRAMDMAWriter(port, WRITES_IN_FLIGHT)
        self.comb += [
            widener.sink.data.eq(self.sink.data),
            words.sink.data.eq(widener.source.data),
            words.source.connect(cells.sink),
            cells.source.connect(writer.sink, keep={"valid", "ready", "data"}),
            writer.sink.address.eq(self.address),
        ]
        written = If(
            writer.sink.valid & writer.sink.ready,
            NextValue(self.address, self.address + 1),
            NextValue(self.count, self.count - 1),
        )
        self.fsm.act(
            "WRITE_MEMORY",
            self.sink.connect(widener.sink, keep={"valid", "ready"}),
            widener.source.connect(words.sink, keep={"valid", "ready"}),
            self._counted(words.sink, "LAST_WRITES"),
            written,
        )
        self.fsm.act("LAST_WRITES", written, If(self.count == 0, NextState("COMMAND")))

    def _read_memory(self, port: LiteDRAMNativePort) -> None:
        self.reader = reader = LiteDRAMDMAReader(port, READS_IN_FLIGHT)
        self.parts = parts = stream.Converter(CELL_BITS, 32)
        self.read_words = stream.Buffer(WORDS, pipe_ready=True)
        self.scanner = scanner = Scanner(self.sink.data)
        words, loaded = self.read_words.source, Signal(max=WORDS_PER_CELL)
        self.comb += [
            reader.sink.address.eq(self.address),
            reader.source.connect(parts.sink),
            parts.source.connect(self.read_words.sink, keep={"valid", "ready", "data"}),
            scanner.sink.data.eq(words.data),
        ]
        ask = [
            reader.sink.valid.eq(self.count != 0),
            If(
                reader.sink.valid & reader.sink.ready,
                NextValue(self.address, self.address + self.step),
                NextValue(self.count, self.count - 1),
            ),
            self._counted(self.source, "COMMAND"),
        ]
        self.fsm.act("READ_MEMORY", ask, words.connect(self.source, keep={"valid", "ready", "data"}))
        self.fsm.act(
            "SCAN",
            self.sink.ready.eq(1),
            scanner.load.eq(self.sink.valid),
            NextValue(self.left, self.count[gateway.CELLS_PER_SCAN_WORD.bit_length() - 1 :]),
            If(self.sink.valid, NextValue(loaded, loaded + 1), If(loaded == WORDS_PER_CELL - 1, NextState("SCANNING"))),
        )
        self.fsm.act(
            "SCANNING",
            ask,
            words.connect(scanner.sink, keep={"valid", "ready"}),
            scanner.source.connect(self.source, keep={"valid", "ready", "data"}),
        )

    def _counted(self, words: stream.Endpoint, then: str) -> If:
        """Counts the words that pass, and goes to the state `then` after the last."""
        return If(words.valid & words.ready, NextValue(self.left, self.left - 1), If(self.left == 1, NextState(then)))
