"""What `run` does for videos and cameras: takes their frames, and saves or shows pictures with their boxes."""

import argparse
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from yolith.cli.numbers import positive
from yolith.cli.signals import STOPS, caught
from yolith.errors import YolithError
from yolith.files import no_scratch_room, scratch_folder
from yolith.marks import write_marked
from yolith.vision.streams import Source

if TYPE_CHECKING:
    from yolith.vision.letterbox import Pixels
    from yolith.vision.video import VideoEncoder

LOCAL_HOST = "127.0.0.1"


class Moment(NamedTuple):
    """A frame's number within its video, and the video's frame rate."""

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


def read_frames(path: Source, limit: int | None) -> Iterator[tuple["Pixels", Moment]]:
    """Yields a video's frames. Ctrl-C ends a camera or a stream normally, so that its results are still saved."""
    from yolith.vision.video import Video, is_live

    with Video(path) as video, caught(STOPS if is_live(path) else ()) as stopped:
        for index, picture in enumerate(islice(video, limit)):
            yield picture, Moment(index, video.fps)
            if stopped.is_set():
                return


class Screen(ExitStack):
    """Sends each picture with its boxes to the file that `files` names for its source, and to the live view.

    If a file cannot be written, the run goes on, and `failed` is called with its source and the error.
    """

    def __init__(
        self,
        files: Mapping[Source, Path],
        address: tuple[str, int] | None,
        failed: Callable[[Source, YolithError], None],
    ) -> None:
        from yolith.vision.live import LiveView

        super().__init__()
        self._files, self._failed = files, failed
        self._encoder: VideoEncoder | None = None
        self._live = self.enter_context(closing(LiveView(*address))) if address else None
        self._recording = ExitStack()
        self.callback(self._recording.close)  # it sees no exception, so an interrupted recording is kept
        self.wanted = bool(files or address)
        if self._live:
            print(f"live at {self._live.url}", flush=True)

    def show(self, source: Source, moment: Moment | None, picture: "Pixels") -> None:
        from yolith.vision.images import write_image

        if self._live:
            self._live.show(picture)
        if not self._files:
            return
        if moment is None or moment.frame == 0:
            self._recording.close()
            self._encoder = None
            with self._reporting(source):
                if moment is None:
                    write_image(self._files[source], picture, "run")
                else:
                    self._recording.enter_context(self._reporting(source))
                    self._encoder = self._recording.enter_context(_record(self._files[source], moment.fps, picture))
        if self._encoder:
            self._encoder.write(picture)

    @contextmanager
    def _reporting(self, source: Source) -> Iterator[None]:
        try:
            yield
        except YolithError as error:
            self._failed(source, error)


@contextmanager
def _record(path: Path, fps: float, first: "Pixels") -> Iterator["VideoEncoder"]:
    """Records a video in a temporary folder, and then copies it to `path`.

    OpenCV is never given the user's name for it, which it might take for a URL or a numbered series.
    """
    from yolith.vision.video import VideoEncoder, is_whole_mp4

    with scratch_folder() as folder:
        temporary = folder / "video.mp4"
        temporary.write_bytes(bytes(4096))  # so that a full disk is reported as such, and not as an encoder's error
        with closing(VideoEncoder(temporary, fps, *first.shape[:2])) as encoder:
            yield encoder
        if not is_whole_mp4(temporary):
            raise YolithError(f"{no_scratch_room()} ({path} is not written)")
        with temporary.open("rb") as finished:
            write_marked(path, finished, "run")


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a port, such as 8080, or a host and one, such as 0.0.0.0:8080"
        )
    return host or LOCAL_HOST, int(port)
