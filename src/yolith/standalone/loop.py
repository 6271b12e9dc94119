"""Sets up the board's frame loop, which then runs without a host, and reads what the loop has found."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yolith.errors import HardwareFault, YolithError
from yolith.hardware.board_registers import CORE_WINDOW, FRACTION_BITS, HEIGHT, WIDTH, Board, BoardStatus, Control
from yolith.hardware.registers import NO_BREAKPOINT, Error, Register
from yolith.heads.kind import head_of
from yolith.ir.program import Region
from yolith.network import Network
from yolith.runtime.driver import Driver
from yolith.runtime.uart import UartDevice, polls
from yolith.runtime.uart_link import Link
from yolith.standalone import ov5640

READINGS = 8  # the most attempts at a consistent report; on a line that is slower than the camera, no two agree


class Crop(NamedTuple):
    """The part of the camera's picture that the network sees."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Report:
    frames: int  # the frames run since the loop was started; the next three counts are the registers of those names
    torn: int
    skipped: int
    unshown: int
    cycles: int  # this field and the following ones describe the latest frame
    score: float
    box: tuple[int, int, int, int] | None  # x1, y1, x2, y2 on the display, ends included; None if none is drawn


def checked_crop(network: Network, conf: float, crop: Crop | None = None) -> Crop:
    """Refuses a network or a crop that the loop cannot run, and returns the crop.

    If none is given, it chooses the crop that fits the camera's picture as the network's pictures were fitted in
    training.
    """
    height, width = network.size
    if head_of(network.graph).flag != "box" or network.graph.channels != 3 or network.program.host_steps:
        raise YolithError("the stand-alone loop runs RGB networks with a one-object head: a score and four coordinates")
    if not 0 <= conf <= 1:
        raise YolithError(f"conf must be from 0 to 1, not {conf}")
    if width > WIDTH or height > HEIGHT:
        raise YolithError(f"the network takes {height}x{width}, which is more than the camera's {HEIGHT}x{WIDTH}")
    if crop is None:
        across, down = min(WIDTH, HEIGHT * width // height), min(HEIGHT, WIDTH * height // width)
        zoom = network.graph.framing.zoom if network.graph.framing.fit == "crop" else 1
        across, down = max(width, round(across / zoom)), max(height, round(down / zoom))
        centred = Crop((WIDTH - across) // 2, (HEIGHT - down) // 2, across, down)
        crop = Crop(0, 0, WIDTH, HEIGHT) if network.graph.framing.fit == "stretch" else centred
    if not (0 <= crop.left <= WIDTH - crop.width and 0 <= crop.top <= HEIGHT - crop.height):
        raise YolithError(f"the crop must lie within the camera's picture, which is {WIDTH} wide and {HEIGHT} high")
    if crop.width < width or crop.height < height:
        raise YolithError(f"the crop must be at least the network's input, which is {width} wide and {height} high")
    return crop


def arm(device: UartDevice, network: Network, conf: float, crop: Crop | None = None) -> None:
    """Starts the camera, loads the network, and sets the loop running."""
    crop = checked_crop(network, conf, crop)
    box_settings = _box_settings(network, conf, crop)
    program, link = network.program, device.link
    driver = Driver(device)
    ov5640.start(link)  # first, so that exposure has settled by the time that the weights are in
    driver.load(program)
    for region in Region:
        device.write_register(Register.BASE0 + 4 * region, driver.base(region, 0))
    device.write_register(Register.BREAKPOINT, NO_BREAKPOINT)
    result = program.maps[program.outputs[0]]
    height, width = network.size
    link.write_words(
        Board.PICTURE0,
        driver.base(Region.INPUT, 0),
        driver.base(Region.INPUT, 1),
        driver.base(result.region, 0) + result.offset,
        crop.left | (crop.left + crop.width - 1) << 16,
        crop.top | (crop.top + crop.height - 1) << 16,
        width | height << 16,
        *box_settings,
    )
    narrow = Control.BYTE_RESULT if network.qgraph.activation_bits == 8 else Control(0)
    link.write_words(Board.CONTROL, ov5640.POWERED | narrow | Control.RUN)


def report(link: Link, network: Network) -> Report:
    """Reads the loop's counters and its latest result, without disturbing it."""
    running, block = link.read_word(Board.CONTROL) & Control.RUN, b""
    for _ in range(READINGS):  # a frame may end in mid-read, so read until two agree
        earlier, block = block, link.read(Board.STATUS, Board.BOX_Y + 4 - Board.STATUS)
        if block == earlier:
            break
    status, frames, torn, skipped, unshown, cycles, logit, x1, x2, y1, y2 = struct.unpack("<6Ii4H", block)
    if status & BoardStatus.FAILED:
        error = link.read_word(CORE_WINDOW + Register.ERROR)
        cause = Error(error).name if error in Error else f"error {error}"
        raise HardwareFault(f"{link.name}: the frame loop stopped after {frames} frames; the core reports {cause}")
    if not running:
        raise YolithError(f"{link.name}: the board is not running by itself; start it with `yolith standalone`")
    output = network.qgraph.maps[network.qgraph.outputs[0]]
    score = (1 + np.tanh((logit - output.zero_point[0]) * output.scale[0] / 2)) / 2
    box = (x1, y1, x2, y2) if status & BoardStatus.VISIBLE else None
    return Report(frames, torn, skipped, unshown, cycles, float(score), box)


def wait_for_frame(link: Link, network: Network, cycles: int, count: int = 1) -> Report:
    """Waits until the loop has run `count` frames in all, for at most `cycles` of the core's clock."""
    for _ in polls(link, cycles):
        latest = report(link, network)
        if latest.frames >= count:
            return latest
    if latest.torn:
        raise HardwareFault(f"{link.name}: {latest.torn} camera frames were torn; check PCLK, HREF and their wiring")
    raise HardwareFault(f"{link.name}: the camera sends no frames; check PCLK, VSYNC and HREF")


def _box_settings(network: Network, conf: float, crop: Crop) -> list[int]:
    """THRESHOLD, and the gains and offsets, which convert the head's integers to the display's pixels."""
    output = network.qgraph.maps[network.qgraph.outputs[0]]
    with np.errstate(divide="ignore"):
        logit = np.log(conf) - np.log1p(-conf)
    threshold = np.floor(logit / output.scale[0] + output.zero_point[0]).clip(-(2**15), 2**15 - 1)
    gains = output.scale[1:] * np.tile((crop.width, crop.height), 2)
    offsets = np.tile((crop.left, crop.top), 2) - output.zero_point[1:] * gains
    fixed = np.round(np.concatenate([gains, offsets]) * 2**FRACTION_BITS)
    if np.abs(fixed).max() >= 2**31:
        raise YolithError("the head's coordinates lie far outside the picture; they must be fractions of the input")
    return [int(threshold), *map(int, fixed)]
