"""What `run` does for videos and cameras: takes their frames, and saves or shows pictures with their boxes."""

import argparse
import shutil
import signal
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from yolith.cli.numbers import positive
from yolith.files import write_file, writing

if TYPE_CHECKING:
    from yolith.vision.letterbox import Pixels
    from yolith.vision.video import VideoEncoder

LOCAL_HOST = "127.0.0.1"


class Moment(NamedTuple):
    """Where in its video a picture is."""

    frame: int
    fps: float


def add_video_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--frames", type=positive, metavar="N", help="stop each video or camera after N frames")
    parser.add_argument(
        "--live",
        type=_address,
        metavar="[HOST:]PORT",
        help=f"show the pictures with their boxes at http://HOST:PORT/ (default host: {LOCAL_HOST})",
    )


def read_frames(path: Path, limit: int | None) -> Iterator[tuple["Pixels", Moment]]:
    """Ctrl-C is how a camera ends, so what it has seen is still saved."""
    from yolith.vision.video import Video, is_camera

    with Video(path) as video, _caught([signal.SIGINT, signal.SIGTERM] if is_camera(path) else []) as stopped:
        for index, picture in enumerate(islice(video, limit)):
            yield picture, Moment(index, video.fps)
            if stopped.is_set():
                return


class Screen(ExitStack):
    """Where pictures with boxes go: to the file that `files` names for their source, and to the live view."""

    def __init__(self, files: Mapping[Path, Path], address: tuple[str, int] | None) -> None:
        from yolith.vision.live import LiveView

        super().__init__()
        self._files = files
        self._live = self.enter_context(closing(LiveView(*address))) if address else None
        self._film = self.enter_context(ExitStack())
        self.wanted = bool(files or address)
        if self._live:
            print(f"live at {self._live.url}", flush=True)

    def show(self, source: Path, moment: Moment | None, picture: "Pixels") -> None:
        from yolith.vision.images import encode_image

        if self._live:
            self._live.show(picture)
        if not self._files:
            return
        file = self._files[source]
        if moment is None or moment.frame == 0:
            self._film.close()
        if moment is None:
            write_file(file, encode_image(picture, file.suffix))
            return
        if moment.frame == 0:
            self._encoder = self._film.enter_context(_filming(file, moment.fps, picture))
        self._encoder.write(picture)


@contextmanager
def _filming(path: Path, fps: float, first: "Pixels") -> Iterator["VideoEncoder"]:
    from yolith.vision.video import VideoEncoder

    with tempfile.TemporaryDirectory(prefix="yolith-") as folder:
        film = Path(folder, "film.mp4")
        with closing(VideoEncoder(film, fps, *first.shape[:2])) as encoder:
            yield encoder
        with film.open("rb") as finished, writing(path) as file:
            shutil.copyfileobj(finished, file)


@contextmanager
def _caught(signals: list[signal.Signals]) -> Iterator[Event]:
    came = Event()
    handlers = {each: signal.signal(each, lambda *_: came.set()) for each in signals}
    try:
        yield came
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a port, such as 8080, or a host and one, such as 0.0.0.0:8080"
        )
    return host or LOCAL_HOST, int(port)
