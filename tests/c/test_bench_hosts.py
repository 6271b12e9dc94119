"""The stand-in cores with which `make bench` times the hosts still satisfy both drivers."""

import yolith
from scripts.bench import host


def test_every_host_finds_the_same_boxes(yolov5n, tmp_path, monkeypatch):
    monkeypatch.setattr(host, "FRAMES", 1)
    timers = host.hosts(yolith.load(yolov5n), host.photograph(), tmp_path)
    counts = [boxes for timer in timers.values() for boxes, _ in timer()]
    assert len(counts) == 3 and len(set(counts)) == 1 and counts[0] > 0
