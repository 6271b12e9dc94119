import csv
import json
import tracemalloc

import cv2
import numpy as np
import pytest

from yolith import Detection, Result
from yolith.cli.records import as_csv
from yolith.inference.tiling import detect_tiled
from yolith.vision.images import encode_image, read_image
from yolith.vision.windows import window_size, windows

SIZE = (100, 100)


class BlobFinder:
    """Stands in for a detector: it boxes each patch of one grey level, or as much of it as the window shows."""

    def detect_all(self, pictures):
        for picture in pictures:
            found = []
            for level in np.unique(picture[picture > 0]).tolist():
                patches = cv2.connectedComponentsWithStats((picture == level).astype(np.uint8))[2][1:, :4]
                found += [Detection("blob", level, 0.5, (x, y, x + w, y + h)) for x, y, w, h in patches.tolist()]
            yield Result(tuple(found), 1000, "0")


def found_among(boxes, shape, levels=None):
    picture = np.zeros(shape, np.uint8)
    for (x1, y1, x2, y2), level in zip(boxes, levels or [1] * len(boxes), strict=True):
        picture[y1:y2, x1:x2] = level
    return sorted(detection.box for detection in detect_tiled(BlobFinder(), picture, SIZE).detections)


@pytest.mark.parametrize("width", [3, 30, 50, 80, 100, 270])
def test_object_is_found_once_and_whole_wherever_it_lies(width):
    for left in range(433 - width + 1):
        box = (left, 20, left + width, 60)
        assert found_among([box], (100, 433)) == [box]


def test_objects_across_the_seams_of_a_grid():
    boxes = [(40, 80, 170, 210), (185, 90, 215, 120), (190, 130, 260, 160)]
    assert found_among(boxes, (260, 300)) == boxes


@pytest.mark.parametrize("left", range(40, 140, 7))
def test_neighbours_and_nested_objects_stay_apart(left):
    boxes = [(left, 10, left + 70, 90), (left + 20, 30, left + 40, 50), (left + 72, 10, left + 100, 90)]
    assert found_among(boxes, (100, 300), levels=[1, 2, 1]) == boxes


def test_windows_that_disagree_on_the_class_give_the_better_box():
    class Wavering:
        def detect_all(self, pictures):
            yield Result((Detection("utility", 0, 0.4, (60, 10, 90, 40)),), None, None)
            yield Result((Detection("cavity", 1, 0.7, (11, 10, 42, 41)),), None, None)

    result = detect_tiled(Wavering(), np.zeros((100, 150), np.uint8), SIZE)
    assert result == Result((Detection("cavity", 1, 0.7, (61, 10, 92, 41)),), None, None)


@pytest.mark.parametrize(("left", "kept"), [(80, False), (56, False), (30, True)])
def test_a_cut_box_is_dropped_if_the_next_window_shows_it_all_and_finds_nothing(left, kept):
    edge = Detection("utility", 0, 0.6, (left, 10, 100, 40))

    class Misled:
        def detect_all(self, pictures):
            yield Result((edge,), None, None)
            yield Result((), None, None)

    assert detect_tiled(Misled(), np.zeros((100, 150), np.uint8), SIZE).detections == (edge,) * kept


@pytest.mark.parametrize(
    ("picture", "height", "size", "count"),
    [
        ((512, 2048), None, (512, 512), 7),
        ((2048, 512), None, (512, 512), 7),
        ((100, 225), None, (224, 224), 2),
        ((1, 1), None, (224, 224), 1),
        ((600, 900), 300, (300, 300), 15),
    ],
)
def test_windows_cover_the_picture(picture, height, size, count):
    assert window_size(picture, (224, 224), height) == size
    covered = np.zeros(picture, bool)
    for left, top, right, bottom in (all_windows := list(windows(picture, size))):
        covered[top:bottom, left:right] = True
    assert covered.all() and len(all_windows) == count


def test_memory_does_not_grow_with_the_strip():
    def peak(length):
        picture = np.zeros((100, length), np.uint8)
        tracemalloc.start()
        result = detect_tiled(BlobFinder(), picture, SIZE)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert result.cycles == 1000 * (length // 50 - 1)
        return most

    assert peak(200_000) < peak(1000) + 10_000


def test_csv_holds_what_json_does(command, small_network, pictures, tmp_path):
    strip = tmp_path / 'bande, "é".png'
    strip.write_bytes(encode_image(np.hstack([read_image(pictures / f"0{i}.png") for i in range(3)]), ".png"))
    outputs = "--json", tmp_path / "a.json", "--csv", tmp_path / "a.csv"
    assert command("run", small_network, strip, "--tile", "--backend", "ref", *outputs).status == 0
    detections = json.loads((tmp_path / "a.json").read_text())["images"][0]["detections"]
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()))
    assert max(detection["box"][2] for detection in detections) > 200
    for row, detection in zip(rows, detections, strict=True):
        assert (row["path"], row["label"], row["trace"]) == (str(strip), detection["label"], "")
        assert [float(row[name]) for name in ("x1", "y1", "x2", "y2")] == detection["box"]


def test_csv_keeps_names_from_being_formulas():
    detection = {"label": "=1+1", "class_id": 0, "score": 0.5, "box": [1, 2, 3, 4], "time_ns": -0.5}
    assert b"".join(as_csv([{"path": "@a.png", "detections": [detection]}])).endswith(
        b"'@a.png,'=1+1,0,0.5,1,2,3,4,,-0.5,,,\r\n"
    )
