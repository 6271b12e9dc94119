"""The gateware that joins the gateway to a bridge's Wishbone bus, or to LitePCIe's DMA."""

from collections.abc import Sequence

from litepcie.frontend.dma import LitePCIeDMA
from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSRStorage
from migen import FSM, READ_FIRST, Array, If, Memory, Mux, NextState, NextValue, ResetInserter, Signal, log2_int

from yolith.hardware import gateway
from yolith.system.packets import WORDS, Inbox


class Window(LiteXModule):
    """Shows the inbox, the status and the outbox to a bridge, which is given no other way into the SoC.

    A damaged address therefore does no harm. A write takes one cycle, so that a gigabit link is never held up.
    """

    def __init__(
        self, bus: wishbone.Interface, inbox: Inbox, replies: stream.Endpoint, status: Sequence[Signal]
    ) -> None:
        outbox = Memory(32, gateway.OUTBOX_WORDS)
        writer, reader = outbox.get_port(write_capable=True, mode=READ_FIRST), outbox.get_port(mode=READ_FIRST)
        self.specials += outbox, writer, reader
        address, word, writing = Signal(log2_int(2 * gateway.OUTBOX)), Signal(32), Signal()
        asked, reading = bus.cyc & bus.stb, Signal(3)  # one bit for each cycle of a read
        self.comb += [
            replies.ready.eq(1),
            writer.we.eq(replies.valid),
            writer.adr.eq(replies.offset),
            writer.dat_w.eq(replies.data),
            reader.adr.eq(address),
            inbox.restart.eq(writing & (address == gateway.INBOX)),
            bus.ack.eq(asked & bus.we | reading[-1]),
        ]
        self.sync += [
            address.eq(bus.adr),
            word.eq(bus.dat_w),
            writing.eq(asked & bus.we),
            inbox.sink.valid.eq(writing),
            inbox.sink.data.eq(word),
            reading.eq(Mux(reading == 0, asked & ~bus.we, reading << 1)),
            bus.dat_r.eq(Mux(address[-1], reader.dat_r, Array(status)[address[:3]])),
        ]


@ResetInserter()
class _Batches(LiteXModule):
    """Passes on the beats of each batch that the doorbell announces, and discards those between batches."""

    def __init__(self, beats: stream.Endpoint, doorbell: CSRStorage) -> None:
        beat_bytes = len(beats.data) // 8
        self.words = stream.Converter(len(beats.data), 32)
        self.source = self.words.source
        place = Signal(max=gateway.DMA_BUFFER_BYTES // beat_bytes)  # within the present buffer
        gaps, left = Signal(max=gateway.DMA_GAP_BUFFERS + 1), Signal(24)
        taken = beats.valid & beats.ready
        self.sync += [
            If(taken, place.eq(place + 1)),
            If(doorbell.re, left.eq(doorbell.storage * (gateway.DOORBELL_BYTES // beat_bytes))).Elif(
                self.words.sink.valid & self.words.sink.ready, left.eq(left - 1)
            ),
        ]
        self.fsm = fsm = FSM(reset_state="IDLE")
        fsm.act("IDLE", NextValue(gaps, 0), If(left != 0, NextState("REST")))
        fsm.act("REST", If(place == 0, NextState("GAP")).Else(beats.ready.eq(1)))
        fsm.act(
            "GAP",
            beats.ready.eq(1),
            If(
                taken & (place == 2 ** len(place) - 1),
                NextValue(gaps, gaps + 1),
                If(gaps == gateway.DMA_GAP_BUFFERS - 1, NextState("BATCH")),
            ),
        )
        fsm.act(
            "BATCH",
            beats.connect(self.words.sink, keep={"valid", "ready", "data"}),
            If(taken & (left == 1), NextState("IDLE")),
        )


@ResetInserter()
class _Replies(LiteXModule):
    """Sends the greeting, and then the replies. It fills the buffer with zeros after a reply whose offset is not 0.

    The DMA raises its interrupt when a buffer is full, so the host marks the last packet of a batch in that way.
    """

    def __init__(self, beats: stream.Endpoint, replies: stream.Endpoint, status: Sequence[Signal]) -> None:
        self.beats = stream.Converter(32, len(beats.data))
        self.words = stream.Buffer(WORDS, pipe_ready=True)
        words, place = self.words.sink, Signal(max=gateway.DMA_BUFFER_BYTES // 4)
        starting, ends_batch = Signal(reset=1), Signal()
        taken = words.valid & words.ready
        self.comb += [
            self.words.source.connect(self.beats.sink),
            self.beats.source.connect(beats, keep={"valid", "ready", "data"}),
        ]
        self.sync += If(taken, place.eq(place + 1))
        self.fsm = fsm = FSM(reset_state="GREETING")
        fsm.act(
            "GREETING",
            words.valid.eq(1),
            words.data.eq(Array(status)[place[:3]]),
            If(taken & (place == len(status) - 1), NextState("FILL")),
        )
        fsm.act("FILL", If(place == 0, NextState("REPLIES")).Else(words.valid.eq(1)))
        marked = Mux(starting, replies.offset != 0, ends_batch)
        fsm.act(
            "REPLIES",
            replies.connect(words, keep={"valid", "ready", "data"}),
            If(
                taken,
                NextValue(starting, replies.last),
                NextValue(ends_batch, marked),
                If(replies.last & marked, NextState("FILL")),
            ),
        )


class DmaStreams(LiteXModule):
    """Takes packets from the DMA's reader, and gives their replies to its writer.

    While the DMA is stopped, what an earlier host left unfinished is discarded.
    """

    def __init__(self, dma: LitePCIeDMA, inbox: Inbox, replies: stream.Endpoint, status: Sequence[Signal]) -> None:
        self.doorbell = CSRStorage(16, name="doorbell")
        self.batches = batches = _Batches(dma.source, self.doorbell)
        live = stream.Endpoint(replies.description)
        self.replies = _Replies(dma.sink, live, status)
        self.comb += [
            batches.reset.eq(~dma.reader.enable),
            inbox.restart.eq(batches.reset),
            batches.source.ready.eq(inbox.sink.ready),
            self.replies.reset.eq(~dma.writer.enable),
            If(dma.writer.enable, replies.connect(live)).Else(replies.ready.eq(1)),
        ]
        self.sync += [
            inbox.sink.valid.eq(batches.source.valid & batches.source.ready),
            inbox.sink.data.eq(batches.source.data),
        ]
