"""Reads video files, cameras and streams, and writes video files."""

import logging
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Self

import cv2
import numpy as np

from yolith.errors import YolithError
from yolith.vision.letterbox import Pixels
from yolith.vision.streams import Source, Stream, source

SUFFIXES = (".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv")
UNKNOWN_RATE = 25.0
MAX_RATE = 1000.0

_log = logging.getLogger(__name__)


def is_camera(path: Path) -> bool:
    return path.resolve().name.startswith("video") and path.resolve().parent == Path("/dev")


def is_live(path: Source) -> bool:
    """Whether the source is a camera or a stream, and so may never end."""
    return isinstance(path, Stream) or is_camera(path)


def is_video(path: Source) -> bool:
    return isinstance(path, Stream) or is_camera(path) or path.suffix.lower() in SUFFIXES


class Video:
    """The frames of a video file, a camera such as /dev/video0 or a stream's URL, as upright RGB arrays.

    Iterate over it once. A camera never ends, and drops the frames that are not taken in time. Close it, or use it in
    a `with` block.
    """

    def __init__(self, path: str | Source) -> None:
        self._path = source(path)
        self._camera = isinstance(self._path, Path) and is_camera(self._path)
        self._file: BinaryIO | None = None
        if isinstance(self._path, Stream):
            # OpenCV cannot take a name that is not UTF-8.
            self._capture = cv2.VideoCapture(self._path.url.encode(errors="replace").decode(), cv2.CAP_FFMPEG)
            cause = "the stream cannot be opened; check its address and password, and that it serves video"
        else:
            self._capture = self._open(self._path)
            cause = "in use, or not a camera that gives pictures" if self._camera else "not a video, or a damaged one"
        if not self._capture.isOpened():
            self.close()
            raise YolithError(f"{self._path}: {cause}")
        if self._camera:
            self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # or the boxes would trail the scene by a queue of frames
        else:
            self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps: float = rate if 0 < rate <= MAX_RATE else UNKNOWN_RATE

    def _open(self, path: Path) -> cv2.VideoCapture:
        try:
            self._file = path.open("rb", buffering=0)
        except OSError as error:
            hint = "; join the group `video`" if self._camera and isinstance(error, PermissionError) else ""
            raise YolithError(f"{path}: {error.strerror}{hint}") from error
        if self._camera:
            return cv2.VideoCapture(str(path.resolve()), cv2.CAP_V4L2)
        # The file is opened by its descriptor, because OpenCV would take some names for a URL or a numbered series, and
        # cannot open some others.
        return cv2.VideoCapture(f"/dev/fd/{self._file.fileno()}", cv2.CAP_FFMPEG)

    def __iter__(self) -> Iterator[Pixels]:
        stated, count = self._capture.get(cv2.CAP_PROP_FRAME_COUNT), 0
        try:
            while (read := self._capture.read())[0]:
                count += 1
                yield np.asarray(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), np.uint8)
        finally:
            self.close()
        if self._camera:
            raise YolithError(f"{self._path}: no picture after {count} frames; the camera is in use, or was unplugged")
        if not count:
            raise YolithError(f"{self._path}: no frame of it can be decoded")
        if count + 1 < stated:  # some formats only estimate their number of frames
            _log.warning("%s: ended after %d of about %d frames; it may be cut short", self._path, count, stated)

    def close(self) -> None:
        self._capture.release()
        if self._file:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class VideoEncoder:
    """Writes MPEG-4 to `path`, which ends in .mp4. Every frame has the size given, less an odd last row or column."""

    def __init__(self, path: Path, fps: float, height: int, width: int) -> None:
        self._writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, (width, height))
        if not self._writer.isOpened():
            raise YolithError(f"frames of {height}x{width} at {fps:g} a second cannot be saved as MPEG-4")

    def write(self, picture: Pixels) -> None:
        self._writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()


def is_whole_mp4(path: Path) -> bool:
    """OpenCV does not report a failed write. The index, `moov`, is written last, and must end where the file does."""
    size, end, kind = path.stat().st_size, 0, b""
    with path.open("rb") as file:
        while len(head := file.read(16)) == 16:
            length, kind, long_length = struct.unpack(">I4sQ", head)
            length = long_length if length == 1 else length
            if not 8 <= length <= size - end:
                return False
            end = file.seek(end + length)
    return end == size and kind == b"moov"
