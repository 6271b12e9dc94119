"""A head's TOML file: a bad one is refused by its key, and one that misdescribes the model is not taken."""

import re
from pathlib import Path

import pytest

from tests.frontend.onnx_models import Builder
from tests.frontend.test_onnx_heads import bare, decoded
from yolith import frontend
from yolith.errors import UnsupportedModel, YolithError
from yolith.heads import description

ROOT = Path(__file__).parents[2]
MAPS, BOX = 'maps = [["box"], ["classes"]]\n', "box.distances = {}\n"
SOUND = MAPS + BOX


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (BOX, "maps must be a list .* is missing"),
        (MAPS, "box needs box.centre and box.size"),
        ('maps = ["box", "classes"]\n' + BOX, "maps must be a list"),
        ('maps = [["box"], ["class"]]\n' + BOX, "maps names the part 'class'"),
        ('maps = [["box", "box"], ["classes"]]\n' + BOX, "maps names the part 'box' twice"),
        ('maps = [["box"], ["objectness"]]\n' + BOX, "maps must have the parts"),
        ('maps = [["box"], ["classes", "masks"]]\n' + BOX, 'maps must give "masks"'),
        (SOUND + "box.centre = {}", "it has box.centre and box.distances"),
        (SOUND + "scores.root = true", r"no key is called scores; did you mean score\?"),
        (MAPS + "box.distances.gian = 2", r"no key is called box.distances.gian; did you mean box.distances.gain\?"),
        (MAPS + 'box.distances.function = "log"', "box.distances.function must be one of .*, not 'log'"),
        (MAPS + "box.distances.gain = nan", "box.distances.gain must be a number"),
        (MAPS + "box.distances.span = [4, -4]", "box.distances.span must be two numbers"),
        (MAPS + 'box.distances = "exp"', "box.distances must be a table"),
        (SOUND + "box.bins = 1.5", "box.bins must be a whole number"),
        (SOUND + 'nms = "no"', "nms must be true or false"),
        (SOUND + "priors.per_cell = 0", "priors.per_cell must be"),
        (SOUND + "priors.anchors = [16, 32]", "priors.anchors must be a list for each level"),
        (SOUND + "priors.anchors = [[16]]", "priors.anchors are given, but no length"),
        (SOUND + "input.mean = 127", "input.std must be .* is missing"),
        (SOUND + "input = { mean = 0.5, std = 0.25 }", "input.mean and input.std are of pixels"),
        (SOUND + "input.border = 300", "input.border must be a whole number from 0 to 255"),
        (SOUND + 'recognition.names = "("', "recognition.names must be a regular expression"),
        (SOUND + "[[variant]]\n[[variant]]\naxes = 1", "variant 2: axes must be one of"),
        (SOUND + "variant = 1", "variant must be a list of tables"),
        ("maps = [", "not a TOML file"),
    ],
)
def test_a_bad_file_is_refused_by_its_key(tmp_path, text, complaint):
    (tmp_path / "head.toml").write_text(text)
    with pytest.raises(YolithError, match=rf"head\.toml: .*{complaint}"):
        frontend.load(tmp_path / "unread.onnx", head=tmp_path / "head.toml")


def test_a_file_as_windows_saves_it_is_read_and_a_missing_one_is_named(tmp_path):
    (tmp_path / "HEAD.TOML").write_text(SOUND, encoding="utf-8-sig", newline="\r\n")
    assert len(frontend.load(bare(tmp_path, 4, 3), head=tmp_path / "HEAD.TOML").class_names) == 3
    with pytest.raises(YolithError, match=r"other\.toml: No such file"):
        frontend.load(tmp_path / "m.onnx", head=tmp_path / "other.toml")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('maps = [["box", "classes"]]\n' + BOX, "maps lists 1 for each level, and the model has 2"),
        (SOUND + "levels = 2", "levels is for 2 levels, and the model has 3"),
        (SOUND + "priors.per_cell = 2", "priors.per_cell"),
        (SOUND + 'score.function = "softmax"', "score.function"),
        (MAPS + 'box.distances.unit = "anchor"', "priors.anchors or --anchors must give"),
    ],
)
def test_a_description_that_does_not_fit_the_model_names_the_likely_key(tmp_path, text, key):
    (tmp_path / "head.toml").write_text(text)
    with pytest.raises(UnsupportedModel, match=key):
        frontend.load(bare(tmp_path, 4, 3, squashed=(1,)), head=tmp_path / "head.toml")


@pytest.mark.parametrize(
    "change",
    [("gain = 2, span", "gain = 1.8, span"), ("[box]", "priors.offset = 0\n[box]"), ("[box]", 'axes = "yx"\n[box]')],
)
def test_a_description_is_checked_against_the_model_s_own_decoding(tmp_path, change):
    op, text, own = Builder(), (description.NAMED / "yolov5.toml").read_text(), tmp_path / "own.toml"
    path = op.save(tmp_path / "m.onnx", [decoded(op, 2)])
    own.write_text(text)
    assert frontend.load(path, head=own).head.levels == frontend.load(path).head.levels
    own.write_text(text.replace(*change))
    with pytest.raises(UnsupportedModel, match="own decoding gives other boxes or scores"):
        frontend.load(path, head=own)


def test_the_manual_explains_every_key():
    source, manual = Path(description.__file__).read_text(), (ROOT / "docs/heads.md").read_text()
    tables = re.findall(r'\.table\("(\w+)", "([\w ]+)"\)', source)
    assert len(tables) == 6
    assert not [f"{table}.{key}" for table, keys in tables for key in keys.split() if f"`{table}.{key}`" not in manual]
