"""The whole system, from the camera's pins to the display's, with three unrelated clocks."""

from contextlib import nullcontext

import cv2
import numpy as np
import pytest

from tests.standalone.box_networks import box_network
from yolith.errors import HardwareFault, YolithError
from yolith.hardware import layout
from yolith.hardware.board_registers import Board
from yolith.hardware.registers import instruction_offset
from yolith.ir.scaling import dequantize
from yolith.reference import integer
from yolith.runtime.driver import footprint
from yolith.standalone import loop, pins
from yolith.standalone.loop import Crop
from yolith.vision.images import read_image
from yolith.vision.letterbox import integer_input

WHOLE = Crop(0, 0, 320, 240)
PATIENCE = 3_000_000
LINE = 2 * 320 + pins.BLANK  # clocks
FIRST = 3 * pins.BLANK  # the clock of a frame's first byte
QUICK = {"camera_mhz": 111.7, "display_mhz": 83.9}  # a scan of 1.27 ms, and a camera frame of 1.44


@pytest.fixture(scope="module")
def photographs(assets):
    """Three pictures, with no more colours than the camera sends."""
    bus, people = (cv2.resize(read_image(assets / name), (320, 240)) for name in ("bus.jpg", "zidane.jpg"))
    return [pins.from_rgb565(pins.to_rgb565(picture)) for picture in (bus, people, 255 - bus[::-1])]


def network_input(network, picture, crop):
    height, width = network.size
    rows = crop.top + ((np.arange(height) + 0.5) * crop.height / height + 1e-9).astype(int)
    columns = crop.left + ((np.arange(width) + 0.5) * crop.width / width + 1e-9).astype(int)
    return picture[rows][:, columns]


def check_report(report, network, picture, crop=WHOLE):
    """Against the integer reference, decoded in float."""
    (name,) = network.qgraph.outputs
    values = integer.run(network.qgraph, integer_input(network_input(network, picture, crop)))[name]
    logit, *fractions = dequantize(network.qgraph.maps[name], values).ravel().astype(float)
    assert report.score == pytest.approx(1 / (1 + np.exp(-logit)), abs=5e-7)
    corners = np.sort(np.reshape(fractions, (2, 2)) * crop[2:], axis=0).clip(0, np.subtract(crop[2:], 1)) + crop[:2]
    if report.box:  # a gain's rounding is worth 1/64 of a pixel at most
        assert (np.floor(corners.ravel() - 0.02) <= report.box).all() and (report.box <= corners.ravel() + 0.02).all()


def with_box(picture, box):
    x1, y1, x2, y2 = box
    outline = np.zeros(picture.shape[:2], bool)
    outline[y1 : y2 + 1, x1 : x2 + 1] = True
    outline[y1 + 2 : y2 - 1, x1 + 2 : x2 - 1] = False
    return np.where(outline[..., None], np.uint8([0, 255, 0]), picture)


def which(frame, photographs):
    """The index of the one picture that a frame shows all of, but for a box."""
    bare = (frame != (0, 255, 0)).any(axis=-1)
    (index,) = (index for index, picture in enumerate(photographs) if (frame == picture)[bare].all())
    assert bare.mean() > 0.95
    return index


def torn_frames(picture):
    whole = pins.camera_frame(picture)
    middle, end = FIRST + 100 * LINE, FIRST + 240 * LINE
    return {
        "cut short in mid-line": np.concatenate([whole[: middle + 301], whole[end - pins.BLANK :]]),
        "a line too few": np.delete(whole, slice(middle, middle + LINE)),
        "a line too many": np.insert(whole, middle, whole[middle : middle + LINE]),
        "a byte too many": np.insert(whole, middle + 9, whole[middle]),
        "a pixel in the wrong line": np.insert(
            np.delete(whole, [middle, middle + 1]), middle + LINE, whole[[middle] * 2]
        ),
    }


def test_a_torn_frame_is_dropped_and_the_next_is_right(board, device, photographs):
    network, (first, second, _) = box_network(), photographs
    loop.arm(device, network, 0.5)
    board.set_clocks(**QUICK)
    assert not board.screen().any()

    board.play_camera(pins.camera_frame(second)[-50 * LINE :], pins.camera_frame(first))  # the loop starts in mid-frame
    before = loop.wait_for_frame(device.link, network, PATIENCE)
    check_report(before, network, first)
    assert before.torn == 0

    for count, (fault, waveform) in enumerate(torn_frames(second).items(), 1):
        board.play_camera(waveform)
        board.finish_playing()
        report = loop.report(device.link, network)
        assert (report.frames, report.torn) == (1, count), fault
    assert np.array_equal(board.screen(), with_box(first, before.box))

    board.play_camera(pins.camera_frame(second))
    after = loop.wait_for_frame(device.link, network, PATIENCE, count=2)
    check_report(after, network, second)
    assert after.box != before.box
    assert np.array_equal(board.screen(), with_box(second, after.box))


@pytest.mark.parametrize(("display_mhz", "keeps_up"), [(83.9, True), (31.3, False)])
def test_the_display_never_tears_and_the_core_runs_every_frame(board, device, photographs, display_mhz, keeps_up):
    network, order = box_network(), [0, 1, 2, 0, 1, 2]
    loop.arm(device, network, 0.5)
    board.set_clocks(111.7, display_mhz)
    board.play_camera(*(pins.camera_frame(photographs[index]) for index in order))
    frames = pins.shown_frames(board.record(pins.SCAN * (10 if keeps_up else 5)))
    shown = [which(frame, photographs) for frame in frames if frame.any()]
    report = loop.report(device.link, network)
    check_report(report, network, photographs[2])
    assert (report.frames, report.torn, report.skipped) == (6, 0, 0)
    if keeps_up:
        assert report.unshown == 0
        assert [index for at, index in enumerate(shown) if at == 0 or index != shown[at - 1]] == order
    else:
        assert report.unshown > 0 and len(set(shown)) > 1


def test_the_display_keeps_the_panels_timing(board):
    board.set_clocks(**QUICK)
    samples = board.record(pins.SCAN + 20 * 408)

    def edges(pin, direction):
        return np.flatnonzero(np.diff((samples & pin != 0).astype(int)) == direction)

    line = edges(pins.DE, 1)[0]
    after = {pin: [edges(pin, way) - line for way in (-1, 1)] for pin in (pins.DE, pins.HSYNC_N, pins.VSYNC_N)}
    firsts = {pin: [int(each[each > 0][0]) for each in both] for pin, both in after.items()}
    assert firsts == {pins.DE: [320, 408], pins.HSYNC_N: [340, 370], pins.VSYNC_N: [244 * 408, 247 * 408]}
    assert np.diff(edges(pins.VSYNC_N, -1)).tolist() == [262 * 408]


@pytest.mark.parametrize(
    ("options", "asked", "crop"),
    [
        ({"size": (17, 9), "bits": 8, "stretch": False}, None, Crop(96, 0, 127, 240)),
        ({"size": (30, 46), "biases": (2, 1.3, 0.6, -0.2, 0.3)}, Crop(274, 5, 46, 31), Crop(274, 5, 46, 31)),
    ],
    ids=["8 bits, centred", "corners out of order and outside a crop"],
)
def test_crop_and_scale_are_settings(board, device, photographs, options, asked, crop):
    network = box_network(**options)
    loop.arm(device, network, 0.5, asked)
    board.set_clocks(**QUICK)
    board.play_camera(pins.camera_frame(photographs[0]) ^ pins.VSYNC)  # either polarity will do
    report = loop.wait_for_frame(device.link, network, PATIENCE)
    assert report.box
    check_report(report, network, photographs[0], crop)
    height, width = network.size
    stored = device.read_memory(device.link.read_word(Board.PICTURE0), layout.picture_bytes(height, width))
    pixels = np.frombuffer(stored, np.uint8).reshape(height, -1, 4)[:, :width, :3]
    assert np.array_equal(pixels, network_input(network, photographs[0], crop))


def test_a_box_is_drawn_only_above_the_threshold(board, device, photographs):
    network, score = box_network(), 1.0
    board.set_clocks(camera_mhz=111.7)
    for margin, drawn in ((0, False), (-1e-4, True), (1e-4, False)):
        loop.arm(device, network, score + margin)
        board.play_camera(pins.camera_frame(photographs[1]))
        report = loop.wait_for_frame(device.link, network, PATIENCE)
        assert (report.frames, report.box is not None) == (1, drawn)
        score = report.score
    board.set_clocks(**QUICK)
    assert np.array_equal(board.screen(), photographs[1])


@pytest.mark.parametrize("pictures_in_memory", [2, 1])
def test_a_slow_network_skips_frames_and_never_mixes_them(board, device, photographs, pictures_in_memory):
    network = box_network((224, 224), channels=32)
    if pictures_in_memory == 1:
        device.memory = range(footprint(network.program))
    loop.arm(device, network, 0.5)
    board.set_clocks(camera_mhz=111.7)
    board.play_camera(*map(pins.camera_frame, photographs))
    board.finish_playing()
    check_report(loop.wait_for_frame(device.link, network, PATIENCE), network, photographs[0])
    report = loop.wait_for_frame(device.link, network, PATIENCE, count=pictures_in_memory)
    check_report(report, network, photographs[2 if pictures_in_memory == 2 else 0])
    assert report.frames + report.skipped == 3


def test_a_fault_of_the_core_stops_the_loop_until_it_is_armed_again(board, device, photographs):
    network = box_network()
    loop.arm(device, network, 0.5)
    device.link.write_words(instruction_offset(0, 0), 0)
    board.set_clocks(camera_mhz=111.7)
    board.play_camera(pins.camera_frame(photographs[0]))
    with pytest.raises(HardwareFault, match="ILLEGAL_INSTRUCTION"):
        loop.wait_for_frame(device.link, network, PATIENCE)
    loop.arm(device, network, 0.5)
    board.play_camera(pins.camera_frame(photographs[1]))
    check_report(loop.wait_for_frame(device.link, network, PATIENCE), network, photographs[1])


@pytest.mark.parametrize(("polarity", "fault"), [(0x20, None), (0x22, HardwareFault), (0x01, AssertionError)])
def test_the_camera_obeys_its_polarity_register(board, device, photographs, polarity, fault):
    """Bit 0 turns VSYNC over, which does no harm. Bit 1 turns HREF over, and bit 5 PCLK."""
    network = box_network()
    loop.arm(device, network, 0.5)
    assert board.sensor[0x4740] == 0x21
    board.sensor[0x4740] = polarity
    board.set_clocks(camera_mhz=111.7)
    board.play_camera(pins.camera_frame(photographs[0]))
    board.finish_playing()
    with pytest.raises(fault) if fault else nullcontext():
        check_report(loop.wait_for_frame(device.link, network, 100_000), network, photographs[0])


def test_camera_faults_are_named(board, device, photographs):
    network = box_network()
    board.fit_camera(False)
    with pytest.raises(HardwareFault, match="does not answer on SCCB"):
        loop.arm(device, network, 0.5)
    board.fit_camera(True)
    board.sensor[0x300A] = 0x26
    with pytest.raises(HardwareFault, match="chip ID is 2640"):
        loop.arm(device, network, 0.5)
    board.sensor[0x300A] = 0x56
    loop.arm(device, network, 0.5)
    with pytest.raises(HardwareFault, match="sends no frames"):
        loop.wait_for_frame(device.link, network, 5000)
    board.play_camera(pins.camera_frame(photographs[0][:2]))
    with pytest.raises(HardwareFault, match="1 camera frames were torn"):
        loop.wait_for_frame(device.link, network, 5000)


@pytest.mark.parametrize(
    ("conf", "crop", "message"),
    [
        (1.5, None, "from 0 to 1"),
        (0.5, Crop(-1, 0, 100, 100), "within the camera's picture"),
        (0.5, Crop(0, 141, 100, 100), "within the camera's picture"),
        (0.5, Crop(0, 0, 45, 100), "at least the network's input"),
    ],
)
def test_bad_settings_are_refused(conf, crop, message):
    with pytest.raises(YolithError, match=message):
        loop.checked_crop(box_network(), conf, crop)
