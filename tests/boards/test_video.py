"""Video files, cameras and the live view."""

import csv
import errno
import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest

import yolith
from yolith.cli.video import Moment, Screen
from yolith.vision import live, video
from yolith.vision.images import read_image

FRAMES = 4


@pytest.fixture(scope="module")
def clip(pictures, tmp_path_factory):
    """The first few `pictures`, losslessly."""
    path = tmp_path_factory.mktemp("video") / "clip.avi"
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), 12, (80, 60))
    for index in range(FRAMES):
        writer.write(cv2.imread(str(pictures / f"{index:02}.png")))
    writer.release()
    return path


@pytest.fixture
def camera(monkeypatch, tmp_path):
    """A camera whose frames, in BGR, are `camera.frames`. A callable there is called, and its result taken."""

    class Camera:
        path = tmp_path / "video0"
        frames = ()
        released = False

        def __init__(self, name, api):
            assert api == cv2.CAP_V4L2
            self._frames = iter(Camera.frames)

        def read(self):
            frame = next(self._frames, None)
            return frame is not None, frame() if callable(frame) else frame

        def release(self):
            Camera.released = True

        isOpened = set = lambda *_: True
        get = lambda *_: -1  # noqa: E731

    real = cv2.VideoCapture
    Camera.path.touch()
    monkeypatch.setattr(video, "is_camera", lambda path: path == Camera.path)
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda name, api: (Camera if name == str(Camera.path) else real)(name, api)
    )
    return Camera


def test_a_video_gives_what_its_frames_give_as_images(command, tiny_network, clip, pictures, tmp_path):
    images = [pictures / f"{index:02}.png" for index in range(FRAMES)]
    files = ["--json", tmp_path / "a.json", "--csv", tmp_path / "a.csv", "-o", tmp_path]
    outcome = command("run", tiny_network, clip, *images, "--backend", "ref", "--conf", "0", *files)
    assert (outcome.status, outcome.err) == (0, "")
    assert "clip.avi, frame 3: " in outcome.out
    records = json.loads((tmp_path / "a.json").read_text())["images"]
    assert [each.pop("frame", None) for each in records] == [*range(FRAMES), *[None] * FRAMES]
    assert [each | {"path": ""} for each in records[:FRAMES]] == [each | {"path": ""} for each in records[FRAMES:]]
    with (tmp_path / "a.csv").open() as file:
        assert {row["frame"] for row in csv.DictReader(file)} == {"0", "1", "2", "3", ""}
    film = yolith.Video(tmp_path / "clip.mp4")
    assert film.fps == 12
    for frame, image in zip(film, images, strict=True):
        drawn, plain = (np.abs(frame.astype(int) - read_image(each)).mean() for each in (tmp_path / image.name, image))
        assert drawn < plain / 2


@pytest.mark.parametrize("name", ["a b%03d.MP4", "pipe:0", os.fsdecode(b"caf\xe9.avi")])
def test_frames_are_rgb_under_any_name(clip, pictures, tmp_path, name):
    (tmp_path / name).write_bytes(clip.read_bytes())
    frames = list(yolith.Video(tmp_path / name))
    assert len(frames) == FRAMES and np.array_equal(frames[1], read_image(pictures / "01.png"))


def test_a_bad_video_is_reported_and_the_rest_run(command, tiny_network, clip, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty.mkv").touch()
    bad = [tmp_path / name for name in ("text.mp4", "empty.mkv", "absent.avi")]
    outcome = command("run", tiny_network, *bad, clip, "--backend", "ref", "--frames", "2")
    assert outcome.status == 2 and len(outcome.out.splitlines()) == 2
    assert re.findall(r"error: .*/(\S+): (not a video|No such file)", outcome.err) == [
        ("text.mp4", "not a video"),
        ("empty.mkv", "not a video"),
        ("absent.avi", "No such file"),
    ]


def test_a_video_cut_short_is_warned_of(clip, tmp_path, caplog):
    data = clip.read_bytes()
    second_frame = data.index(b"00dc", data.index(b"movi") + 8)
    (tmp_path / "cut.avi").write_bytes(data[:second_frame])
    assert len(list(yolith.Video(tmp_path / "cut.avi"))) == 1
    assert "ended after 1 of about 4 frames" in caplog.text


def test_a_camera_runs_until_ctrl_c_and_keeps_what_it_saw(command, board, camera, tiny_network, pictures, tmp_path):
    frame = cv2.imread(str(pictures / "00.png"))
    camera.frames = [frame, lambda: signal.raise_signal(signal.SIGINT) or frame, frame, frame]
    before = signal.getsignal(signal.SIGINT)
    outcome = command(
        "run", tiny_network, camera.path, "--backend", "zynq", "--json", tmp_path / "a.json", "-o", tmp_path
    )
    assert outcome.status == 0, outcome.err
    assert [each["frame"] for each in json.loads((tmp_path / "a.json").read_text())["images"]] == [0, 1]
    assert len(list(yolith.Video(tmp_path / "video0.mp4"))) == 2
    assert camera.released and signal.getsignal(signal.SIGINT) is before


def test_an_unplugged_camera_is_reported_and_nothing_is_lost(command, camera, tiny_network, tmp_path):
    camera.frames = [np.zeros((8, 8, 3), np.uint8)]
    outcome = command("run", tiny_network, camera.path, "--backend", "ref", "--json", tmp_path / "a.json")
    assert outcome.status == 2 and "unplugged" in outcome.err
    assert len(json.loads((tmp_path / "a.json").read_text())["images"]) == 1


def next_picture(response):
    headers = b"".join(iter(response.readline, b"\r\n"))
    jpeg = response.read(int(re.search(rb"Content-Length: (\d+)", headers)[1]))
    assert response.read(13) == b"\r\n--picture\r\n"
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[:, :, ::-1]


def test_the_live_view_shows_each_frame_with_its_boxes(command, camera, tiny_network, monkeypatch):
    seen, show = [], live.LiveView.show

    def show_and_watch(view, picture):
        show(view, picture)
        assert view.server_address[0] == "127.0.0.1"
        if not seen:
            connection = HTTPConnection(*view.server_address, timeout=30)
            connection.request("GET", "/")
            seen.append(connection.getresponse())
        seen.append(next_picture(seen[0]))

    monkeypatch.setattr(live.LiveView, "show", show_and_watch)
    camera.frames = [np.full((200, 240, 3), bgr, np.uint8) for bgr in ((0, 0, 200), (200, 0, 0))]
    arguments = ["--backend", "ref", "--conf", "0", "--iou", "0", "--live", "0", "--frames", "2"]
    outcome = command("run", tiny_network, camera.path, *arguments)
    assert outcome.status == 0 and outcome.out.startswith("live at http://127.0.0.1:")
    response, *shown = seen
    assert response.read() == b""
    for picture, colour in zip(shown, [(200, 0, 0), (0, 0, 200)], strict=True):
        untouched = (np.abs(picture.astype(int) - colour).max(axis=2) < 30).mean()
        assert 0.1 < untouched < 0.99


def test_a_port_that_is_taken_or_no_port_is_refused(command, tiny_network, clip):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        for port, message in ((taken.getsockname()[1], "cannot serve"), (70000, "not a port")):
            outcome = command("run", tiny_network, clip, "--backend", "ref", "--live", port)
            assert outcome.status == 2 and message in outcome.err


def test_a_host_without_pytorch_runs_a_video_and_the_self_test(tiny_network, clip):
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["torch", "onnx", "ultralytics", "yaml"]))
        from yolith.cli import main
        sys.exit(main(["selftest", "--target", "tiny"]) or main(["run", *sys.argv[1:], "--frames", "1"]))
    """
    done = subprocess.run([sys.executable, "-c", script, tiny_network, clip], capture_output=True, text=True)
    assert done.returncode == 0 and re.search(r"passed\n.*frame 0: .* cycles", done.stdout), done.stderr


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder, which must be left empty."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    yield tmp_path / "scratch"
    assert not list((tmp_path / "scratch").glob("yolith-*"))


def fault():
    raise yolith.HardwareFault("the core hung")


@pytest.mark.parametrize(
    ("stop", "status", "cause"),
    [
        (lambda: signal.default_int_handler(signal.SIGINT, None), 130, "interrupted"),
        (lambda: signal.raise_signal(signal.SIGTERM), 143, "stopped by SIGTERM"),
        (fault, 1, "the core hung"),
    ],
    ids=["ctrl-c", "sigterm", "fault"],
)
@pytest.mark.parametrize("kind", ["video", "folder"])
def test_a_run_that_is_stopped_keeps_what_it_finished(
    command, tiny_network, clip, pictures, tmp_path, scratch, monkeypatch, kind, stop, status, cause
):
    detect_all, out, before = yolith.Detector.detect_all, tmp_path / "out", signal.getsignal(signal.SIGTERM)

    def stop_at_the_third(detector, pictures):
        for index, result in enumerate(detect_all(detector, pictures)):
            yield stop() if index == 2 else result

    monkeypatch.setattr(yolith.Detector, "detect_all", stop_at_the_third)
    files = "--json", out / "a.json", "--csv", out / "a.csv", "-o", out
    outcome = command(
        "run", tiny_network, clip if kind == "video" else pictures, "--backend", "ref", "--conf", 0, *files
    )
    assert (outcome.status, outcome.err) == (status, f"yolith: error: {cause}\n")
    document = json.loads((out / "a.json").read_text())
    assert (document["complete"], document["incomplete"], len(document["images"])) == (False, cause, 2)
    rows = list(csv.DictReader((out / "a.csv").read_text().splitlines()))
    assert len(rows) == sum(len(each["detections"]) for each in document["images"])
    assert {row["incomplete"] for row in rows} == {cause}
    assert len(list(yolith.Video(out / "clip.mp4") if kind == "video" else out.glob("*.png"))) == 2
    assert signal.getsignal(signal.SIGTERM) is before


@pytest.mark.parametrize("name", ["00.png", "clip.mp4", "a.csv"])
def test_one_file_that_cannot_be_written_costs_no_other(
    command, tiny_network, clip, pictures, tmp_path, monkeypatch, name
):
    def replace(partial, final):
        if final.name == name:
            raise PermissionError(errno.EACCES, "Permission denied")
        partial.rename(final)

    monkeypatch.setattr("pathlib.Path.replace", replace)
    sources = pictures / "00.png", clip, pictures / "01.png"
    files = "--json", tmp_path / "a.json", "--csv", tmp_path / "a.csv", "-o", tmp_path
    outcome = command("run", tiny_network, *sources, "--backend", "ref", *files)
    assert outcome.status == 2 and f"{name}: cannot be written" in outcome.err
    document = json.loads((tmp_path / "a.json").read_text())
    assert document["complete"] and len(document["images"]) == FRAMES + 2 and len(document["errors"]) == 1
    assert all((tmp_path / each).is_file() for each in {"00.png", "clip.mp4", "01.png", "a.csv"} - {name})


@pytest.mark.parametrize("room", [lambda size: 1000, lambda size: size // 2, lambda size: size - 1])
def test_a_full_temporary_folder_is_named_and_leaves_no_film(tmp_path, scratch, room):
    def film(path):
        with Screen({path: path}, None, lambda source, error: errors.append(str(error))) as screen:
            for index, frame in enumerate(np.random.default_rng(0).integers(0, 256, (8, 96, 96, 3), np.uint8)):
                screen.show(path, Moment(index, 12), frame)

    errors, limits = [], resource.getrlimit(resource.RLIMIT_FSIZE)
    film(tmp_path / "whole.mp4")
    encoded = (tmp_path / "whole.mp4").read_bytes().rindex(b"free") - 4  # the last box is Yolith's mark
    resource.setrlimit(resource.RLIMIT_FSIZE, (room(encoded), limits[1]))
    try:
        film(tmp_path / "cut.mp4")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    (message,) = errors
    assert message.startswith(f"{scratch}: the temporary folder is full") and not (tmp_path / "cut.mp4").exists()
