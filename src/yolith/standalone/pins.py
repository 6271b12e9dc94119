"""Converts a picture to the waveform on the camera's pins, and the waveform on the display's pins to pictures."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from yolith.errors import HardwareFault
from yolith.hardware.board_registers import HEIGHT, WIDTH
from yolith.vision.letterbox import Pixels

type Waveform = NDArray[np.uint16]  # a value for each cycle of PCLK: the data byte, and the two bits below
HREF, VSYNC = 1 << 8, 1 << 9

type Samples = NDArray[np.uint32]  # a value for each of the display's clocks: RGB565, and the three bits below
DE, VSYNC_N, HSYNC_N = 1 << 16, 1 << 17, 1 << 18

BLANK = 32  # clocks between lines; the sensor leaves many more, which would only take longer to simulate
SCAN = 408 * 262  # clocks of the display in a frame


def to_rgb565(picture: Pixels) -> NDArray[np.uint16]:
    red, green, blue = picture.astype(np.uint16).transpose(2, 0, 1)
    return np.asarray(red >> 3 << 11 | green >> 2 << 5 | blue >> 3, np.uint16)


def from_rgb565(words: NDArray[np.uint16] | Samples) -> Pixels:
    red, green, blue = words >> 11 & 31, words >> 5 & 63, words & 31
    return np.stack([red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2], -1).astype(np.uint8)


def camera_frame(picture: Pixels) -> Waveform:
    """The lines of a picture, red byte first, between two pulses of VSYNC. A frame may follow it directly."""
    data = to_rgb565(picture).astype(">u2").view(np.uint8).astype(np.uint16) | HREF
    pulse = np.repeat(np.array([0, VSYNC, 0], np.uint16), BLANK)
    return np.concatenate([pulse, np.pad(data, ((0, 0), (0, BLANK))).ravel(), pulse])


def shown_frames(samples: Samples) -> list[Pixels]:
    """Each picture that lies between two falls of VSYNC."""
    falls = np.flatnonzero(np.diff((samples & VSYNC_N).astype(np.int32)) < 0) + 1
    frames = []
    for start, stop in pairwise(falls):
        scan = samples[start:stop]
        runs = np.diff(np.flatnonzero(np.diff(scan & DE)))[::2]
        if runs.tolist() != [WIDTH] * HEIGHT:
            raise HardwareFault(f"the display's pins showed {len(runs)} lines, of {sorted(set(runs.tolist()))} pixels")
        frames.append(from_rgb565(scan[scan & DE != 0].reshape(HEIGHT, WIDTH)))
    return frames
