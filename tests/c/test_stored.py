"""Files that the first release wrote, with the results that it gave. They are never made again."""

import hashlib
import json

import numpy as np
import pytest

import yolith
from tests.c.link import Status
from tests.c.machines import HERE
from yolith.hardware import target_file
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


def test_a_new_ylb_has_a_version_that_the_first_runtime_refuses():
    assert int.from_bytes(flatten(yolith.load(FIXTURES / "v2.ylt"))[4:8], "little") > 1


def test_a_target_file_of_version_1_and_a_network_for_it_mean_what_they_did():
    expected = json.loads((FIXTURES / "v2-own-target.json").read_text())
    target, network = target_file.read(FIXTURES / "v1.toml"), yolith.load(FIXTURES / "v2-own-target.ylt")
    assert target.parameters.items() >= expected["parameters"].items() and target.clock_mhz == expected["clock_mhz"]
    assert target_of(network) == target
    with yolith.Detector(network, "ref") as detector:
        assert detector.detect(PICTURE).output_sha256 == expected["output_sha256"]
