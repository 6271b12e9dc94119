"""What the tests do with a simulated system. It is a module of its own, since over PCIe it runs in another process."""

import numpy as np

from yolith.compiler import lower
from yolith.hardware.registers import Register
from yolith.runtime.driver import Driver
from yolith.runtime.litex import pcie
from yolith.runtime.litex.device import LitexDevice
from yolith.selftest import known


def frames(target, channel, count=2):
    driver = Driver(LitexDevice(channel))
    driver.load(lower(known.graph(), target))
    return [known.digest(frame.outputs) for frame in driver.stream([known.picture()] * count)]


def pcie_session(target, bench):
    """Runs frames, goes round both rings, and starts again behind a batch that was left unfinished."""
    found = {"digests": frames(target, bench.channel)}
    device = LitexDevice(bench.channel)
    data = np.random.default_rng(0).bytes(40_000)
    device.write_memory(4096, data)
    found["memory holds"] = device.read_memory(4096, len(data)) == data
    found["registers"] = [device.read_register(Register.FINGERPRINT) for _ in range(90)]
    found["buffers used"] = bench.channel._sent

    wait = bench.wire.wait
    bench.wire.wait = lambda _: (_ for _ in ()).throw(KeyboardInterrupt)
    try:
        device.wait_interrupt(300_000)  # which outlasts the 2 ms that stopping the DMA takes
    except KeyboardInterrupt:
        bench.wire.wait, pcie.DRAINING_MS = wait, 2
    found["memory holds afterwards"] = device.read_memory(4096, 100) == data[:100]
    return found | {"interrupts": bench.wire.interrupts, "timeouts": bench.wire.timeouts}
