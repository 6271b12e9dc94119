"""Targets as files: what is read, what is refused, and that a network takes its target with it."""

import json
import re
from dataclasses import fields, replace

import pytest

import yolith
from tests.test_archive import edited
from yolith.compiler import lower
from yolith.hardware import target_file
from yolith.hardware.target_file import target
from yolith.hardware.target_rules import CORE_KEYS, ENGINE_KEYS, MEMORY_KEYS
from yolith.hardware.targets import TARGETS, Engine, Memory, Target
from yolith.network import target_of

TINY = target_file.text(TARGETS["tiny"])


def saved(folder, text=TINY, name="mine", **values):
    for key, value in values.items():
        text, found = re.subn(rf"(?m)^{key} = \S+", f"{key} = {value}", text, count=1)
        assert found
    (folder / f"{name}.toml").write_text(text, encoding="utf-8")
    return folder / f"{name}.toml"


def refusal(path):
    with pytest.raises(yolith.YolithError) as caught:
        target(path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize("name", TARGETS)
def test_a_built_in_target_keeps_the_rules_and_comes_back_from_its_file(name, tmp_path):
    path = saved(tmp_path, target_file.text(TARGETS[name]), name)
    assert target(path) == target(str(path)) == TARGETS[name] and not target(path).built_in


def test_every_field_has_a_rule():
    assert {each.name for each in fields(Target)} == {*CORE_KEYS, "name", "part", "engines", "memory"}
    assert {each.name for each in fields(Engine)} == ENGINE_KEYS.keys()
    assert {each.name for each in fields(Memory)} == MEMORY_KEYS.keys()


def test_family_and_part_leave_the_fingerprint_alone():
    assert replace(TARGETS["tiny"], family="ecp5", part="LFE5U-85F").fingerprint == TARGETS["tiny"].fingerprint


def test_a_file_of_version_1_with_the_fewest_keys_opens(tmp_path):
    """This text is never changed: a later release must read it as it is."""
    text = """
        version = 1
        clock_mhz = 125
        lanes = 4
        band_pixels = 256
        stream_beats = 32
        instructions = 512
        engines = [{ taps = 9, inputs = 8, outputs = 2, ring_words = 1024, cache_beats = 512 }]
        memory = { bytes_per_cycle = 10 }
    """
    memory = Memory(10, 64, 60, 1 << 30)
    expected = Target("mine", 125, (Engine(9, 8, 2, 1024, 512),), 4, 256, 32, 512, memory, 8, 8, 256, 0, False)
    assert target(saved(tmp_path, text)) == replace(expected, family="xc7")


def test_a_file_from_windows_reads_the_same_or_names_its_encoding(tmp_path):
    path = tmp_path / "my core.v2.TOML"
    path.write_text(TINY, encoding="utf-8-sig", newline="\r\n")
    assert target(path) == replace(TARGETS["tiny"], name="my core.v2")
    path.write_text(TINY, encoding="utf-16")
    assert "save it as UTF-8" in refusal(path)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"inputs": 6}, "engines[0].inputs is 6; it must be 2, 4, 8 or 16"),
        ({"taps": 1}, "engines[0].taps is 1; in that engine it must be 9"),
        ({"ring_words": 300}, "engines[0].ring_words is 300; it must be a power of two from 64 to 16384"),
        ({"bytes_per_cycle": 0}, "memory.bytes_per_cycle is 0; it must be 1 to 1024"),
        ({"bytes_per_cycle": 12.8}, "memory.bytes_per_cycle is 12.8; it must be a whole number"),
        ({"lanes": '"2"'}, 'lanes is "2"; it must be a whole number'),
        ({"clock_mhz": "true"}, "clock_mhz is true; it must be a whole number"),
        ({"onchip": 1}, "onchip is 1; it must be true or false"),
        ({"family": '"ice40"'}, "family is 'ice40'; it must be \"xc7\""),
        ({"weight_bits": 16}, "weight_bits is 16, which needs activation_bits = 16"),
        ({"activation_bits": 16, "inputs": 16}, "engines[0].inputs is 16; with activation_bits = 16"),
        ({"onchip": "true"}, "onchip is true, which needs a core with one engine"),
        ({"dsp_rate": 3}, "dsp_rate is 3; it must be 1 or 2"),
        ({"dsp_rate": 2, "family": '"ecp5"'}, "dsp_rate is 2, which an ECP5 cannot do"),
        ({"uram": "true"}, 'uram is true, which needs family = "xcup"'),
        ({"axi_ports": 2, "axi_bits": 64}, "axi_ports is 2, which needs an axi_bits of 128 or 256"),
        ({"version": 2}, "target format version 2;"),
        ({"version": '1\npart = "a; exit"'}, "part is 'a; exit'"),
        ({"lanes": "two"}, "not TOML"),
    ],
)
def test_a_wrong_value_gets_one_message(tmp_path, values, message):
    (line,) = refusal(saved(tmp_path, **values)).splitlines()
    assert line.startswith(message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a target file starts with `version = 1`"),
        (TINY.replace("lanes =", "lane ="), "unknown key 'lane'; did you mean lanes?"),
        (TINY.replace("lanes =", "# lanes ="), "lanes is missing"),
        (TINY + "colour = 3\n", "unknown key 'memory.colour'; the keys here are bytes_per_cycle"),
        (TINY.partition("[memory]")[0], "the memory needs a table"),
        (re.sub(r"(?s)\[\[engines.*(?=\[memory)", "", TINY), "each engine needs a table"),
        (TINY + "[[engines]]" + TINY.split("[[engines]]")[1], "there are 3 [[engines]]"),
    ],
    ids=["empty", "misspelt", "missing", "unknown", "no memory", "no engine", "three engines"],
)
def test_a_wrong_form_gets_one_message(tmp_path, text, message):
    (line,) = refusal(saved(tmp_path, text)).splitlines()
    assert line.startswith(message)


def test_each_broken_rule_has_its_line(tmp_path):
    first, *lines = refusal(saved(tmp_path, lanes=3, outputs=5, latency=-1)).splitlines()
    assert first == "3 faults:"
    assert [line.split()[0] for line in lines] == ["lanes", "engines[0].outputs", "memory.latency"]


def test_a_missing_file_and_an_unknown_name_are_told_apart(tmp_path):
    assert refusal(tmp_path / "none.toml") == "No such file or directory"
    with pytest.raises(yolith.YolithError, match=r"unknown target 'mine'; the targets are z7100.* or a \.toml file"):
        target("mine")


@pytest.fixture
def own_network(small_network, tmp_path):
    """For a file that has a built-in target's name but not its values, and that is then lost."""
    path = saved(tmp_path, name="tiny", clock_mhz=77, bytes_per_cycle=5)
    network, own = yolith.load(small_network), target(path)
    replace(network, program=lower(network.qgraph, own), target=own).save(tmp_path / "own.ylt")
    path.unlink()
    return tmp_path / "own.ylt", own


def test_a_network_takes_its_target_to_every_command(own_network, command, pictures, tmp_path):
    path, own = own_network
    assert target_of(yolith.load(path)) == own
    picture = pictures / "00.png"
    for arguments in (["info", path], ["run", path, picture, "--backend", "rtl"], ["profile", path, picture]):
        outcome = command(*arguments)
        assert outcome.status == 0 and "77 MHz" in outcome.out, outcome.err
    assert command("freeze", path, picture, "-o", tmp_path / "freeze").status == 0
    assert "the core in tiny.toml" in command("standalone", path, "--simulate", picture).err


@pytest.mark.parametrize("change", [{"target": "../z7020"}, {"definition": None}, {"definition": "version = 1"}])
def test_a_stored_target_is_checked_too(own_network, tmp_path, change):
    path, own = own_network
    stored = {"target": own.name, "fingerprint": 1, "built_in": False, "definition": target_file.text(own)}
    assert target_of(yolith.load(edited(path, tmp_path / "old.ylt", {"target.json": json.dumps(stored)}))) == own
    with pytest.raises(yolith.YolithError, match=r"bad\.ylt: "):
        yolith.load(edited(path, tmp_path / "bad.ylt", {"target.json": json.dumps(stored | change)}))


def test_selftest_takes_a_file(command, tmp_path):
    outcome = command("selftest", "--target", saved(tmp_path, name="tiny", clock_mhz=77))
    assert outcome.status == 0 and "target tiny" in outcome.out
    outcome = command("selftest", "--target", saved(tmp_path, inputs=6))
    assert (outcome.status, outcome.err.count("\n")) == (2, 1) and "inputs is 6" in outcome.err
