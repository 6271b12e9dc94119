"""The gateware that admits only whole packets, and that seals their replies. `hardware.gateway` has the protocol."""

import operator
import zlib
from functools import reduce

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from migen import READ_FIRST, Cat, If, Memory, Mux, Signal

from yolith.hardware import gateway

WORDS = [("data", 32)]
REPLIES = [("data", 32), ("offset", gateway.REPLY_OFFSET[1])]
_ONES = 0xFFFF_FFFF


def field(word: Signal, place: tuple[int, int]) -> Signal:
    return word[place[0] : place[0] + place[1]]


class Crc(LiteXModule):
    """The CRC-32 of the words taken since it was last cleared, as zlib computes it for their little-endian bytes."""

    def __init__(self, word: Signal, take: Signal, clear: Signal) -> None:
        state, mixed = Signal(32, reset=_ONES), Signal(32)
        # A step is linear in the state exclusive-ored with the word, so zlib can say what each of those bits does.
        effects = [zlib.crc32((1 << bit).to_bytes(4, "little"), _ONES) ^ _ONES for bit in range(32)]
        terms = ([mixed[bit] for bit in range(32) if effects[bit] >> out & 1] for out in range(32))
        self.value = ~state
        self.comb += mixed.eq(state ^ word)
        self.sync += If(clear, state.eq(_ONES)).Elif(take, state.eq(Cat(reduce(operator.xor, each) for each in terms)))


class WholePackets(LiteXModule):
    """A FIFO that passes a packet on only once all of it has arrived.

    It never stalls its input. It drops a packet that does not fit, that ends with `bad` set, or that is cut short by
    `restart`. `accepted` is high with the last word of any other.
    """

    def __init__(self, layout: list[tuple[str, int]], depth: int) -> None:
        self.sink = sink = stream.Endpoint(layout)
        self.bad, self.restart, self.accepted, self.level = Signal(), Signal(), Signal(), Signal(max=2 * depth)
        self.output = stream.Buffer(layout, pipe_ready=True)  # a block RAM's output is too slow to be used directly
        self.source, stored = self.output.source, self.output.sink

        word = Cat(sink.payload.raw_bits(), sink.last)
        ram = Memory(len(word), depth)
        writer, reader = ram.get_port(write_capable=True, mode=READ_FIRST), ram.get_port(has_re=True, mode=READ_FIRST)
        self.specials += ram, writer, reader
        written, whole, read = (Signal(max=2 * depth) for _ in range(3))
        lost, full = Signal(), Signal()
        self.comb += [
            sink.ready.eq(1),
            self.level.eq(written - read),
            full.eq(written == read ^ depth),
            self.accepted.eq(sink.valid & sink.last & ~self.bad & ~lost & ~full),
            writer.adr.eq(written),
            writer.dat_w.eq(word),
            writer.we.eq(sink.valid & ~full),
            reader.adr.eq(read),
            reader.re.eq((read != whole) & (~stored.valid | stored.ready)),
            Cat(stored.payload.raw_bits(), stored.last).eq(reader.dat_r),
        ]
        self.sync += [
            If(sink.valid, If(full, lost.eq(1)).Else(written.eq(written + 1))),
            If(self.accepted, whole.eq(written + 1)).Elif(
                self.restart | (sink.valid & sink.last), written.eq(whole), lost.eq(0)
            ),
            If(reader.re, read.eq(read + 1), stored.valid.eq(1)).Elif(stored.ready, stored.valid.eq(0)),
        ]


class Inbox(LiteXModule):
    """Passes on each packet that is whole and is the next in order, with `last` on its check word.

    `restart` abandons the packet that is arriving, and must come at least a cycle before the next one's header. A
    header of zero is ignored. A sender that waits for `sink.ready` loses no packet for want of room.
    """

    def __init__(self) -> None:
        self.sink = sink = stream.Endpoint(WORDS)
        self.restart, self.position = Signal(), Signal(32)
        self.fifo = fifo = WholePackets(WORDS, gateway.INBOX_WORDS)
        self.source = fifo.source

        left = Signal(gateway.LENGTH[1] + 1)  # the words still to come, with the check
        ending, taken, claimed_position = Signal(), Signal(), Signal(32)
        length = field(sink.data, gateway.LENGTH)
        self.crc = Crc(sink.data, taken, self.restart | (sink.valid & ending))
        self.comb += [
            ending.eq(left == 1),
            taken.eq(sink.valid & ((left != 0) | (length != 0))),
            fifo.bad.eq(claimed_position != self.position),
        ]
        self.sync += [
            sink.ready.eq(fifo.level < gateway.INBOX_WORDS - 8),
            If(self.restart, left.eq(0)).Elif(taken, left.eq(Mux(left == 0, length + 1, left - 1))),
            fifo.restart.eq(self.restart),
            fifo.sink.valid.eq(taken),
            fifo.sink.last.eq(ending),
            fifo.sink.data.eq(sink.data),
            claimed_position.eq(sink.data ^ self.crc.value),
            If(fifo.accepted, self.position.eq(self.position + 1)),
        ]


class Sealer(LiteXModule):
    """Takes the words of replies, each ended by its packet's check word, and makes that word the reply's own check."""

    def __init__(self) -> None:
        self.input = stream.Buffer(REPLIES, pipe_ready=True)
        self.output = stream.Buffer(REPLIES, pipe_ready=True)
        self.sink, self.source = self.input.sink, self.output.source
        words, sealed = self.input.source, self.output.sink
        taken = words.valid & words.ready
        self.crc = Crc(words.data, taken, taken & words.last)
        self.comb += words.connect(sealed), If(words.last, sealed.data.eq(words.data ^ self.crc.value))
