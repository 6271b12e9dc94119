"""Two products to a DSP equal plain products, on the behavioural twin and on Yosys's model of the DSP48E1."""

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

CHAIN = 4
RANDOM_ROWS = 300


@pytest.fixture
def cell_model(tmp_path):
    library = Path(shutil.which("yosys")).resolve().parents[1] / "share/yosys/xilinx/cells_sim.v"
    (text,) = re.findall(r"^module DSP48E1\b.*?^endmodule", library.read_text(encoding="utf-8"), re.M | re.S)
    (tmp_path / "DSP48E1.v").write_text(f"{text}\n", encoding="utf-8")
    return tmp_path / "DSP48E1.v"


@pytest.mark.parametrize("cascade", [0, 1])
def test_dsp48e1_equals_its_twin(play, rng, cell_model, bench_settings, tmp_path, cascade):
    """At full width on every port, so that the pre-adder and the sum wrap too."""
    source = (bench_settings.rtl / "conv/yolith_dsp.sv").read_text(encoding="utf-8")
    renamed = source.replace("module yolith_dsp", "module instantiated_dsp")
    (tmp_path / "instantiated_dsp.sv").write_text(f"`define YOLITH_DSP48E1\n{renamed}", encoding="utf-8")
    cycles = 1000
    ports = {"a": 25, "d": 25, "b": 18, "c": 48, "cascade_in": 48}
    values = {name: signed(rng, bits, cycles + 4) for name, bits in ports.items()}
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
    play("dsp_twins", {"CASCADE": cascade}, script, sources=[cell_model, tmp_path / "instantiated_dsp.sv"])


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
    load[1:] = (filters[1:] != filters[:-1]).any(1)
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
@pytest.mark.parametrize("form", ["twin", pytest.param("dsp48e1", marks=pytest.mark.long)])
@pytest.mark.parametrize(("act_bits", "weight_bits"), [(8, 8), (16, 8), (16, 16)])
def test_chains_at_every_corner(play, rng, cell_model, act_bits, weight_bits, form):
    script = Script()
    end = add_rows(script, 0, rng, act_bits, weight_bits, wide=False)
    if act_bits == 16:
        add_rows(script, end, rng, act_bits, weight_bits, wide=True)
    primitive = {"sources": [cell_model], "defines": {"YOLITH_DSP48E1": 1}} if form == "dsp48e1" else {}
    play("mac_chains", {"ACT_BITS": act_bits, "WEIGHT_BITS": weight_bits}, script, **primitive)
