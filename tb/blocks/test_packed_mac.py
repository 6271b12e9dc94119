"""The multipliers give plain products, with one latency, in the portable form and in each family's."""

import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tb.blocks.script import Script
from tb.blocks.stimulus import signed, weights
from tb.blocks.words import pack
from tb.golden.blocks import dot_products
from tb.runner import BenchFailure
from yolith.hardware.sources import defines

CHAIN = 4
RANDOM_ROWS = 300


def yosys_cell(library, name):
    path = Path(shutil.which("yosys")).resolve().parents[1] / "share/yosys" / library
    (text,) = re.findall(rf"^module {name}\b.*?^endmodule", path.read_text(encoding="utf-8"), re.M | re.S)
    return f"{text}\n"


@pytest.fixture
def cells(tmp_path, family):
    """Sources that give a family's primitive its behaviour.

    Only the DSP48E1 has an open model. A DSP48E2 is Yosys's list of its ports and parameters round that model.
    """
    if family == "generic":
        return []
    if family == "ecp5":
        return [Path(__file__).parent / "wrappers/MULT18X18D.sv"]
    text = yosys_cell("xilinx/cells_sim.v", "DSP48E1")
    if family == "xcup":
        slice_ = yosys_cell("xilinx/cells_xtra.v", "DSP48E2")
        settings = sorted(set(re.findall(r"parameter integer (\w+REG)\b", slice_)))
        ports = set(re.findall(r"^\s*(?:input|output)\b.*?(\w+);", slice_, re.M)) - {"D", "OPMODE", "XOROUT"}
        inner = f"""
            wire [6:0] opmode = OPMODE[8:7] == 0 ? OPMODE[6:0] : 'x;
            wire [24:0] d = D == 27'($signed(D[24:0])) && PREADDINSEL == "A" && BMULTSEL == "B" ? D[24:0] : 'x;
            DSP48E1 #(.USE_DPORT(AMULTSEL == "AD" ? "TRUE" : "FALSE"), {", ".join(f".{n}({n})" for n in settings)})
                inner (.D(d), .OPMODE(opmode), {", ".join(f".{name}" for name in sorted(ports))});
        """
        text += slice_.replace("endmodule", f"{inner}endmodule")
    (tmp_path / "cells.sv").write_text(text, encoding="utf-8")
    return [tmp_path / "cells.sv"]


@pytest.mark.parametrize("cascade", [0, 1])
@pytest.mark.parametrize("family", ["xc7", "xcup", "ecp5"])
def test_each_dsp_equals_its_twin(play, rng, cells, bench_settings, tmp_path, family, cascade):
    """At full width on every port, so that the sum wraps too, and the pre-adder where it has 25 bits."""
    source = "".join(
        (bench_settings.rtl / f"conv/yolith_{name}.sv").read_text(encoding="utf-8") for name in ("multiplier", "dsp")
    )
    renamed = source.replace("module yolith_dsp", "module instantiated_dsp")
    (define,) = defines(family)
    (tmp_path / "instantiated_dsp.sv").write_text(f"`define {define}\n{renamed}", encoding="utf-8")
    cycles = 1000
    ports = {"a": 25, "d": 25, "b": 18, "c": 48, "cascade_in": 48}
    values = {name: signed(rng, bits, cycles + 4) for name, bits in ports.items()}
    if family == "xcup":
        values["d"] = np.clip(values["a"] + values["d"], -(2**24), 2**24 - 1) - values["a"]
    script = Script()
    for cycle in range(cycles + 4):
        load = cycle == 0 or rng.random() < 0.7
        script.drive(cycle, load=load, **{name: pack([values[name][cycle]], bits) for name, bits in ports.items()})
        if load:
            held = (int(values["a"][cycle] + values["d"][cycle]) + 2**24) % 2**25 - 2**24
        if cycle < cycles:
            addend = values["cascade_in"][cycle + 3] if cascade else values["c"][cycle + 2]
            p = pack([held * values["b"][cycle] + addend], 48)
            script.expect(cycle + 4, twin_p=p, twin_cascade=p, primitive_p=p, primitive_cascade=p)
    play("dsp_twins", {"CASCADE": cascade}, script, sources=[*cells, tmp_path / "instantiated_dsp.sv"])


def rows(rng, activation_bits, weight_bits, outputs):
    """Activations [row, term] and weights [row, output, term]: every corner, then random values.

    A sum is linear in each operand, so it takes its greatest and least values at corners.
    """
    largest = 2 ** (weight_bits - 1) - 1
    weight_limits = -largest - (weight_bits == 16), largest
    activation_limits = -(2 ** (activation_bits - 1)), 2 ** (activation_bits - 1) - 1
    corners = np.array(list(product(*[weight_limits] * CHAIN * outputs, *[activation_limits] * CHAIN)))
    return (
        np.concatenate([corners[:, -CHAIN:], signed(rng, activation_bits, (RANDOM_ROWS, CHAIN))]),
        np.concatenate(
            [corners[:, :-CHAIN].reshape(-1, outputs, CHAIN), weights(rng, weight_bits, (RANDOM_ROWS, outputs, CHAIN))]
        ),
    )


def add_rows(script, start, rng, act_bits, weight_bits, wide):
    """Weights are loaded only when they change, and are noise otherwise. Returns the cycle after the last sum."""
    activations, filters = rows(rng, 16, weight_bits, 1) if wide else rows(rng, 8, 8, 2)
    low = filters[:, 0]
    high = low >> 8 if wide and weight_bits == 16 else 0 * low if wide else filters[:, 1]
    load = np.ones(low.shape, bool)
    load[1:] = (filters[1:] != filters[:-1]).any((1, 2))[:, None]
    low, high = (np.where(load, each, rng.integers(256, size=each.shape)) for each in (low, high))

    def skewed(values):
        return np.stack([np.pad(values[:, term], (term, CHAIN - term)) for term in range(CHAIN)], 1)

    script.drive(start, wide=wide)
    for pin, values, bits in (
        ("load", load, 1),
        ("weights_low", low, 8),
        ("weights_high", high, 8),
        ("activations", activations, act_bits),
    ):
        for cycle, terms in enumerate(skewed(values), start):
            script.drive(cycle, **{pin: pack(terms, bits)})
    for terms in range(1, CHAIN + 1):
        for cycle, sums in enumerate(
            dot_products(activations[:, None, :terms], filters[..., :terms]), start + 3 + terms
        ):
            script.expect(
                cycle,
                **{f"{name}{terms}": pack([total], 64) for name, total in zip(("low", "high"), sums, strict=False)},
            )
    return cycle + 1


@pytest.mark.one_seed
@pytest.mark.parametrize(
    "family", ["generic", *(pytest.param(each, marks=pytest.mark.long) for each in ("xc7", "xcup", "ecp5"))]
)
@pytest.mark.parametrize(("act_bits", "weight_bits"), [(8, 8), (16, 8), (16, 16)])
def test_chains_at_every_corner(play, rng, cells, act_bits, weight_bits, family):
    script = Script()
    end = add_rows(script, 0, rng, act_bits, weight_bits, wide=False)
    if act_bits == 16:
        add_rows(script, end, rng, act_bits, weight_bits, wide=True)
    form = {"sources": [*cells, "conv/yolith_multiplier.sv"], "defines": dict.fromkeys(defines(family), 1)}
    play("mac_chains", {"ACT_BITS": act_bits, "WEIGHT_BITS": weight_bits}, script, **form)


@pytest.mark.one_seed
def test_a_load_in_the_wrong_cycle_is_caught(play):
    script = Script(wide=0, load=0, weights_low=0, weights_high=0, activations=0)
    script.pulse(20, load=0b1111)
    script.expect(30, low4=0)
    with pytest.raises(BenchFailure, match="not loaded one cycle after"):
        play("mac_chains", {}, script, defines={"YOLITH_ASSERTIONS": 1})
