"""Builds or finds the simulator for c/linux/simulator.c, which runs this with a .ylb's fingerprint and target file.

It prints the target's memory and the library's path; or, and then it exits with 2, a message.
"""

import logging
import os
import sys

from yolith.errors import YolithError
from yolith.hardware import target_file
from yolith.runtime.rtl import RtlDevice
from yolith.runtime.verilate import build


def answer(fingerprint: str, definition: str) -> str:
    target = target_file.parse("core", definition)
    if not target.runs(int(fingerprint)):
        raise YolithError("the .ylb is from a release with another core; export it again from its .ylt")
    RtlDevice(target).close()  # which builds the library again if it no longer loads
    memory = target.memory
    return f"{memory.size} {memory.bytes_per_cycle} {memory.charge_bytes} {memory.latency} {build(target)}"


def main() -> int:
    logging.basicConfig(format="yolith-run: %(message)s", level=logging.INFO if sys.stderr.isatty() else None)
    try:
        text, status = answer(*sys.argv[1:]), 0
    except (YolithError, OSError) as error:
        text, status = str(error), 2
    except KeyboardInterrupt:
        text, status = "interrupted", 2
    sys.stdout.buffer.write(os.fsencode(text))
    return status


if __name__ == "__main__":
    sys.exit(main())
