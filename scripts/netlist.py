"""Questions about a flat, mapped netlist, as Yosys writes it in JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

_CLOCK_PINS = {"C", "CLK"}  # the clock pins of flip-flops, shift registers and DSP slices
_LUTS = "LUT", "INV"  # These are the starts of the types' names.
_OTHER_LOGIC = "MUXF", "CARRY", "BUFG"
_LUT_RAMS = "RAM32", "RAM64", "RAM128", "RAM256", "RAM512"  # whose read address goes through a LUT to the output


class Netlist:
    """A bit is a number, or text if it is constant."""

    def __init__(self, module: Mapping[str, Any]) -> None:
        self.cells: dict[str, Any] = module["cells"]
        self._ports: dict[str, Any] = module.get("ports", {})
        self._drivers = {bit: cell for cell in self.cells for _, bit in self._pins(cell, "output")}
        self._loads: dict[int, dict[str, None]] = defaultdict(dict)
        self._clocks = set()
        for cell in self.cells:
            for pin, bit in self._pins(cell, "input"):
                self._loads[bit][cell] = None
                if pin in _CLOCK_PINS and self.cells[cell]["type"].startswith(("FD", "TRELLIS_FF")):
                    self._clocks.add(bit)
        self._names: dict[int, list[str]] = defaultdict(list)
        for name, net in module["netnames"].items():
            for index, bit in enumerate(() if net["hide_name"] else net["bits"]):
                self._names[bit].append(f"{name}[{index + net.get('offset', 0)}]" if len(net["bits"]) > 1 else name)

    def owners(self, blocks: Sequence[tuple[str, str]]) -> dict[str, str]:
        """Logic loses its names in mapping, so a LUT belongs to the block of the nearest register or RAM that it feeds.

        A cell whose `src` holds <n> is of block n.
        """
        owners: dict[str, str] = {}
        for name, cell in self.cells.items():
            if label := re.search(r"<(\d+)>", cell["attributes"].get("src", "")):
                owners[name] = blocks[int(label[1])][0]
            elif owner := next((block for block, glob in blocks if fnmatchcase(name, glob)), None):
                owners[name] = owner
        queue = list(owners)
        for name in queue:
            for _, bit in self._pins(name, "input"):
                if (driver := self._drivers.get(bit)) and driver not in owners:
                    owners[driver] = owners[name]
                    queue.append(driver)
        return owners

    def largest_fanouts(self, count: int) -> dict[str, int]:
        """The cells that each net drives, clocks aside. Nets whose names differ only in indices are given once."""
        largest: dict[str, tuple[str, int]] = {}
        for bit in sorted(self._loads.keys() - self._clocks, key=lambda bit: (-len(self._loads[bit]), bit)):
            name = self.net_name(bit)
            largest.setdefault(re.sub(r"\[\d+]", "", name), (name, len(self._loads[bit])))
            if len(largest) == count:
                break
        return dict(largest.values())

    def lut_levels(self, clock_port: str) -> int:
        """The most LUTs on any path that starts or ends at a cell with this clock, in a Xilinx netlist."""
        nets = set(self._ports[clock_port]["bits"]) if clock_port in self._ports else set()
        buffers = [cell for bit in nets for cell in self._loads.get(bit, ()) if self.cells[cell]["type"] == "BUFG"]
        nets |= {bit for cell in buffers for _, bit in self._pins(cell, "output")}
        clocked = {cell for bit in nets for cell in self._loads.get(bit, ()) if cell not in buffers}

        @cache
        def through(cell: str, side: str) -> int:
            """The levels from this cell on, towards its inputs or its outputs, and 0 for a register."""
            kind = self.cells[cell]["type"]
            if kind.startswith(_LUT_RAMS):
                return 1
            return kind.startswith(_LUTS) + beyond(cell, side) if kind.startswith(_LUTS + _OTHER_LOGIC) else 0

        def beyond(cell: str, side: str) -> int:
            bits = [bit for _, bit in self._pins(cell, side)]
            if side == "input":
                return max((through(self._drivers[bit], side) for bit in bits if bit in self._drivers), default=0)
            return max((through(load, side) for bit in bits for load in self._loads.get(bit, ())), default=0)

        return max((beyond(cell, side) for cell in clocked for side in ("input", "output")), default=0)

    def net_name(self, bit: int) -> str:
        """The best of a net's names in the Verilog: a register's, or else the outermost.

        A net with no name is named after what it feeds.
        """
        queue = [bit]
        for each in queue:
            if names := self._names.get(each):
                best = min(names, key=lambda name: (not re.search(r"_q(\[\d+])?$", name), name.count("."), len(name)))
                return best if each == bit else f"logic before {best}"
            onward = (out for cell in self._loads.get(each, ()) for _, out in self._pins(cell, "output"))
            queue += [out for out in onward if out not in queue]
        return f"net {bit}"

    def cell_name(self, cell: str) -> str:
        """A RAM's or a DSP's own name, or else that of what it drives."""
        outputs = [bit for _, bit in self._pins(cell, "output")]
        return self.net_name(outputs[0]) if cell.startswith("$") and outputs else cell

    def _pins(self, cell: str, direction: str) -> Iterator[tuple[str, int]]:
        for pin, bits in self.cells[cell]["connections"].items():
            if self.cells[cell].get("port_directions", {}).get(pin) == direction:
                yield from ((pin, bit) for bit in bits if isinstance(bit, int))
