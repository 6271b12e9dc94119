"""Video files, cameras and the live view."""

import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest

import yolith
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
