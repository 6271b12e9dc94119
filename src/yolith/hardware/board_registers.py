"""The address map that a board's serial port reaches. docs/standalone.md gives each register's meaning."""

from enum import IntEnum, IntFlag

IDENTITY = 0x594C4B31  # "YLK1"
WIDTH, HEIGHT = 320, 240  # the size of the camera's picture and of the display
FRACTION_BITS = 20  # gains and offsets are fixed-point numbers with so many fractional bits

CORE_WINDOW = 0x0000_0000
BOARD_WINDOW = 0x0010_0000
CAMERA_WINDOW = 0x0020_0000  # the sensor's register r is the word at + 4 r
MEMORY_WINDOW = 0x0100_0000


class Board(IntEnum):
    IDENTITY = BOARD_WINDOW + 0x00
    MEMORY = BOARD_WINDOW + 0x04
    TICKS = BOARD_WINDOW + 0x08
    STATUS = BOARD_WINDOW + 0x0C
    FRAMES = BOARD_WINDOW + 0x10
    TORN = BOARD_WINDOW + 0x14
    SKIPPED = BOARD_WINDOW + 0x18
    UNSHOWN = BOARD_WINDOW + 0x1C
    CYCLES = BOARD_WINDOW + 0x20
    SCORE = BOARD_WINDOW + 0x24
    BOX_X = BOARD_WINDOW + 0x28
    BOX_Y = BOARD_WINDOW + 0x2C
    CONTROL = BOARD_WINDOW + 0x40
    PICTURE0 = BOARD_WINDOW + 0x44
    PICTURE1 = BOARD_WINDOW + 0x48
    RESULT = BOARD_WINDOW + 0x4C
    CROP_X = BOARD_WINDOW + 0x50
    CROP_Y = BOARD_WINDOW + 0x54
    INPUT_SIZE = BOARD_WINDOW + 0x58
    THRESHOLD = BOARD_WINDOW + 0x5C
    GAIN0 = BOARD_WINDOW + 0x60
    OFFSET0 = BOARD_WINDOW + 0x70


class BoardStatus(IntFlag):
    IRQ = 1
    FAILED = 2
    VISIBLE = 4


class Control(IntFlag):
    RUN = 1
    BYTE_RESULT = 2
    CAMERA_POWER = 4
    CAMERA_AWAKE = 8
