"""Files that earlier versions wrote, with the results that those gave. They are never made again."""

import hashlib
import json
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import yolith
from tests.c.link import Status
from tests.c.machines import HERE
from tests.c.networks import assert_same_result, host_only, output_region, reference_outputs
from tests.test_archive import edited
from yolith.hardware import target_file
from yolith.hardware.targets import REFERENCE_TARGETS, TARGETS
from yolith.network import target_of
from yolith.ylb.export import flatten

FIXTURES = HERE.parent / "fixtures"
PICTURE = (np.arange(45 * 70 * 3) * 7 % 251).astype(np.uint8).reshape(45, 70, 3)


@pytest.mark.parametrize("fit", ["letterbox", "stretch", "crop"])
def test_a_ylb_of_version_1_gives_its_old_input_and_boxes(probe, fit):
    expected = json.loads((FIXTURES / "v1-ylb.json").read_text())[fit]
    assert probe.load((FIXTURES / f"v1-{fit}.ylb").read_bytes()) == Status.OK
    probe.picture(PICTURE)
    assert probe.numbers("letterbox") == [Status.OK, *expected["placement"]]
    assert hashlib.sha256((probe.folder / "input").read_bytes()).hexdigest() == expected["input_sha256"]
    probe.give("outputs", bytes.fromhex(expected["outputs"]))
    np.testing.assert_allclose(probe.detect()[:3], expected["best"], rtol=0, atol=1e-3)


HEADS = json.loads((FIXTURES / "v2-heads.json").read_text())


def stored_head(kind, folder):
    """The paths of a .ylt of version 2 with this head, and of its .ylb of version 1."""
    with tarfile.open(FIXTURES / "v2-heads.tar.xz") as members:
        members.extractall(folder, [f"{kind}.ylt", f"{kind}.ylb"], filter="data")
    return folder / f"{kind}.ylt", folder / f"{kind}.ylb"


def detect(network):
    with yolith.Detector(network, "ref") as detector:
        return detector.detect(PICTURE)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("kind", HEADS)
def test_every_head_that_a_ylt_could_store_gives_its_old_result(kind, version, tmp_path):
    """Version 1 stored heads as version 2 did, except that its earliest files did not say whether NMS follows."""
    path, expected = stored_head(kind, tmp_path)[0], HEADS[kind]
    if version == 1:
        with zipfile.ZipFile(path) as members:
            graph = json.loads(members.read("graph.json"))
        graph["head"] = {key: value for key, value in graph["head"].items() if (key, value) != ("nms", True)}
        changes = {"graph.json": json.dumps(graph), "format.json": json.dumps({"format": "yolith", "version": 1})}
        path = edited(path, tmp_path / "first.ylt", changes)
    yolith.load(path).save(tmp_path / "again.ylt")
    for network in yolith.load(path), yolith.load(tmp_path / "again.ylt"):
        result = detect(network)
        assert network.graph.head.flag == kind.removesuffix("-sigmoid")
        assert result.output_sha256 == expected["output_sha256"]
        # That release also reported a mask with no polygon, which the manual says is left out.
        best = [numbers for numbers in expected["best"] if kind != "segment" or len(numbers) > 6]
        assert len(result.detections) == expected["count"] - (len(expected["best"]) - len(best))
        for found, numbers in zip(result.detections[: len(best)], best, strict=True):
            details = [*(found.keypoints or []), found.obb or (), *map(np.ravel, found.polygons or [])]
            np.testing.assert_allclose(
                np.hstack([found.class_id, found.score, found.box, *details]), numbers, atol=1e-3
            )
        np.testing.assert_allclose([(each.class_id, each.score) for each in result.top], expected["top"], atol=1e-5)
        assert list(result.outputs) == expected["arrays"]


@pytest.mark.parametrize("kind", HEADS)
def test_every_head_that_a_ylb_could_store_gives_its_old_result(probe, kind, tmp_path):
    """That version gave no keypoints and no oriented boxes, and left out no box for an empty mask."""
    ylt, ylb = stored_head(kind, tmp_path)
    network = yolith.load(ylt)
    with zipfile.ZipFile(ylt) as members:  # the outputs lie where the stored program put them
        offsets = {name: each["offset"] for name, each in json.loads(members.read("program.json"))["maps"].items()}
    assert all(network.program.maps[name].offset == offsets[name] for name in network.program.outputs)
    assert probe.load(ylb.read_bytes()) == Status.OK
    probe.picture(PICTURE)
    assert probe.status("letterbox") == Status.OK
    probe.give("outputs", output_region(network, reference_outputs(network, PICTURE)))
    result, found = detect(network), probe.detect()
    if kind == "segment":
        expected = [row[:6] for row in HEADS[kind]["best"]]
        assert all(np.isclose(found, row, atol=1e-3).all(axis=1).any() for row in expected) and expected
    else:
        plain = () if kind.startswith("obb") else tuple(replace(each, keypoints=None) for each in result.detections)
        assert_same_result(probe, replace(result, detections=plain))
    _, *counts = probe.give("fuzz", ylb.read_bytes(), len(kind), 100)
    assert counts[Status.OK] and counts[Status.DAMAGED]


def test_a_new_ylb_has_a_version_that_the_first_runtime_refuses():
    assert int.from_bytes(flatten(yolith.load(FIXTURES / "v2.ylt"))[4:8], "little") > 1


def test_a_target_file_of_version_1_and_a_network_for_it_mean_what_they_did():
    expected = json.loads((FIXTURES / "v2-own-target.json").read_text())
    target, network = target_file.read(FIXTURES / "v1.toml"), yolith.load(FIXTURES / "v2-own-target.ylt")
    assert target.parameters.items() >= expected["parameters"].items() and target.clock_mhz == expected["clock_mhz"]
    assert target_of(network) == target
    with yolith.Detector(network, "ref") as detector:
        assert detector.detect(PICTURE).output_sha256 == expected["output_sha256"]


BOARDS = json.loads((FIXTURES / "v2-boards.json").read_text())


@pytest.mark.parametrize("name", BOARDS)
def test_a_ylt_for_a_board_s_earlier_core_is_lowered_for_the_present_one(name):
    network = yolith.load(FIXTURES / f"v2-{name}.ylt")
    assert (target_of(network), network.program.fingerprint) == (TARGETS[name], TARGETS[name].fingerprint)
    for backend in ("ref", "rtl") if name in REFERENCE_TARGETS else ("ref",):
        with yolith.Detector(network, backend) as detector:
            assert detector.detect(PICTURE).output_sha256 == BOARDS[name]


@pytest.mark.full_size
@host_only
def test_a_ylb_for_the_earlier_z7020_drives_a_core_of_that_shape(probe):
    """Its depthwise layer takes two slices, as that release compiled it."""
    network = yolith.load(FIXTURES / "v2-z7020.ylt")
    assert probe.load((FIXTURES / "v1-z7020.ylb").read_bytes()) == Status.OK
    assert (probe.status("open", "rtl"), probe.attach()) == (Status.OK, Status.OK)
    next(probe.stream([PICTURE]))
    np.testing.assert_array_equal(probe.outputs()[0][0], reference_outputs(network, PICTURE)[0])


@pytest.mark.parametrize("name", BOARDS)
def test_such_a_ylb_is_refused_on_any_other_core(probe, card, name):
    assert probe.load((FIXTURES / f"v1-{name}.ylb").read_bytes()) == Status.OK
    assert (probe.status("open", "xdma", "xdma0"), probe.attach()) == (Status.OK, Status.OTHER_CORE)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("kind", ["pose", "dfl-16-bit", "yolov5", "nms-free", "softmax"])
def test_a_ylb_with_a_described_head_gives_its_old_result(probe, kind, version):
    with tarfile.open(FIXTURES / f"v{version}-ylb.tar.xz") as members:
        ylb, outputs, results = (members.extractfile(f"{kind}.{part}").read() for part in ("ylb", "outputs", "json"))
    assert ylb[4] == version and probe.load(ylb) == probe.status("place", 45, 70) == Status.OK
    probe.give("outputs", outputs)
    expected = json.loads(results)
    for name, found in {"detections": probe.detect(), "keypoints": probe.keypoints(), "top": probe.classify()}.items():
        np.testing.assert_allclose(found.ravel(), np.ravel(expected[name]), rtol=0, atol=1e-4)
    _, *counts = probe.give("fuzz", ylb, len(kind), 100)
    assert counts[Status.OK] and counts[Status.DAMAGED]


def test_a_ylb_of_version_1_that_gathers_weights_states_the_target_of_its_fingerprint(probe):
    assert probe.load((FIXTURES / "v1-product.ylb").read_bytes()) == Status.OK
