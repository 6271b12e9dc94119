"""Takes an ECP5 system to a bitstream with Yosys, nextpnr and ecppack, as LiteX's own script for it would.

There is a bitstream only if the design meets every clock, and its configuration makes the clocks that were timed.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from litex.build.lattice.trellis import LatticeTrellisToolchain
from litex.soc.cores.clock import ECP5PLL
from litex.soc.integration.soc import LiteXSoC
from tqdm import tqdm

from yolith.errors import HardwareFault, YolithError
from yolith.files import write_file
from yolith.hardware.targets import Target
from yolith.runtime.tools import tool_environment
from yolith.system import ballast, floorplan, readback, timing

SUMMARY, REPORT = "build.json", "timing.json"
ALGORITHMS = "--placer", "static", "--router", "router2"  # with nextpnr's usual ones, the core does not route


def is_possible(soc: LiteXSoC) -> bool:
    return isinstance(soc.platform.toolchain, LatticeTrellisToolchain)


def check_tools() -> None:
    for name in ("yosys", "nextpnr-ecp5", "ecppack"):
        _program(name)


def remove(folder: Path, name: str) -> None:
    """Removes an earlier bitstream and its figures, which must not pass for those of a new design."""
    for path in (folder / SUMMARY, *(folder / "gateware" / f"{name}.{suffix}" for suffix in ("bit", "svf"))):
        path.unlink(missing_ok=True)


def build(soc: LiteXSoC, target: Target, folder: Path) -> tuple[Path, dict[str, Any]]:
    """Returns the bitstream's path, and its figures."""
    gateware, name, mhz = folder / "gateware", soc.get_build_name(), soc.sys_clk_freq / 1e6
    script = (gateware / f"build_{name}.sh").read_text(encoding="utf-8")
    steps = {words[0]: words for line in script.splitlines() if (words := shlex.split(line, comments=True))}
    _synthesise(gateware, name)
    _guide_placement(gateware / f"{name}.json", name, "-".join(soc.platform.device.upper().split("-")[:2]))
    # A clock that nothing constrains is timed at the system's rate.
    options = *ALGORITHMS, "--freq", f"{mhz:g}", "--report", REPORT
    _run([*steps["nextpnr-ecp5"], *options], gateware, "placing and routing")
    report = json.loads((gateware / REPORT).read_bytes())
    configuration = (gateware / f"{name}.config").read_text(encoding="utf-8")
    figures = {"part": target.part, "clock_mhz": mhz, "multipliers": target.multipliers, **timing.figures(report, mhz)}
    if faults := [*timing.faults(report, mhz), *readback.faults(configuration, list(plls(soc)))]:
        raise HardwareFault(
            f"there is no bitstream, since {'; and '.join(faults)}. See {gateware / 'nextpnr-ecp5.log'}; "
            "a slower clock (-- --sys-clk-freq HZ) or a smaller core may pass"
        )
    _run(steps["ecppack"], gateware, "packing")
    write_file(folder / SUMMARY, (json.dumps(figures, indent=1) + "\n").encode())
    return gateware / f"{name}.bit", figures


def _synthesise(gateware: Path, name: str) -> None:
    """Yosys's last step would name each cell after its neighbours, which takes long and buries the core's names."""
    ending = r"\1 -run :check\nhierarchy -check; stat; check -noinit; blackbox =A:whitebox"
    script = re.sub(r"(?m)^(synth_ecp5 .*)", ending, (gateware / f"{name}.ys").read_text(encoding="utf-8"))
    write_file(gateware / "synthesis.ys", script.encode())
    _run(["yosys", "synthesis.ys"], gateware, "synthesising")


def _guide_placement(path: Path, top: str, device: str) -> None:
    """Gives each multiplier and block RAM of the netlist its site, and its crowded logic some room."""
    netlist = json.loads(path.read_bytes())
    cells = netlist["modules"][top]["cells"]
    for name, site in floorplan.plan(cells, floorplan.thinned(cells, floorplan.sites(device))).items():
        cells[name]["attributes"].setdefault("BEL", f"X{site.x}/Y{site.y}/{site.name}")
    ballast.add(netlist["modules"][top])
    write_file(path, json.dumps(netlist).encode())


def plls(module: Any) -> Iterator[readback.Pll]:
    """What the SoC asked of each of its PLLs."""
    if isinstance(module, ECP5PLL):
        outputs = {number: hz / 1e6 for number, (_, hz, *_) in module.clkouts.items() if hz}
        yield readback.Pll(module.clkin_freq / 1e6, outputs)
    for _, child in module._submodules:
        yield from plls(child)


def _program(name: str) -> str:
    """A native build is faster than the WebAssembly one that comes with the package's `litex` extra."""
    path = tool_environment()["PATH"]
    if not (found := shutil.which(name, path=path) or shutil.which(f"yowasp-{name}", path=path)):
        raise YolithError(f"a bitstream needs {name}, which `make env` installs; or give --no-bitstream")
    return found


def _run(command: list[str], folder: Path, step: str) -> None:
    log = folder / f"{command[0]}.log"
    print(f"{step}; the log is {log}", file=sys.stderr, flush=True)
    command = [_program(command[0]), *command[1:]]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, env=tool_environment(), stdout=output, stderr=output) as process,
        tqdm(bar_format="{elapsed} {desc}", leave=False, disable=None) as progress,
    ):
        try:
            while process.poll() is None:
                progress.set_description_str("".join(_tail(log).strip().splitlines()[-1:])[:100])
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
        finally:
            process.kill()
    if process.returncode:
        errors = re.findall(r"ERROR: (.*)", _tail(log))
        raise HardwareFault(f"{log.stem} failed{''.join(f' ({each})' for each in errors[:1])}; see {log}")


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4096))
        return file.read().decode(errors="replace")
