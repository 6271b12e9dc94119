"""The register map, on the 20-bit AXI-Lite port. Every access is a whole, aligned 32-bit word."""

from enum import IntEnum, IntFlag

IDENTITY = 0x594C5448  # "YLTH"
ADDRESS_BITS = 20
INSTRUCTION_WINDOW = 0x40000  # write only: word w of instruction i is at + 128 i + 4 w
TRACE_WINDOW = 0x80000  # read only: see `trace_offset`
NO_BREAKPOINT = 0xFFF


class Register(IntEnum):
    IDENTITY = 0x00
    FINGERPRINT = 0x04
    SCRATCH = 0x08
    COMMAND = 0x0C
    STATUS = 0x10
    INTERRUPT = 0x14
    INTERRUPT_ENABLE = 0x18
    ERROR = 0x1C
    PC = 0x20
    BREAKPOINT = 0x24
    CYCLES = 0x28
    BASE0 = 0x30
    BASE1 = 0x34
    BASE2 = 0x38
    BASE3 = 0x3C


DESCRIPTIONS = {
    Register.IDENTITY: ("ro", 'the letters "YLTH"'),
    Register.FINGERPRINT: ("ro", "a hash of the instruction set and the core's parameters"),
    Register.SCRATCH: (
        "rw",
        "holds any value; a driver marks the core as its own here, and the self-test checks the bus",
    ),
    Register.COMMAND: ("wo", "`Command` bits"),
    Register.STATUS: ("ro", "`Status` bits"),
    Register.INTERRUPT: ("w1c", "pending `Interrupt` bits"),
    Register.INTERRUPT_ENABLE: ("rw", "the `Interrupt` bits that drive the `irq` pin"),
    Register.ERROR: ("ro", "the `Error` that ended the last frame"),
    Register.PC: ("ro", "the next instruction to be dispatched, or the illegal one"),
    Register.BREAKPOINT: ("rw", "freeze before this instruction, once all earlier ones have retired; 0xFFF for never"),
    Register.CYCLES: ("ro", "cycles since the start command, without those spent frozen"),
    Register.BASE0: ("rw", "address of the constants, a multiple of 4 KB; writable while not busy"),
    Register.BASE1: ("rw", "address of the intermediate feature maps, with the same rules"),
    Register.BASE2: ("rw", "address of the input picture, with the same rules"),
    Register.BASE3: ("rw", "address of the output maps, with the same rules"),
}


class Command(IntFlag):
    START = 1  # run from instruction 0; rejected while busy
    RESUME = 2  # go on from a breakpoint; rejected unless frozen
    SOFT_RESET = 4  # abandon the frame and clear the flags; BUSY falls once the bursts in flight have ended


class Status(IntFlag):
    BUSY = 1  # also while frozen
    DONE = 2
    FROZEN = 4
    FAILED = 8
    REJECTED = 16  # since the last start or soft reset, a command or a write was ignored because the core was busy


class Interrupt(IntFlag):
    DONE = 1
    FROZEN = 2
    FAILED = 4


class Error(IntEnum):
    NONE = 0
    ILLEGAL_INSTRUCTION = 1
    READ_SLVERR = 2
    READ_DECERR = 3
    WRITE_SLVERR = 4
    WRITE_DECERR = 5


class Trace(IntEnum):
    """What each engine logs for each of its instructions. All are running totals since the start command."""

    LOAD_START = 0  # cycle at which its dependencies were met and its input was first asked for
    LOAD_END = 1  # cycle at which its last input row was in the row buffer
    COMPUTE_START = 2
    COMPUTE_END = 3
    RETIRED = 4  # cycle at which memory acknowledged its last write
    BUSY = 5  # cycles in which the array or the pooling tree took a pixel
    WAIT_DEPENDENCY = 6  # idle cycles, by cause
    WAIT_INPUT = 7
    WAIT_WEIGHTS = 8
    WAIT_OUTPUT = 9
    INPUT_WORDS = 10  # 16 bytes each
    WEIGHT_BEATS = 11  # 32 bytes each
    SIDE_WORDS = 12  # tables and residuals
    OUTPUT_WORDS = 13


def instruction_offset(index: int, word: int) -> int:
    return INSTRUCTION_WINDOW + 128 * index + 4 * word


def trace_offset(engine: int, index: int, column: Trace) -> int:
    """`index` counts the instructions of that engine alone."""
    return TRACE_WINDOW + 128 * index + 64 * engine + 4 * column
