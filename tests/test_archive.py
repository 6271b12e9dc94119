import io
import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest

import yolith
from yolith.ylt import archive


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True)
    elif isinstance(first, dict):
        assert_same(tuple(first.items()), tuple(second.items()))
    elif isinstance(first, tuple):
        assert type(first) is type(second)
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        assert first == second


def edited(source, path, replacements):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, replacements.get(name, old.read(name)))
    return path


def test_network_comes_back_whole(small_model, pictures, tmp_path):
    network = yolith.compile(small_model, pictures)
    network.save(tmp_path / "net.ylt")
    assert_same(network, yolith.load(tmp_path / "net.ylt"))


def test_program_of_another_instruction_set_is_lowered_again(small_network, tmp_path):
    stale = {"target.json": json.dumps({"target": "z7100", "fingerprint": 1}), "program.json": '{"another": "shape"}'}
    assert_same(yolith.load(small_network), yolith.load(edited(small_network, tmp_path / "old.ylt", stale)))


@pytest.mark.parametrize("kind", ["", "-16-bit"])
@pytest.mark.parametrize("version", range(1, archive.VERSION + 1))
def test_stored_file_of_each_version_gives_its_old_result(version, kind):
    """These files are never made again: a later release must read them as they are."""
    stored = Path(__file__).parent / "fixtures" / f"v{version}{kind}.ylt"
    expected = json.loads(stored.with_suffix(".json").read_text())
    picture = (np.arange(32 * 32 * 3) * 7 % 251).astype(np.uint8).reshape(32, 32, 3)
    network = yolith.load(stored)
    assert network.class_names == ("crack", "void")
    for backend, like in (("float", "float"), ("ref", "ref"), ("rtl", "ref")):
        with yolith.Detector(network, backend) as detector:
            result = detector.detect(picture)
        assert result.output_sha256 == expected[like]["output_sha256"]
        assert result.detections[0].box == pytest.approx(expected[like]["best_box"], abs=0.01)


def test_newer_format_asks_for_an_upgrade(small_network, tmp_path):
    header = json.dumps({"format": "yolith", "version": archive.VERSION + 1})
    with pytest.raises(yolith.YolithError, match="upgrade"):
        yolith.load(edited(small_network, tmp_path / "new.ylt", {"format.json": header}))


@pytest.mark.parametrize("array", [np.array([{}], object), np.zeros(3, np.int64)], ids=["pickled", "mistyped"])
def test_foreign_array_is_refused(small_network, tmp_path, array):
    contents = io.BytesIO()
    np.save(contents, array)
    with pytest.raises(yolith.YolithError, match="damaged"):
        yolith.load(edited(small_network, tmp_path / "bad.ylt", {"arrays/1.npy": contents.getvalue()}))


def test_archive_beyond_the_limit_is_refused(small_network, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(yolith.YolithError, match="limit"):
        yolith.load(small_network)


def test_flipped_bit_is_reported_or_changes_nothing(small_network, tmp_path):
    sound, random, reported = yolith.load(small_network), np.random.default_rng(0), 0
    for _ in range(40):
        contents = bytearray(small_network.read_bytes())
        contents[random.integers(len(contents))] ^= 1 << random.integers(8)
        (tmp_path / "bad.ylt").write_bytes(contents)
        try:
            assert_same(sound, yolith.load(tmp_path / "bad.ylt"))
        except yolith.YolithError:
            reported += 1
    assert reported > 25
