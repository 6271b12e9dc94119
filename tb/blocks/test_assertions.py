"""The assertions in the Verilog are switched on and can fire, and no header assumes what nothing checks."""

import pytest

from tb.blocks.script import Script
from tb.runner import BenchFailure
from yolith.hardware.sources import RTL

pytestmark = pytest.mark.one_seed


def test_taking_a_credit_that_is_not_there_fails(play):
    script = Script(rst=0, give=0, take=1)
    script.expect(1, available=0)
    with pytest.raises(BenchFailure, match="no_underflow does not hold"):
        play("yolith_credits", {"WIDTH": 3, "INITIAL": 1}, script)


def test_overfilling_a_fifo_fails(play):
    script = Script(rst=0, in_valid=1, in_data=0, out_ready=0)
    script.expect(4, in_ready=0)
    with pytest.raises(BenchFailure, match="no_overflow does not hold"):
        play("yolith_fifo", {"DEPTH": 2}, script)


def test_changing_the_width_while_a_sum_is_in_the_array_fails(play):
    script = Script(rst=0, wide=0, shift=0, clear=0, swap=0, weight_beat=0, activations=0)
    script.pulse(4, shift=1, clear=1)
    script.pulse(5, swap=1)
    script.drive(8, wide=1)
    script.expect(30, sums=0)
    with pytest.raises(BenchFailure, match="a_sum_keeps_its_width does not hold"):
        play("yolith_array", {"TERMS": 4, "ACT_BITS": 16}, script)


def test_every_module_that_assumes_something_asserts_something():
    sources = {path.name: path.read_text(encoding="utf-8") for path in RTL.rglob("*.*v")}
    assuming = {name for name, text in sources.items() if "Assumes" in text}
    assert assuming
    assert assuming <= {name for name, text in sources.items() if "`ifdef YOLITH_ASSERTIONS" in text}
