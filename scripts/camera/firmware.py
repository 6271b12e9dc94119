"""Builds a camera's firmware as its user would, and reads what it prints in a simulated SoC."""

from collections.abc import Iterator, Mapping

from scripts.system.simulator import Simulator
from yolith.errors import HardwareFault, YolithError
from yolith.files import scratch_folder, write_file
from yolith.runtime.tools import run_tool
from yolith.system.firmware import EXAMPLE

PATIENCE = 300_000_000  # cycles; more than the firmware waits before it says that no frame has come


def build(
    system: Mapping[str, str], ylb: bytes, added: Mapping[str, bytes] | None = None, main: str = "main.c"
) -> bytes:
    """`system` holds the files of `yolith build --video`, and `added` more for the firmware's folder."""
    with scratch_folder() as folder:
        for name, text in system.items():
            write_file(folder / name, text.encode())
        for name, contents in {"net.ylb": ylb, **(added or {})}.items():
            write_file(folder / EXAMPLE / name, contents)
        done = run_tool(["make", "NET=net.ylb", f"MAIN={main}", "OPTIMISE=-O2 -Werror"], folder / EXAMPLE)
        if done.returncode:
            raise YolithError(f"the firmware could not be built:\n{done.stderr[-3000:]}")
        return (folder / EXAMPLE / "firmware.bin").read_bytes()


def lines(simulator: Simulator) -> Iterator[str]:
    """Each line of the serial port, as its last letter arrives."""
    while True:
        letters, until = b"", simulator.cycles + PATIENCE
        while not letters.endswith(b"\n"):
            if (letter := simulator.receive(until)) is None:
                raise HardwareFault(f"the firmware printed no line in {PATIENCE:,} cycles")
            letters += letter
        line = letters.decode(errors="replace").strip()
        if line.startswith("error: "):
            raise HardwareFault(f"the firmware says: {line.removeprefix('error: ')}")
        yield line


def fields(words: list[str]) -> dict[str, int]:
    """Reads names that are each followed by a number."""
    return dict(zip(words[::2], map(int, words[1::2]), strict=True))
