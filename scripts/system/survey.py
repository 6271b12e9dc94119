"""Generates a system for every LiteX board that has DRAM, with each link, and writes docs/litex-boards.md."""

import logging
import re
import sys
from dataclasses import replace
from pathlib import Path

import litex_boards.targets

from yolith.errors import YolithError
from yolith.files import write_file
from yolith.hardware.targets import TARGETS, Engine
from yolith.system import bitstream, boards, fitting, project
from yolith.system.links import Link

PAGE = Path("docs/litex-boards.md")
SMALL = replace(TARGETS["ulx3s"], name="the core", engines=(Engine(9, 2, 2, 512, 512),), part=None)
REASONS = {
    "does not fit": "its FPGA is too small for this core",
    "byte masks": "its DRAM has no byte masks",
    "ISE": "it needs ISE, which cannot read SystemVerilog",
    "no DRAM with these options": "its DRAM needs an option of the board's",
    "module not installed": "it needs a further package of LiteX's, which the message names",
    "lacks some pins": "it needs an option of the board's, such as a daughterboard",
    "that its LiteX file sets up": "it has none of the three links",
}
INTRODUCTION = f"""# LiteX's boards

These are the boards of litex-boards 2023.12 that have DRAM. `python -m scripts.system.survey` writes this page. For
each board and link, it generates the Verilog and the project of a system with a core of {SMALL.multipliers}
multipliers, with the board's default options. It does not compile the BIOS or run the FPGA's tools,
and **no board has run any of these systems**. [The LiteX page](litex.md) says how to build one.
"""


def generate(board: str) -> tuple[list[str], str, str]:
    """The links that succeed, the part and its tool, and otherwise the reason."""
    links, where, reasons = [], "", []
    for kind in boards.LINK_SWITCHES:
        try:
            fitted = fitting.with_target(board, Link(kind), [], SMALL)
            project.files(fitted.soc, fitted.target, bios=False)
        except YolithError as error:
            print(f"{board}, {kind}: {error}", file=sys.stderr, flush=True)
            cause = re.search(r"\((\w+)\(", str(error))
            other = f"its file fails with {cause[1] if cause else 'an error'} under this LiteX"
            if "that its LiteX file sets up" not in str(error):
                reasons.append((kind, next((text for key, text in REASONS.items() if key in str(error)), other)))
            continue
        links.append(kind)
        tool = re.sub(r"^(Xilinx|Altera|Lattice)|Toolchain$", "", type(fitted.soc.platform.toolchain).__name__)
        where = f"{fitted.target.part} | {'open' if bitstream.is_possible(fitted.soc) else tool}"
    if links:
        return links, where, "; ".join(f"{kind}: {reason}" for kind, reason in reasons)
    return links, where, reasons[0][1] if reasons else REASONS["that its LiteX file sets up"]


def main() -> None:
    logging.getLogger("yolith").setLevel(logging.ERROR)
    folder = Path(litex_boards.targets.__path__[0])
    built, refused = [], dict[str, list[str]]()
    for board in boards.names():
        if "add_sdram" in (folder / f"{board}.py").read_text(encoding="utf-8"):
            links, where, reason = generate(board)
            if links:
                built.append(f"| `{board}` | {where} | {', '.join(links)}{f' ({reason})' * bool(reason)} |")
            else:
                refused.setdefault(reason, []).append(f"`{board}`")
    lines = [
        INTRODUCTION,
        f"## {len(built)} boards that succeed\n",
        "Of a board's several FPGAs, the table has the usual one, or else the smallest that holds the core.\n",
        "| board | FPGA | tools | links |\n|---|---|---|---|",
        *built,
        f"\n## {sum(map(len, refused.values()))} boards that are refused\n",
        "| why | boards |\n|---|---|",
        *(f"| {reason} | {', '.join(names)} |" for reason, names in sorted(refused.items())),
    ]
    write_file(PAGE, ("\n".join(lines) + "\n").encode())


if __name__ == "__main__":
    main()
