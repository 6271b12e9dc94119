"""Thins out the logic where wires are densest, with idle cells that are placed among it.

nextpnr's placer packs all logic equally tightly. The row buffer's two crossbars and the pool's tree, of 1,152 bits
each, then need more wires than their tiles have, and no router finishes.
"""

import itertools
import re
from typing import Any

CROWDED = re.compile(r"\.(row_buffer|pool)\.")  # matches the names of the crowded registers' outputs
REGISTERS_EACH = 2
PREFIX = "ballast_"


def add(module: dict[str, Any]) -> None:
    """Adds the idle cells. Each is a LUT and a flip-flop that read one crowded register, so they are placed near it."""
    cells, nets = module["cells"], module["netnames"]
    crowded = {bit for name, net in nets.items() if CROWDED.search(name) for bit in net["bits"]}
    registers = [
        each for each in cells.values() if each["type"] == "TRELLIS_FF" and each["connections"]["Q"][0] in crowded
    ]
    unused = itertools.count(1 + max(bit for net in nets.values() for bit in net["bits"] if isinstance(bit, int)))
    for number, register in enumerate(registers[::REGISTERS_EACH]):
        wires, link = register["connections"], [next(unused)]
        nets[f"{PREFIX}{number}"] = {"bits": link}
        cells[f"{PREFIX}{number}_lut"] = _cell("LUT4", {"INIT": "10" * 8}, {"A": wires["Q"]}, {"Z": link})
        cells[f"{PREFIX}{number}_register"] = _cell(
            "TRELLIS_FF", {"CEMUX": "1 ", "GSR": "DISABLED"}, {"CLK": wires["CLK"], "DI": link}, {}
        )


def _cell(kind: str, parameters: dict[str, str], inputs: dict[str, Any], outputs: dict[str, Any]) -> dict[str, Any]:
    directions = dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")
    return {"type": kind, "parameters": parameters, "port_directions": directions, "connections": inputs | outputs}
