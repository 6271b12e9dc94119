"""The `litex` back end: a system from `yolith build`, over its serial port, Ethernet or PCIe.

The device turns the driver's accesses into packets of commands for the board's gateway. A channel delivers those, and
a bridge speaks LiteX's own protocol on the wire. None of it imports LiteX.
"""

import re
from contextlib import ExitStack
from pathlib import Path

from yolith.errors import YolithError
from yolith.hardware import gateway
from yolith.runtime.litex import etherbone, pcie
from yolith.runtime.litex.device import LitexDevice
from yolith.runtime.litex.packets import Channel
from yolith.runtime.litex.uartbone import UartBone
from yolith.runtime.litex.window import WindowChannel
from yolith.runtime.serial_port import open_port


def open_litex(path: str | None) -> LitexDevice:
    with ExitStack() as on_failure:
        channel = _channel(path)
        on_failure.callback(channel.close)
        device = LitexDevice(channel)
        on_failure.pop_all()
    return device


def _channel(path: str | None) -> Channel:
    if not path:
        raise YolithError(
            f"give the board with --device: its address, such as {gateway.BOARD_ADDRESS}, "
            "its serial port, such as /dev/ttyUSB0, or its PCIe node, such as /dev/litepcie0"
        )
    if address := re.fullmatch(r"(\d+\.[\d.]+)(?::(\d+))?", path):
        port = int(address[2] or gateway.ETHERBONE_PORT)
        return WindowChannel(etherbone.Etherbone(etherbone.connect(address[1], port), path))
    if Path(path).resolve().name.startswith("litepcie"):
        return pcie.DmaChannel(pcie.KernelNode(Path(path)), path)
    return WindowChannel(UartBone(*open_port(path, gateway.UART_BAUD, UartBone.patience)))
