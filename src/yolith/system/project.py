"""Writes a system's files with LiteX's own builder: its Verilog, its BIOS, and a project for the FPGA's tools."""

import io
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import IO, Any
from unittest import mock

import litepcie
from litex.build.gowin.gowin import GowinToolchain
from litex.soc.cores.cpu import CPU_GCC_TRIPLE_RISCV32
from litex.soc.integration import export
from litex.soc.integration.builder import Builder
from litex.soc.integration.soc import LiteXSoC

from yolith.errors import YolithError
from yolith.files import scratch_folder, write_file
from yolith.hardware import target_file
from yolith.hardware.targets import Target
from yolith.ip.folder import write_folder
from yolith.runtime.tools import tool_environment
from yolith.system import accelerator, boards, camera_file, firmware

TARGET_FILE, CAMERA_FILE = "target.toml", "camera.toml"
_KEPT = "gateware/*", "driver/*", "csr.*", "software/include/generated/*.h", "software/include/generated/*.ld"


def check_compiler() -> None:
    path = tool_environment()["PATH"]
    if not any(shutil.which(f"{triple}-gcc", path=path) for triple in CPU_GCC_TRIPLE_RISCV32):
        raise YolithError(
            "LiteX's BIOS, which starts the board's DRAM, needs a RISC-V compiler; "
            "on Debian or Ubuntu, run: apt install gcc-riscv64-unknown-elf"
        )


def write(soc: LiteXSoC, target: Target, folder: Path) -> None:
    write_folder(folder, files(soc, target))


def files(soc: LiteXSoC, target: Target, bios: bool = True) -> dict[str, str]:
    """Adds the core to the SoC, and returns the text of each file by its path. No file names a path outside the rest.

    LiteX works in a temporary folder, since its makefiles cannot cope with spaces in paths.
    """
    with scratch_folder() as scratch:
        gateware = scratch.resolve() / "gateware"
        write_file(gateware / accelerator.SOURCE, accelerator.source(soc, target.family).encode())
        with boards.quiet(io.StringIO()):
            accelerator.add(soc, target)
        soc.platform.add_source(str(gateware / accelerator.SOURCE))
        if isinstance(soc.platform.toolchain, GowinToolchain):
            soc.platform.toolchain.options["verilog_std"] = "sysv2017"
        run_builder(Builder(soc, output_dir=str(gateware.parent), compile_gateware=False, compile_software=bios))
        if soc.link.kind == "pcie":
            _write_driver(soc, scratch / "driver")
        sources = [Path(path) for path, *_ in soc.platform.sources]
        for path in sources:
            if path.is_absolute() and path.parent != gateware:
                shutil.copy(path, gateware)
        found = (path for pattern in _KEPT for path in sorted(scratch.glob(pattern)) if path.is_file())
        texts = {path.relative_to(scratch).as_posix(): path.read_text("utf-8", "replace") for path in found}
    for name in texts:
        for path in sources:
            texts[name] = texts[name].replace(str(path), path.name)
    if soc.link.camera:
        texts |= firmware.files(soc) | {CAMERA_FILE: camera_file.text(soc.link.camera)}
    return texts | {TARGET_FILE: target_file.text(target)}


def run_builder(builder: Builder, **options: Any) -> None:
    with tempfile.TemporaryFile("w+", errors="replace") as output, mock.patch.dict(os.environ, tool_environment()):
        for inherited in ("CFLAGS", "LDFLAGS", "CC", "AR"):  # they are for the host's compiler
            os.environ.pop(inherited, None)
        try:
            with boards.quiet(output), _programs_print_to(output), chdir(Path.cwd()):
                builder.build(**options)
        except Exception as error:  # LiteX reports a fault with almost any exception.
            output.seek(0)
            ending = "\n".join(output.read().splitlines()[-10:])
            raise YolithError(f"LiteX could not write the system ({error!r}):\n{ending}") from error


@contextmanager
def _programs_print_to(output: IO[str]) -> Iterator[None]:
    def check_call(command: list[str]) -> None:
        output.flush()
        subprocess.run(command, stdout=output, stderr=output, check=True)

    with mock.patch("subprocess.check_call", check_call):
        yield


def _write_driver(soc: LiteXSoC, folder: Path) -> None:
    """LitePCIe's Linux driver for this SoC, set to interrupt after every buffer."""
    shutil.copytree(Path(litepcie.__file__).parent / "software/kernel", folder, dirs_exist_ok=True)
    settings = (folder / "config.h").read_text(encoding="utf-8")
    headers = {
        "config.h": re.sub(r"(#define DMA_BUFFER_PER_IRQ +)\d+", r"\g<1>1", settings),
        "csr.h": export.get_csr_header(soc.csr_regions, soc.constants, with_access_functions=False),
        "soc.h": export.get_soc_header(soc.constants, with_access_functions=False),
        "mem.h": export.get_mem_header(soc.mem_regions),
    }
    for name, text in headers.items():
        write_file(folder / name, text.encode())
