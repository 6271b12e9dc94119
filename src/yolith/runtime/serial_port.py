"""Opens a board's serial port."""

import errno
import os
import re
from collections.abc import Callable
from contextlib import suppress

import serial

from yolith.errors import YolithError


def open_port(path: str, usual_baud: int, patience: Callable[[int], float]) -> tuple[serial.Serial, str]:
    """Returns the port and its name. `path` ends in @BAUD if the board was built for another rate than the usual one.

    `patience` gives the seconds that a read may take at a rate.
    """
    rate = re.fullmatch(r"(.+)@([1-9]\d{0,7})", path)
    name, baud = (rate[1], int(rate[2])) if rate else (path, usual_baud)
    try:
        port = serial.Serial(name, baud, timeout=patience(baud), write_timeout=5, exclusive=True)
    except serial.SerialException as error:
        if error.errno == errno.EWOULDBLOCK:
            raise YolithError(f"{name}: another program is using this serial port") from error
        hint = "; join the group that owns it, usually dialout" if error.errno == errno.EACCES else ""
        raise YolithError(
            f"{name}: {os.strerror(error.errno) if error.errno else 'not a serial port'}{hint}"
        ) from error
    except ValueError as error:
        raise YolithError(f"{name}: cannot run at {baud} baud") from error
    # A USB adapter otherwise holds each short reply for up to 16 ms. Not every port or system has the setting.
    with suppress(ValueError, NotImplementedError, AttributeError):
        port.set_low_latency_mode(True)
    return port, name
