"""Scripts for blocks that never stall.

A script says what goes in and what must come out in each cycle, so it checks latencies too.
"""

from collections import defaultdict

import cocotb

from tb.blocks.bench import Bench, job


class Script:
    """An input keeps its value until it is driven again. Cycle 0 follows the reset, if `rst` is among `inputs`."""

    def __init__(self, **inputs):
        self.initial = inputs
        self.inputs, self.outputs, self.resting = defaultdict(dict), defaultdict(dict), {}

    def drive(self, cycle, **pins):
        self.inputs[cycle] |= {pin: int(value) for pin, value in pins.items()}

    def pulse(self, cycle, **pins):
        """The pins return to zero afterwards, unless they are driven then."""
        self.drive(cycle, **pins)
        self.inputs[cycle + 1] = dict.fromkeys(pins, 0) | self.inputs[cycle + 1]

    def expect(self, cycle, **pins):
        self.outputs[cycle] |= {pin: int(value) for pin, value in pins.items()}

    def otherwise(self, **pins):
        """What outputs must be in every cycle for which nothing else is expected."""
        self.resting |= pins


@cocotb.test()
async def follows_its_script(dut):
    script = job().script
    assert script.outputs, "the script expects nothing"
    bench = Bench(dut, **script.initial)
    if "rst" in script.initial:
        await bench.reset()
    for cycle in range(max(script.outputs) + 4):
        await bench.tick(**script.inputs[cycle])
        for pin, value in (script.resting | script.outputs[cycle]).items():
            assert bench[pin] == value, f"cycle {cycle}: {pin} is {bench[pin]:#x}, not {value:#x}"
