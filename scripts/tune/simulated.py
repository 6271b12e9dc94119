"""Runs frames on the RTL, and measures how far the timing model is from them."""

from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from tb.golden.measures import noise
from yolith.compiler import Prepared, assemble, schedule_tasks
from yolith.compiler.parameters import Parameters
from yolith.compiler.schedule.order import Order
from yolith.compiler.timing import replay
from yolith.hardware.registers import Trace
from yolith.hardware.targets import Target
from yolith.runtime.driver import Driver
from yolith.runtime.rtl import RtlDevice

PARTS = 8  # of a frame, which are compared one by one so that errors of opposite sign do not hide each other


@dataclass(frozen=True)
class Simulated:
    order: Order
    retired: NDArray[np.int64]  # the cycle by which the RTL had retired each block and all before it

    def errors(self, parameters: Parameters) -> NDArray[np.float64]:
        """For each part of the frame, the model's cycles less the RTL's, as a share of a part. Their mean is the
        error for the whole frame.
        """
        order, cycles = self.order, self.retired[-1]
        timeline = replay(order.blocks, order.breakpoints, order.ram.buffers, order.workload.target, parameters)
        ends = [*np.searchsorted(self.retired, np.arange(1, PARTS) * cycles / PARTS), -1]
        late = (np.maximum.accumulate(timeline.retired) - self.retired)[ends]
        return np.asarray(np.diff(late, prepend=0) * PARTS / cycles)


def simulate(prepared: Prepared, target: Target, parameters: Parameters) -> Simulated:
    scheduled = schedule_tasks(prepared, target, parameters=parameters)
    with closing(Driver(RtlDevice(target))) as driver:
        driver.load(assemble(prepared, scheduled, target))
        driver.run(noise(prepared.graph))
        trace = driver.read_trace()
    counts = accumulate(len(each.block.plan.strips) for each in scheduled.order.blocks)
    return Simulated(scheduled.order, np.maximum.accumulate([trace[count - 1][Trace.RETIRED] for count in counts]))
