"""A program written against a release keeps working: its API, flags, make targets, ports and registers all stay."""

import argparse
import json
from pathlib import Path

import pytest

from tests import surface

RELEASES = Path(__file__).parent / "fixtures/surface"
# Faults that were put right, each with its reason.
CORRECTED = {
    # Depths counted from the top of the record, not from the surface. `--time-zero 0` still gives those.
    "yolith run --time-zero default: was 0.0, is None",
    "yolith bscan --time-zero default: was 0.0, is None",
}
# The inputs that have been added since 0.1.0. CHANGELOG.md says how to connect them.
ADDED_INPUTS = {"yolith_core": ("clk2x",), "yolith_k325t": ("clk2x",), "yolith_z7020": ("clk2x", "m1_axi_")}
# Only `find_targets` makes these, so their fields must stay, but their constructors may change.
CONSTRUCTORS = ("yolith.RadarLine(", "yolith.RadarLine needs", "yolith.RadarTarget(", "yolith.RadarTarget needs")


@pytest.mark.parametrize("release", sorted(RELEASES.glob("*.json")), ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_there(release):
    now = surface.describe()
    if release.stem.startswith("0.1.0"):
        for module, added in ADDED_INPUTS.items():
            now[f"{module} needs"] = [name for name in now[f"{module} needs"] if not name.startswith(added)]
    broken = surface.breaks(json.loads(release.read_text(encoding="utf-8")), now)
    assert {each for each in broken if not each.startswith(CONSTRUCTORS)} <= CORRECTED


def function(parameters):
    return surface.signature("f", eval(f"lambda {parameters}: None"))


def command(*arguments):
    parser = argparse.ArgumentParser("yolith")
    for name, options in arguments:
        parser.add_argument(name, **options)
    return surface.commands(parser)


def module(header):
    return surface.modules([f"module top {header}; endmodule"], ["top"])


FUNCTION = "a, b=1, *, c=2"
FILE, BITS = ("file", {}), ("--bits", {"default": 8, "choices": [8, 16]})
MODULE = "#(parameter A = 1) (input wire [3:0] a, output wire b)"


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ("a=0, b=1, d=3, *, c=2, e=4", False),
        ("a, b=1, c=2", False),
        ("a, b=1", True),
        ("a, b=2, *, c=2", True),
        ("x, b=1, *, c=2", True),
        ("a, d=3, b=1, *, c=2", True),
        ("a, *, b=1, c=2", True),
        ("a, b=1, *, c=2, d", True),
    ],
)
def test_a_function_may_only_gain_defaults(now, broken):
    assert bool(surface.breaks(function(FUNCTION), function(now))) == broken


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ([("files", {"nargs": "+"}), ("--bits", {"default": 8}), ("--new", {})], False),
        ([FILE], True),
        ([FILE, ("--bits", {"default": 16, "choices": [8, 16]})], True),
        ([FILE, ("--bits", {"default": 8, "choices": [8]})], True),
        ([FILE, BITS, ("--new", {"required": True})], True),
        ([("file", {"nargs": 2}), BITS], True),
    ],
)
def test_a_command_may_only_take_more(now, broken):
    assert bool(surface.breaks(command(FILE, BITS), command(*now))) == broken


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("A = 1", "A = 1, B = 2", False),
        ("wire b", "wire b, output wire c", False),
        ("wire b", "wire b, input wire c", True),
        ("A = 1", "B = 2, A = 1", True),
        ("[3:0]", "[4:0]", True),
        ("output", "input", True),
        ("wire b", "wire c", True),
    ],
)
def test_a_module_may_only_gain_parameters_and_outputs(old, new, broken):
    assert bool(surface.breaks(module(MODULE), module(MODULE.replace(old, new)))) == broken


def test_a_make_target_keeps_its_name_and_variables(tmp_path):
    def targets(text):
        (tmp_path / "Makefile").write_text(text)
        return surface.make_targets(tmp_path / "Makefile")

    old = targets("sim: env ## [SEED=] benches")
    assert surface.breaks(old, targets("new: ## more\nsim: ## [TEST= SEED=] benches")) == []
    assert surface.breaks(old, targets("sim: ## [TEST=] benches"))
    assert surface.breaks(old, targets("simulate: ## [SEED=] benches"))
