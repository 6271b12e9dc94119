"""A core holds one program, so a driver must notice that another has loaded its own."""

from contextlib import closing

import numpy as np
import pytest

from tests.c.networks import TINY, headed, noise, reference_outputs, with_reorg
from yolith.errors import YolithError
from yolith.runtime.driver import Driver
from yolith.runtime.rtl import RtlDevice


def test_a_replaced_driver_is_refused_and_leaves_the_other_s_frame_alone():
    networks, pictures = (with_reorg(), headed("box", size=(8, 16))), (noise(0, 12, 20), noise(1, 8, 16))
    with closing(RtlDevice(TINY)) as device:
        first, second = Driver(device), Driver(device)
        first.load(networks[0].program)
        next(stream := first.stream([pictures[0]] * 3))
        second.load(networks[1].program)
        second.start(pictures[1])
        for use in (lambda: next(stream), lambda: first.run(pictures[0]), first.wait, first.frame, first.reset):
            with pytest.raises(YolithError, match="another network"):
                use()
        second.wait()
        assert np.array_equal(*second.frame().outputs.values(), *reference_outputs(networks[1], pictures[1]))
        first.load(networks[0].program)
        assert np.array_equal(*first.run(pictures[0]).outputs.values(), *reference_outputs(networks[0], pictures[0]))
