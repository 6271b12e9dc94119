"""The wrappers that Vivado packages, around a small core."""

from dataclasses import replace

import pytest

from tb.golden import cases, recipes
from tb.uvm.sequences import frames
from yolith.hardware.targets import TARGETS

pytestmark = [pytest.mark.targets("tiny"), pytest.mark.one_seed, pytest.mark.quick("icarus-tiny")]


@pytest.mark.parametrize(
    ("board", "sequence"), [("z7100", frames.BehindXdma), ("z7020", frames.OnAxi3)], ids=["z7100", "z7020"]
)
def test_wrapper(core, target, simulator, seed, board, sequence):
    small = replace(target, axi_bits=TARGETS[board].axi_bits // TARGETS[board].axi_ports)
    recipe = recipes.one_pixel if simulator == "icarus" else recipes.small
    core(sequence, [cases.directed(recipe, small, seed)], f"yolith_{board}", small, memories=("quick", "choppy"))
