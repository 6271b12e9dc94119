from collections import Counter
from itertools import pairwise

import pytest

from yolith.errors import YolithError
from yolith.system import ballast, floorplan, parts

MULTIPLIER, RAM = floorplan.SITE_NAMES


def chain(kinds):
    """Blocks in a line, each joined to the next through a register, and listed out of order."""
    kinds = [each for kind in kinds for each in (kind, "TRELLIS_FF")]
    directions = {"D": "input", "CLK": "input", "Q": "output"}
    return {
        f"cell{i}": {
            "type": kinds[i],
            "port_directions": directions,
            "connections": {"D": [i], "CLK": ["0"], "Q": [i + 1]},
        }
        for i in sorted(range(len(kinds)), key=lambda i: i * 7 % 11)
    }


@pytest.mark.parametrize("device", ["LFE5U-25F", "LFE5U-45F", "LFE5UM5G-85F"])
def test_our_figures_for_a_part_are_its_sites_in_project_trellis(device):
    found, holds = Counter(site.kind for site in floorplan.sites(device)), parts.part(device).holds
    assert found == {MULTIPLIER: holds.dsp, RAM: 2 * holds.bram36}


def test_joined_blocks_become_neighbours_even_with_no_site_to_spare():
    free = [floorplan.Site(MULTIPLIER, x, 0, "") for x in range(8)] + [floorplan.Site(RAM, x, 1, "") for x in range(8)]
    cells = chain([MULTIPLIER] * 8 + [RAM] * 2)
    plan = floorplan.plan(cells, free)
    assert plan == floorplan.plan(cells, free)
    assert len(set(plan.values())) == 10 and all(site.kind == cells[name]["type"] for name, site in plan.items())
    line = [plan[f"cell{2 * i}"] for i in range(10)]
    assert [abs(a.x - b.x) + abs(a.y - b.y) for a, b in pairwise(line)] == [1] * 9


@pytest.mark.parametrize(("rams", "columns"), [(4, [0, 1, 3, 4]), (5, [0, 1, 3, 4, 5]), (6, [0, 1, 2, 3, 4, 5])])
def test_rows_of_rams_get_gaps_if_there_is_room(rams, columns):
    free = [floorplan.Site(kind, x, y, "") for y, kind in enumerate((MULTIPLIER, RAM)) for x in range(6)]
    assert [site.x for site in floorplan.thinned(chain([RAM] * rams), free)] == [*range(6), *columns]


def test_ballast_only_listens_to_crowded_registers():
    cells = {f"cell{i}": {"type": "TRELLIS_FF", "connections": {"CLK": [2], "Q": [i]}} for i in range(3, 11)}
    nets = {"engine.row_buffer.word_q": {"bits": [3, 4, 5, 6, "0"]}, "engine.steering.state_q": {"bits": [7, 8, 9, 10]}}
    module = {"cells": dict(cells), "netnames": nets}
    ballast.add(module)
    added = [cell["connections"] for name, cell in module["cells"].items() if name not in cells]
    assert added == [{"A": [3], "Z": [11]}, {"CLK": [2], "DI": [11]}, {"A": [5], "Z": [12]}, {"CLK": [2], "DI": [12]}]


def test_too_many_blocks_are_refused():
    with pytest.raises(YolithError, match="needs 2 DP16KD blocks, and the part has 1"):
        floorplan.plan(chain([RAM] * 2), [floorplan.Site(RAM, 0, 0, "")])
