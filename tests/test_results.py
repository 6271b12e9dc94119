"""Using the results: choosing what is reported, PIL images, arrays, and the manual's example of tracking."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import yolith
from tests.frontend.onnx_models import Builder
from yolith.inference.tiling import detect_tiled
from yolith.vision import oriented
from yolith.vision.boxes import Boxes

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def colours(tmp_path_factory):
    """A network on 48x64 that puts a box of 12 pixels round each red "person", green "car" and blue "bus"."""
    folder, op = tmp_path_factory.mktemp("colours"), Builder(shape=(1, 3, 48, 64))
    means = op("Conv", "x", np.eye(3)[:, :, None, None] * np.full((2, 2), 0.25), strides=[2, 2])
    scores = op("Conv", means, np.diag([10.0, 9, 8])[:, :, None, None], [-6.0] * 3)
    path = op.save(
        folder / "m.onnx",
        [op("Conv", means, np.zeros((4, 3, 1, 1)), [3.0] * 4), scores],
        names=["person", "car", "bus"],
    )
    cv2.imwrite(
        str(folder / "noise.png"),
        np.random.default_rng(0).integers(0, 2, (24, 32, 3), np.uint8).repeat(2, 0).repeat(2, 1) * 255,
    )
    yolith.compile(path, folder, head="ltrb", mean=0, std=255).save(folder / "colours.ylt")
    return folder / "colours.ylt"


def scene(width=64):
    """A person with a car on top of it, and a bus apart from both."""
    picture = np.zeros((48, width, 3), np.uint8)
    picture[10:12, 10:12], picture[10:12, 12:14], picture[30:32, width - 24 : width - 22] = RED, GREEN, BLUE
    return picture


def detect(network, picture, **options):
    with yolith.Detector(yolith.load(network), "ref", **options) as detector:
        return detector.detect(picture)


@pytest.mark.parametrize(
    ("options", "flags", "labels"),
    [
        ({}, "", "person car bus"),
        ({"classes": [2, "car"]}, "--classes 2,car", "car bus"),
        ({"classes": np.int64(0)}, "--classes 0", "person"),
        ({"agnostic": True}, "--agnostic", "person bus"),
        ({"max_detections": 2}, "--max-detections 2", "person car"),
        (
            {"classes": "car", "agnostic": True, "max_detections": 1},
            "--classes car --agnostic --max-detections 1",
            "car",
        ),
    ],
)
def test_the_api_and_the_command_choose_what_is_reported(colours, command, tmp_path, options, flags, labels):
    assert [each.label for each in detect(colours, scene(), **options).detections] == labels.split()
    Image.fromarray(scene()).save(picture := tmp_path / "a.png")
    assert (
        command("run", colours, picture, "--backend", "ref", "--json", tmp_path / "a.json", *flags.split()).status == 0
    )
    (found,) = json.loads((tmp_path / "a.json").read_text())["images"]
    assert [each["label"] for each in found["detections"]] == labels.split()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classes": [3]}, "no class 3; its classes are numbered from 0 to 2"),
        ({"classes": ["persn"]}, "did you mean 'person'"),
        ({"max_detections": 0}, "max_detections must be"),
        ({"max_detections": 1.5}, "max_detections must be"),
    ],
)
def test_a_wrong_choice_is_refused(colours, options, cause):
    with pytest.raises(yolith.YolithError, match=cause):
        detect(colours, scene(), **options)


def test_a_limit_holds_for_a_whole_picture_that_is_run_in_tiles(colours):
    with yolith.Detector(yolith.load(colours), "ref", max_detections=2) as detector:
        counts = [len(detect_tiled(detector, scene(200), (48, 64), limit).detections) for limit in (None, 2)]
    assert counts == [3, 2]


def test_oriented_boxes_can_be_suppressed_across_classes():
    turned = np.float32([[9, 9, 8, 4, 1], [9, 9, 8, 4, 1.1], [50, 9, 8, 4, 0]])
    boxes = Boxes(turned[:, :4], np.float32([0.9, 0.8, 0.7]), np.arange(3), values=turned)
    kept = [oriented.suppress(boxes, 0.45, *each).class_ids.tolist() for each in ((), (9, True), (2,))]
    assert kept == [[0, 1, 2], [0, 2], [0, 1]]


def test_a_result_gives_arrays_even_when_it_is_empty(colours):
    result, empty = detect(colours, scene()), detect(colours, scene() * 0)
    np.testing.assert_allclose(result.boxes, [[5, 5, 17, 17], [7, 5, 19, 17], [35, 25, 47, 37]], atol=0.1)
    assert result.class_ids.tolist() == [0, 1, 2]
    np.testing.assert_allclose(result.scores, 1 / (1 + np.exp([-4, -3, -2])), atol=0.01)
    assert (empty.boxes.shape, empty.scores.shape, empty.class_ids.shape) == ((0, 4), (0,), (0,))


@pytest.mark.parametrize(
    "kind", ["RGB.png", "RGBA.png", "P.png", "L.png", "1.png", "CMYK.tif", "I;16.png", "turned.png"]
)
def test_a_pil_image_gives_the_result_of_its_file(colours, tmp_path, kind):
    mode, path, picture = kind.partition(".")[0], tmp_path / f"a{Path(kind).suffix}", Image.fromarray(scene())
    if mode == "turned":
        (exif := Image.Exif())[0x0112] = 6
        picture.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)
    else:
        (Image.fromarray(scene().max(axis=2) * np.uint16(200)) if mode == "I;16" else picture.convert(mode)).save(path)
    with Image.open(path) as opened:
        assert detect(colours, opened) == detect(colours, path)


def test_a_truncated_pil_image_is_refused(colours, tmp_path):
    whole = (colours.parent / "noise.png").read_bytes()
    (tmp_path / "a.png").write_bytes(whole[: len(whole) // 2])
    with Image.open(tmp_path / "a.png") as opened, pytest.raises(yolith.YolithError, match="cannot be read"):
        detect(colours, opened)


@pytest.mark.filterwarnings("ignore:.*ByteTrack")
def test_the_manual_s_example_counts_the_people_who_cross_a_line(colours, tmp_path, monkeypatch, capsys):
    """Two people go right and one goes left. A car crosses too, and is not counted."""
    manual = (Path(__file__).parents[1] / "docs/usage.md").read_text()
    (example,) = re.findall(r"### Tracking and counting\n.*?```python\n(.*?)```", manual, re.S)
    monkeypatch.chdir(tmp_path)
    Path("v5n.ylt").write_bytes(colours.read_bytes())
    writer = cv2.VideoWriter("street.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
    for step in range(16):
        frame = np.zeros((480, 640, 3), np.uint8)
        for top, colour, way in (40, RED, 1), (160, RED, 1), (280, RED, -1), (400, GREEN, 1):
            left = 320 + way * 20 * (step - 8)
            frame[top : top + 20, left : left + 20] = colour[::-1]
        writer.write(frame)
    writer.release()
    exec(example, names := {})
    assert sorted([names["line"].in_count, names["line"].out_count]) == [1, 2]
    assert "crossed one way" in capsys.readouterr().out
