"""The `yolith` command.

Each command is a module here. Its docstring is its help, and it has `add_arguments(parser)` and `run(arguments)`, which
returns the exit status. It imports anything heavy inside `run`, so that `--help` stays quick.
"""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from yolith.cli.signals import Terminated, unwinding
from yolith.errors import HardwareFault, YolithError
from yolith.printable import PrintableStream, lines

COMMANDS = (
    "compile",
    "size",
    "ip",
    "build",
    "run",
    "export",
    "eval",
    "freeze",
    "profile",
    "info",
    "selftest",
    "standalone",
    "train",
    "bscan",
)

# The packages that a plain install leaves out, and the extra that brings each.
_EXTRAS = {
    "torch": "compile",
    "onnx": "compile",
    "tflite": "compile",
    "matplotlib": "debug",
    "ultralytics": "eval",
    "yaml": "eval",
    **dict.fromkeys(("migen", "litex", "litex_boards", "litedram", "liteeth", "litepcie", "scipy"), "litex"),
}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"yolith: {'warning: ' * (record.levelno >= logging.WARNING)}{lines(record.getMessage())}"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(lines(message))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # a damaged image gets our message, not OpenCV's too
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have characters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    log, messages = logging.getLogger("yolith"), logging.StreamHandler()
    messages.setFormatter(_Formatter())
    log.addHandler(messages)
    if sys.stderr.isatty():  # a user is watching, so report the steps that take long
        log.setLevel(logging.INFO)
    try:
        # Ultralytics draws its progress on standard output with control codes of its own.
        output = nullcontext() if arguments.command == "train" else redirect_stdout(PrintableStream(sys.stdout))
        with unwinding(), output:
            return int(arguments.run(arguments))
    except YolithError as error:
        return report(error)
    except HardwareFault as error:
        return report(error, 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would fail again
        return 128 + signal.SIGPIPE
    except OSError as error:
        return report(error)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        return report(f'this needs {error.name}; in a clone of Yolith, run: pip install ".[{_EXTRAS[error.name]}]"')
    except MemoryError:
        return report("out of memory; try a smaller model, picture or --imgsz")
    except Terminated as stop:
        return report(stop, stop.status)
    except KeyboardInterrupt:
        return report("interrupted", 128 + signal.SIGINT)
    finally:
        log.removeHandler(messages)


def report(error: object, status: int = 2) -> int:
    print(f"yolith: error: {lines(str(error))}", file=sys.stderr)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="yolith", description="Runs trained detectors on an open FPGA accelerator.")
    parser.add_argument("--version", action="version", version=f"yolith {version('yolith')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"yolith.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, command=name)
    return parser
