"""The protocol of the gateway, the block through which a host drives the core of a LiteX system.

LiteX's bridges may lose, repeat or damage what they carry. So the host sends packets of commands, and the gateway runs
each one exactly once, in order, and only if it is whole. All words have 32 bits.

A packet is a header, its commands, and a check word. The check is the CRC-32 of the words before it, exclusive-ored
with the packet's position: the number of packets that the gateway has accepted before it. Every packet gets a reply,
which is the words that its commands read, and then their CRC-32 exclusive-ored with the packet's check.

A command is two words, and then its data. The first word has the fields below, and the second is an address. The
address of a register counts bytes. That of memory counts cells, which are the 16-byte words of the core.
"""

from enum import IntEnum, IntFlag

IDENTITY = 0x594C4701  # "YLG", and the version of this protocol

# The fields of a packet's header and of a command's first word, as (lowest bit, width).
LENGTH, SALT, REPLY_OFFSET = (0, 8), (8, 13), (21, 11)
OPERATION, COUNT, STEP = (0, 3), (3, 13), (16, 16)

MAX_COMMAND_WORDS = 253  # with its header and its check, a packet fills one Etherbone record or one UART burst
CELLS_PER_SCAN_WORD = 32


class Operation(IntEnum):
    WRITE_REGISTERS = 0  # COUNT consecutive registers, from the data
    READ_REGISTERS = 1
    WRITE_MEMORY = 2  # COUNT cells. The data holds only the first STEP bytes of each word: 1, 3 or 4. The rest are 0.
    READ_MEMORY = 3  # COUNT cells, which lie STEP apart
    SCAN = 4  # Gives a bit for each of COUNT cells, set if any of its signed bytes exceeds that of the data's one cell.
    WAIT = 5  # Waits for the core's interrupt, for at most as many cycles as the address says, and gives its level.


# What the UART and Etherbone bridges see, by the address of a word. The host writes each packet from INBOX on, and its
# reply appears in the outbox at the packet's REPLY_OFFSET.
INBOX, STATUS, OUTBOX = 0x000, 0x400, 0x800
INBOX_WORDS, OUTBOX_WORDS = 1024, 2048


class Status(IntEnum):
    """The words from STATUS on. Over PCIe the gateway sends them as a greeting whenever its DMA is started."""

    IDENTITY = 0
    POSITION = 1
    TICKS = 2  # a free-running count of the clock's cycles
    FLAGS = 3
    CLOCK_HZ = 4
    MEMORY_BYTES = 5
    DOORBELL = 6  # the address of the register to which a PCIe host writes the length of a batch


class Flag(IntFlag):
    DRAM_TESTED = 1  # LiteX's BIOS has finished calibrating and testing the DRAM
    DRAM_FAILED = 2


UART_BAUD = 921_600
BOARD_ADDRESS, ETHERBONE_PORT = "192.168.1.50", 1234

# LitePCIe's Linux driver moves two endless streams through rings of buffers. Each batch of packets and each batch of
# replies begins a new buffer. The DMA reads ahead, so a gap of buffers before each batch of packets is left unused.
DMA_BUFFER_BYTES, DMA_GAP_BUFFERS = 8192, 2
DOORBELL_BYTES = 64  # the unit in which the doorbell counts a batch's length
