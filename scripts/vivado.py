"""`make vivado`: gathers a target's sources and constraints in one folder, and runs the scripts of vivado/ there."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from scripts.board_wrappers import packaged_top
from yolith.errors import YolithError
from yolith.hardware import registers
from yolith.hardware.sources import RTL, board_sources, core_sources, defines, stripe_sources
from yolith.hardware.target_file import target
from yolith.hardware.targets import Target
from yolith.hardware.wrappers import MEMORY_BUSES
from yolith.ip import top as ip_top
from yolith.runtime import xdma, zynq
from yolith.runtime.nodes import SLOWEST_CLOCK_MHZ

ROOT = Path(__file__).parents[1]
BOARDS = ROOT / "constraints/boards"
STEPS = ("core", "ip", "bitstream")
FASTEST_CLOCK_MHZ = 400
_SEVEN_SERIES = ("xc7", "xa7", "xq7")


@dataclass(frozen=True)
class Design:
    name: str | None  # names its script in vivado/designs; None for the core alone
    top: str
    board: str | None = None
    protocol: str | None = None  # the protocol of its memory port, if it is packaged as IP
    outstanding: int = 0  # bursts that the memory takes at once
    family: str = "xc7"
    port_bits: int = 256  # the width of a port of its memory
    ports: int = 1  # how many such ports a core may take
    registers: int = 0  # the registers' address, if an ARM reaches them


_ALONE = Design(None, ip_top.NAME, protocol="AXI4", outstanding=32)
_PCIE = Design("pcie", "yolith_z7100", "ax7450b", "AXI4", 32)
DESIGNS = {
    "z7100": _PCIE,
    "z7100x": _PCIE,
    "tiny": _PCIE,
    "z7020": Design("zynq", "yolith_z7020", "pynq_z2", "AXI3", 8, "xc7", 64, 2, zynq.REGISTERS),
    "k325t": Design("standalone", "yolith_k325t", "genesys2"),
    "kv260": Design("kria", ip_top.NAME, "kv260", "AXI4", 16, "xcup", 128, 2, zynq.KRIA_REGISTERS),
}
# The families that Vivado builds for, and the target whose part serves a file that names none.
STAND_INS = {"xc7": "z7100", "xcup": "kv260"}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="make vivado", description=__doc__)
    parser.add_argument("--target", default="z7100", help="a name, or the path of a target file")
    parser.add_argument("--board", help="a name in constraints/boards, or the path of such a file")
    parser.add_argument("--clock-mhz", type=int)
    parser.add_argument("--mig-prj", type=Path, help="a PCIe card's MIG project")
    parser.add_argument("--step", choices=STEPS, help="run only this step, and those that it needs")
    parser.add_argument("--output", type=Path, default=ROOT / "build/vivado")
    try:
        return _run(parser.parse_args(argv))
    except (YolithError, OSError) as error:
        print(f"yolith: error: {error}", file=sys.stderr)
        return 2


def _run(arguments: argparse.Namespace) -> int:
    hardware = target(arguments.target)
    design = _design(hardware, arguments.board)
    steps = _steps(hardware, design, arguments.step)
    clock_mhz = hardware.clock_mhz if arguments.clock_mhz is None else arguments.clock_mhz
    if design.name and not SLOWEST_CLOCK_MHZ <= clock_mhz <= FASTEST_CLOCK_MHZ:
        raise YolithError(f"CLOCK_MHZ is {clock_mhz}; it must be from {SLOWEST_CLOCK_MHZ} to {FASTEST_CLOCK_MHZ}")
    if clock_mhz < 1:
        raise YolithError(f"CLOCK_MHZ is {clock_mhz}; it must be 1 or more")
    board = _find_board(name) if (name := arguments.board or design.board) else None
    settings = _board_settings(board, design) if board else {"part": _part(hardware)}
    if settings["part"].lower().startswith(_SEVEN_SERIES) != (hardware.family == "xc7"):
        raise YolithError(f"{hardware.name} is of the family {hardware.family}, and the part {settings['part']} is not")
    mig = _mig_project(arguments.mig_prj, design, settings["part"]) if arguments.mig_prj else None
    lacks_mig = design is _PCIE and mig is None and "bitstream" in steps
    no_mig = "the bitstream needs the card's DRAM pins: give MIG_PRJ=FILE, as docs/boards.md shows"
    if lacks_mig and arguments.step:
        raise YolithError(no_mig)
    vivado = shutil.which("vivado")
    if vivado is None:
        raise YolithError("vivado is not on PATH; install 2023.1 or later, and source its settings64.sh")

    folder = arguments.output / hardware.name
    _gather(folder / "inputs", hardware, design, board, clock_mhz, mig)
    (folder / "settings.tcl").write_text(_settings(hardware, design, clock_mhz, settings), encoding="utf-8")
    for step in steps[:-1] if lacks_mig else steps:
        if step == "bitstream":
            for stale in folder.glob("yolith.*"):
                stale.unlink()
        script = ROOT / f"vivado/{step}.tcl"
        command = [vivado, "-mode", "batch", "-nojournal", "-log", f"{step}.log", "-source", str(script)]
        if subprocess.run(command, cwd=folder, check=False).returncode:
            print(f"yolith: error: the step {step} failed; see {folder / step}.log", file=sys.stderr)
            return 1
    print(f"yolith: the results are in {folder}" + (f"; {no_mig}" if lacks_mig else ""))
    return 0


def _design(hardware: Target, board: str | None) -> Design:
    """Chooses the design.

    A built-in target has its own, and any other gets the core alone, unless it is given a board that has a block
    design.
    """
    if hardware.family not in STAND_INS:
        advice = "use `make route`" if hardware.family == "ecp5" else "`yolith ip` writes its core for any tool"
        raise YolithError(
            f"{hardware.name} is of the family {hardware.family}, and Vivado builds {' and '.join(STAND_INS)}; {advice}"
        )
    if hardware.built_in and hardware.name in DESIGNS:
        return DESIGNS[hardware.name]
    design = next((each for each in DESIGNS.values() if each.board == board and each.protocol), _ALONE)
    widths = {ports: ports * design.port_bits for ports in range(1, design.ports + 1)}
    if design.name and (design.family, widths.get(hardware.axi_ports)) != (hardware.family, hardware.axi_bits):
        choices = ", or ".join(f"axi_bits = {bits} with axi_ports = {ports}" for ports, bits in widths.items())
        raise YolithError(f'the board {board} needs a target with family = "{design.family}" and {choices}')
    return design


def _steps(hardware: Target, design: Design, asked: str | None) -> list[str]:
    if asked == "ip" and not design.protocol:
        raise YolithError(f"{hardware.name} is a whole system, and is not packaged as IP")
    if asked == "bitstream" and not design.name:
        boards = ", ".join(dict.fromkeys(str(each.board) for each in DESIGNS.values() if each.protocol))
        raise YolithError(
            f"{hardware.name} has no design to make a bitstream of; give BOARD= one of {boards}, "
            "or put the IP of STEP=ip in a design of your own"
        )
    possible = {"core": True, "ip": design.protocol, "bitstream": design.name}
    return [
        step for step in STEPS if possible[step] and (asked in (None, step) or (step, asked) == ("ip", "bitstream"))
    ]


def _part(hardware: Target) -> str:
    if hardware.part:
        return hardware.part
    part = str(target(STAND_INS[hardware.family]).part)
    print(f'yolith: warning: {hardware.name} has no line `part = "..."`, so it is built for {part}', file=sys.stderr)
    return part


def _find_board(name: str) -> Path:
    for path in (BOARDS / f"{name}.xdc", Path(name)):
        if path.is_file():
            return path
    known = ", ".join(sorted(path.stem for path in BOARDS.glob("*.xdc")))
    raise YolithError(f"no board is called {name!r}; give one of {known}, or the path of a file like theirs")


def _board_settings(board: Path, design: Design) -> dict[str, str]:
    """Reads the `set` lines at the start of a board's constraints, which give its facts other than pins."""
    found = dict(re.findall(r"^set (part|pcie_lanes) +([\w-]+)", board.read_text("utf-8-sig", "replace"), re.MULTILINE))
    if "part" not in found:
        raise YolithError(f"{board}: needs a line such as `set part xc7z100ffg900-2`")
    if design is _PCIE and found.get("pcie_lanes") not in ("4", "8"):
        raise YolithError(f"{board}: a PCIe card needs the line `set pcie_lanes 8`, or 4")
    return found


def _mig_project(path: Path, design: Design, part: str) -> bytes:
    """The user's MIG project, with an AXI port that matches the DRAM's bandwidth and the design's reset polarity."""
    if design is not _PCIE:
        raise YolithError("this target has no DRAM controller in the fabric, so it takes no MIG_PRJ")
    try:
        project = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise YolithError(f"{path}: not a MIG project ({error})") from error

    def element(name: str) -> ElementTree.Element:
        found = project.find(f".//{name}")
        if found is None or not found.text:
            raise YolithError(f"{path}: not a MIG project for DDR3 with an AXI port, since it has no {name}")
        return found

    def text(name: str) -> str:
        return str(element(name).text)

    if re.sub(r"\W", "", text("TargetFPGA")) != re.sub(r"\W", "", part):
        raise YolithError(f"{path}: made for {text('TargetFPGA')}, but the board has {part}")
    for name, needed in (
        ("PortInterface", "AXI"),
        ("SystemClock", "Differential"),
        ("ReferenceClock", "Use System Clock"),
    ):
        if text(name) != needed:
            raise YolithError(f"{path}: its {name} is {text(name)}, and the design needs {needed}")
    if int(text("C0_MEM_SIZE")) < xdma.MEMORY.stop:
        raise YolithError(
            f"{path}: {int(text('C0_MEM_SIZE')) >> 20} MiB of DRAM, and the driver uses {xdma.MEMORY.stop >> 20}"
        )
    beats = 8 if text("PHYRatio") == "4:1" else 4
    element("C0_S_AXI_DATA_WIDTH").text = str(beats * int(text("DataWidth")))
    element("SysResetPolarity").text = "ACTIVE LOW"
    return bytes(ElementTree.tostring(project, "UTF-8", xml_declaration=True))


def _gather(
    inputs: Path, hardware: Target, design: Design, board: Path | None, clock_mhz: int, mig: bytes | None
) -> None:
    """The SystemVerilog becomes one file, since packaged IP keeps neither a macro nor the order of packages."""
    inputs.mkdir(parents=True, exist_ok=True)
    if design.protocol:
        modules = stripe_sources() if hardware.axi_ports == 2 else []
        if design.top == ip_top.NAME:
            top = ip_top.text(hardware)
        else:
            modules, top = (
                [*dict.fromkeys(modules + board_sources(design.top)[:-1])],
                packaged_top(design.top, hardware),
            )
    else:
        *modules, wrapper = board_sources(design.top)
        top = wrapper.read_text(encoding="utf-8")
    macros = [f"`define {macro}\n" for macro in defines(hardware.family)]
    texts = [f"// {path.relative_to(RTL)}\n{path.read_text(encoding='utf-8')}" for path in [*core_sources(), *modules]]
    (inputs / "yolith.sv").write_text("\n".join([*macros, *texts]), encoding="utf-8")
    (inputs / f"{design.top}.v").write_text(top, encoding="utf-8")
    if board:
        (inputs / "board.xdc").write_text(board.read_text("utf-8-sig", "replace"), encoding="utf-8")
    for path in BOARDS.parent.glob("*.xdc"):
        text = re.sub(r"(?m)^set clock_mhz \d+$", f"set clock_mhz {clock_mhz}", path.read_text(encoding="utf-8"))
        (inputs / path.name).write_text(text, encoding="utf-8")
    if mig:
        (inputs / "mig.prj").write_bytes(mig)


def _settings(hardware: Target, design: Design, clock_mhz: int, board: dict[str, str]) -> str:
    """The addresses come from the back ends that will use them."""
    parameters = " ".join(f"{name} {value}" for name, value in hardware.parameters.items())
    exported = design.top == ip_top.NAME  # that top has its parameters set, and keeps the core's own reset
    values = board | {
        "design": design.name or "",
        "top": design.top,
        "top_parameters": "" if exported else parameters,
        "reset": "rst" if exported else "resetn",
        "protocol": design.protocol or "",
        "outstanding": design.outstanding,
        "memory_buses": " ".join(MEMORY_BUSES[: hardware.axi_ports]),
        "family": hardware.family,
        "dsp_rate": hardware.dsp_rate,
        "clock_mhz": clock_mhz,
        "parameters": parameters,
        "register_start": f"0x{design.registers:08x}",
        "register_bytes": f"0x{1 << registers.ADDRESS_BITS:08x}",
        "memory_start": f"0x{xdma.MEMORY.start:08x}",
        "memory_bytes": f"0x{len(xdma.MEMORY):08x}",
        "jobs": os.cpu_count() or 1,
    }
    return "".join(f"set {name} {{{value}}}\n" for name, value in values.items())


if __name__ == "__main__":
    sys.exit(main())
