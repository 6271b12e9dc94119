"""Check a board or the simulator: its registers, its memory, its interrupt and one known frame."""

import argparse
from contextlib import closing

from yolith.cli.options import add_backend
from yolith.errors import YolithError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_backend(parser, "rtl")
    parser.add_argument(
        "--target", metavar="NAME|FILE.toml", help="the core to simulate (default: z7100), or that the board must hold"
    )


def run(arguments: argparse.Namespace) -> int:
    from yolith import selftest
    from yolith.hardware.target_file import target
    from yolith.inference.runner import BACKENDS
    from yolith.runtime.backends import HARDWARE_BACKENDS, open_device

    backend = arguments.backend
    expected = target(arguments.target) if arguments.target is not None else None
    if backend in HARDWARE_BACKENDS:
        with closing(open_device(backend, expected or target("z7100"), arguments.device)) as device:
            for line in selftest.check_core(device, expected):
                print(line, flush=True)
    elif backend not in BACKENDS:
        raise YolithError(f"no back end is called {backend!r}; there are {', '.join(BACKENDS)}")
    elif arguments.device is not None:
        raise YolithError(f"the {backend} back end runs on the host, and takes no device")
    else:
        print(selftest.check_reference() if backend == "ref" else selftest.check_float())
    print("passed")
    return 0
