"""A command loses none of the user's files, leaks nothing, and leaves names as text."""

import csv
import io
import json
import os
import shutil
import tracemalloc
import zipfile
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import cv2
import numpy as np
import pytest
from PIL import Image

import yolith
from yolith.cli.records import Findings
from yolith.files import writing
from yolith.printable import csv_cell
from yolith.vision.images import encode_image, read_image, write_image
from yolith.vision.live import LiveView
from yolith.vision.streams import source

FIXTURES = Path(__file__).parents[1] / "fixtures"
NETWORK = FIXTURES / "v2.ylt"
PICTURE = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """`yolith run` in a folder that holds day1/a.png."""
    monkeypatch.chdir(tmp_path)
    write_image(Path("day1/a.png"), PICTURE)
    return lambda *arguments, network=NETWORK: command("run", network, *arguments, "--backend", "ref", "--conf", 0)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("output", ["core.toml", "day1/a.png", "link.png", "m.cfg", "weights.bin"])
def test_compile_writes_over_none_of_its_inputs(run, command, tmp_path, output):
    import onnx

    shutil.copy(FIXTURES / "v1.toml", "core.toml")
    os.link("day1/a.png", "link.png")
    Path("m.cfg").write_text("[net]")
    weights = onnx.numpy_helper.from_array(np.ones(4, np.float32), "w")
    model = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], [weights]))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    before = contents(tmp_path)
    outcome = command("compile", "m.onnx", "--calib", "day1", "--target", "core.toml", "-o", output)
    assert outcome.status == 2 and "this is an input" in outcome.err and contents(tmp_path) == before


@pytest.mark.parametrize("output", ["labels/a.txt", "images/a.png", "list.txt"])
@pytest.mark.parametrize("words", [("eval", NETWORK, "--json"), ("train", "--epochs", 1, "-o")], ids=["eval", "train"])
def test_no_file_of_a_data_set_is_written_over(run, command, tmp_path, words, output):
    Path("day1").rename("images")
    Path("labels").mkdir()
    Path("labels/a.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    Path("list.txt").write_text("images/a.png\n")
    Path("data.yaml").write_text("train: list.txt\nval: list.txt\nnames: [crack, void]\n")
    before = contents(tmp_path)
    outcome = command(*words, output, "--data", "data.yaml")
    assert outcome.status == 2 and "this is an input" in outcome.err and contents(tmp_path) == before


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_file_has_its_mode_from_the_first_byte(run, mode):
    (path := Path("out.json")).touch()
    path.chmod(mode)
    with writing(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
    assert run("day1", "--json", path).status == 0 and path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.mp4"])
def test_run_replaces_its_own_outputs_and_no_others(run, name):
    given, written = Path("day1", name), Path("day2", name)
    if name == "a.mp4":
        writer = cv2.VideoWriter(str(given), cv2.VideoWriter.fourcc(*"mp4v"), 12, (48, 32))
        writer.write(PICTURE)
        writer.release()
    else:
        write_image(given, PICTURE)
    assert run(given, "-o", "day2").status == run(given, "-o", "day2").status == 0
    if name != "a.mp4":
        Image.open(written).verify()
    assert next(iter(yolith.Video(written) if name == "a.mp4" else [read_image(written)])).shape == PICTURE.shape
    ours = written.read_bytes()
    for theirs in given.read_bytes(), ours[:200] + bytes([ours[200] ^ 1]) + ours[201:], ours + b"notes":
        written.write_bytes(theirs)
        outcome = run(given, "-o", "day2")
        assert outcome.status == 2 and "would be overwritten" in outcome.err and written.read_bytes() == theirs


def test_run_keeps_a_picture_that_bscan_made_for_labelling(run):
    write_image(Path("day2/a.png"), PICTURE, "bscan")
    assert run("day1", "-o", "day2").status == 2


@pytest.mark.parametrize("name", ["freeze", "profile"])
def test_a_page_of_the_user_s_is_kept(run, command, name):
    Path(f"{name}.html").write_text("mine")
    outcome = command(name, NETWORK, "day1/a.png", "-o", ".")
    assert outcome.status == 2 and Path(f"{name}.html").read_text() == "mine"


def test_the_live_view_answers_only_to_its_own_names():
    def status(host):
        with closing(HTTPConnection("127.0.0.1", view.server_port, timeout=30)) as connection:
            connection.putrequest("GET", "/", skip_host=True)
            if host is not None:
                connection.putheader("Host", host)
            connection.endheaders()
            return connection.getresponse().status

    with closing(LiveView("127.0.0.1", 0)) as view:
        for host in f"127.0.0.1:{view.server_port}", "LocalHost:9", "[::1]:80":
            assert status(host) == 200, host
        for host in (
            "a.example",
            "localhost.a.example",
            "127.0.0.1.a.example:80",
            "a@localhost",
            "192.0.2.1",
            "[",
            "",
            None,
        ):
            assert status(host) == 403, host


@pytest.mark.parametrize("name", ["b;=1+1;", "b\t@A1", "b\n+1", 'b;"=1', " -1", "b; =1", "=1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_spreadsheet_finds_a_formula_in_a_name(name, delimiter):
    text = io.StringIO()
    csv.writer(text).writerow(["a.png", csv_cell(name), 0])
    cells = [cell for row in csv.reader(text.getvalue().splitlines(), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))]


def test_no_name_gives_the_terminal_a_command(run, command):
    network, name = yolith.load(NETWORK), "b;=1\x1b[2J\x9b\u202e"
    replace(network, graph=replace(network.graph, class_names=(name, name))).save("net.ylt")
    Path("day1/a.png").rename(f"day1/{name}.png")
    Path(f"day1/{name}.notes").touch()
    outcomes = [
        run("day1", f"no {name}", "--csv", "a.csv", "--json", "a.json", network="net.ylt"),
        run("day1", f"--{name}"),
        command("export", "net.ylt", "-o", f"{name}.ylb"),
    ]
    for text in *(each.out + each.err for each in outcomes), Path("a.csv").read_text():
        assert r"=1\x1b[2J\x9b\u202e" in text and text.replace("\n", "").isprintable()
    assert "b;=" not in Path("a.csv").read_text()
    assert json.loads(Path("a.json").read_text())["images"][0]["detections"][0]["label"] == name


@pytest.mark.parametrize(
    "arguments", [["info"], ["profile", "day1/a.png"], ["freeze", "day1/a.png", "--layer", "x\n\ty"]]
)
def test_line_break_in_a_name_breaks_no_line_of_a_table(run, command, arguments):
    with zipfile.ZipFile(NETWORK) as old, zipfile.ZipFile("net.ylt", "w") as new:
        for member in old.namelist():
            stored = old.read(member)
            new.writestr(member, stored.replace(b'"spread"', rb'"x\n\ty"') if member.endswith(".json") else stored)
    network = yolith.load("net.ylt")
    replace(network, graph=replace(network.graph, class_names=("one\ntwo", "three"))).save("net.ylt")
    outcome = command(arguments[0], "net.ylt", *arguments[1:])
    assert outcome.status == 0 and r"x\x0a\x09y" in outcome.out and "\t" not in outcome.out
    assert arguments != ["info"] or r"2: one\x0atwo, three" in outcome.out


@pytest.fixture
def stream(monkeypatch):
    """The host and port of a server on loopback, which gives eight frames of Motion JPEG at /video."""

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            jpeg = encode_image(PICTURE, ".jpg")
            self.send_response(200 if self.path.startswith("/video") else 404)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            self.wfile.write(
                8 * b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (8 * (len(jpeg), jpeg))
            )

        def log_message(self, *_):
            pass

    monkeypatch.delenv("http_proxy", raising=False)
    with HTTPServer(("127.0.0.1", 0), Camera) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_stream_is_read_and_its_password_is_kept_back(run, stream):
    assert len(list(yolith.Video(f"http://{stream}/video"))) == 8
    urls = (f"http://me:hunter2@{stream}/{path}?token=hunter2" for path in ("video", "absent"))
    outcome = run(*urls, "--frames", 3, "--json", "a.json", "-o", "out")
    assert outcome.status == 2 and "absent?token=***: the stream cannot be opened" in outcome.err
    text = Path("a.json").read_text()
    assert [(each["path"], each["frame"]) for each in json.loads(text)["images"]] == [
        (f"http://me:***@{stream}/video?token=***", frame) for frame in range(3)
    ]
    assert "hunter2" not in text + outcome.out + outcome.err
    assert len(list(yolith.Video(f"out/{stream.replace(':', '-')}.mp4"))) == 3


def test_only_a_stream_s_scheme_makes_a_url():
    assert source("file:///a.mp4") == Path("file:/a.mp4") and str(source("RTSP://camera/1")) == "rtsp://camera/1"


def test_memory_does_not_grow_with_the_frames(tmp_path):
    def peak(frames):
        tracemalloc.start()
        with closing(Findings("ref", tmp_path / "a.json", tmp_path / "a.csv")) as findings:
            for frame in range(frames):
                outputs = {"a": np.full((4, 32, 32), frame + 0.123456, np.float32), "b": np.zeros((1, 1, 2))}
                findings.add({"path": "a.mp4", "detections": [], "outputs": outputs, "frame": frame})
            held = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            findings.save()
        return held

    assert peak(40) < peak(4) + 50_000  # 36 more frames hold 590,000 bytes as arrays
    last = json.loads((tmp_path / "a.json").read_text())["images"][-1]["outputs"]
    assert last == {"a": np.full((4, 32, 32), 3.123456).tolist(), "b": [[[0, 0]]]}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.json"]
