"""Random values that favour their limits, the layouts of constants, and small compiled programs."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np

from tb.blocks.words import encode, pack
from tb.golden import blocks as golden
from tb.golden.cases import make_case
from tb.golden.graphs import GraphBuilder
from tb.golden.instructions import Instruction
from yolith.compiler import lower
from yolith.hardware import isa
from yolith.hardware.layout import BEAT
from yolith.hardware.targets import TARGETS
from yolith.ir import qgraph
from yolith.ir.graph import IMAGE, Padding
from yolith.ir.qgraph import Source


def signed(rng, bits, shape, symmetric=False):
    """Random values, of which a quarter are at a limit and a quarter have a random smaller magnitude."""
    low, high = -(1 << bits - 1) + symmetric, (1 << bits - 1) - 1
    values, kind = rng.integers(low, high + 1, shape), rng.integers(0, 8, shape)
    return np.select([kind == 0, kind == 1, kind < 4], [low, high, values >> rng.integers(0, bits, shape)], values)


def weights(rng, bits, shape):
    return signed(rng, bits, shape, symmetric=bits == 8)


def weight_beats(matrix, parameters, wide):
    """[output, term] in the order that yolith_array takes it, without beats of trailing zeros."""
    values = matrix.T
    dsps = np.stack([values, (values >> 8) * (parameters["WEIGHT_BITS"] == 16)], 2) if wide else values
    runs = np.flip(dsps.reshape(-1, parameters["IN"], parameters["OUT"] // 2, 2), 2).transpose(0, 2, 3, 1)
    halves_first = parameters["ACT_BITS"] > parameters["WEIGHT_BITS"]
    data = (np.moveaxis(runs, 2, 0) if halves_first else runs).astype(np.uint8).tobytes()
    starts = range(0, max(len(data.rstrip(b"\0")), 1), BEAT)
    return [int.from_bytes(data[start : start + BEAT], "little") for start in reversed(starts)]


def sums_and_scales(rng, bits, channels, pixels):
    """[channel, pixel] and [channel, (bias, multiplier, shift, side, knot)]. Most levels do not saturate."""
    total_bits = qgraph.TOTAL_BITS[bits]
    size = rng.integers(0, total_bits - 8, channels)
    sums = signed(rng, total_bits - 1, (channels, pixels)) >> size[:, None]
    bias = signed(rng, total_bits - 1, channels) >> size
    multiplier = signed(rng, qgraph.MULTIPLIER_BITS, channels) + (1 << qgraph.MULTIPLIER_BITS - 1)
    fitting = total_bits - size - 9 + rng.integers(-1, 3, channels)
    longest = (1 << (qgraph.SHIFT_BITS if bits == 8 else qgraph.WIDE_SHIFT_BITS)) - 1
    shift = np.where(rng.random(channels) < 0.8, fitting.clip(0, longest), rng.integers(0, longest + 1, channels))
    side = rng.choice([0, 0, qgraph.FLOOR, qgraph.CEILING], channels) * (bits == 8)
    return sums, np.stack([bias, multiplier, shift, side, signed(rng, qgraph.KNOT_BITS, channels)], 1)


def scale_word(bias, multiplier, shift, side, knot):
    if side:
        bias, shift = pack([bias], 32) | pack([knot], 8) << 32, shift + 32 * (side == qgraph.FLOOR)
    return encode("scale_t", bias=bias, multiplier=multiplier, shift=shift, limited=int(side != 0))


def scale_beats(scales, lanes):
    """Lays values out for the lanes, where a 16-bit channel takes the room of two 8-bit ones."""
    places = [word for scale in scales for word in [scale_word(*scale), 0][: 16 // len(scales)]]
    per_beat = min(lanes, 4)
    return [pack(places[start : start + per_beat], 64) for start in range(0, 16, per_beat)]


def table(rng):
    """Most entries lead to an output between its limits."""
    base = signed(rng, qgraph.TABLE_BASE_BITS, qgraph.TABLE_ENTRIES) >> rng.choice(
        [0, 2, 5, 5, 5], qgraph.TABLE_ENTRIES
    )
    return np.stack([base, signed(rng, qgraph.TABLE_SLOPE_BITS, qgraph.TABLE_ENTRIES)], 1)


def table_words(entries):
    return [pack(pair, 32) for pair in entries.reshape(-1, 4)]


def residual_multiplier(rng, bits):
    return int(rng.integers(1 << rng.choice([qgraph.OUTPUT_SHIFT[bits]] * 3 + [qgraph.RESIDUAL_MULTIPLIER_BITS])))


def plane(rng, lanes, bits, entries, multiplier, rows, columns, pool=False):
    """One output plane of a band, as the words that pass through the drain."""
    channels = 128 // bits
    sums, scales = sums_and_scales(rng, bits, channels, rows * columns)
    residual = signed(rng, bits, sums.shape)
    outputs = golden.outputs(sums, scales, entries, residual, multiplier, bits)
    if pool:
        outputs = golden.pooled(outputs.reshape(channels, rows, columns), 2).reshape(channels, -1)
    return SimpleNamespace(
        scales=scale_beats(scales, lanes),
        sums=[pack(pixel, 4 * bits) for pixel in sums.T],
        residual=[pack(pixel, bits) for pixel in residual.T],
        outputs=[pack(pixel, bits) for pixel in outputs.T],
    )


def drain_work(rng, lanes, bits):
    """Instructions of every kind that the drain tells apart, each with its side words and its planes."""
    shapes = [  # tables, their slot, residual, pool, planes, bands, rows of a band and of the last, columns
        (2, 3, 0, 0, 3, 2, 2, 1, 3),
        (0, 0, 1, 0, 6, 1, 1, 1, 1),
        (0, 3, 0, 1, 1, 2, 4, 2, 4),
        (1, 2, 1, 0, 1, 2, 8, 1, 8),
        (0, 3, 0, 1, 1, 1, 2, 2, 32),
    ]
    work, tables = [], {}
    for count, slot, residual, pool, planes, bands, band_rows, tail_rows, columns in shapes:
        fetched = [table(rng) for _ in range(count)]
        tables |= {(slot + index) % isa.TABLE_SLOTS: entries for index, entries in enumerate(fetched)}
        instr = Instruction(
            table_count=count, table_slot=slot, add_residual=residual, fused_pool=pool, last_column=columns - 1
        )
        instr.last_out_plane, instr.last_target0_plane, instr.last_band = planes - 1, planes - 1 - count // 2, bands - 1
        instr.last_band_row, instr.last_band_pixel = band_rows - 1, band_rows * columns - 1
        instr.last_tail_row, instr.last_tail_pixel = tail_rows - 1, tail_rows * columns - 1
        instr.residual_multiplier = residual_multiplier(rng, bits)
        instr.skipped_pairs = int(rng.integers(8))
        made = []
        for band, index in product(range(bands), range(planes)):
            entries, multiplier = (
                tables[(slot + (index > instr.last_target0_plane)) % isa.TABLE_SLOTS],
                instr.residual_multiplier * residual,
            )
            made.append(plane(rng, lanes, bits, entries, multiplier, instr.band_rows(band), columns, pool))
            made[-1].cycles = len(instr.part_starts(index, lanes))
            made[-1].outputs = [word % 2 ** (8 * lanes * made[-1].cycles) for word in made[-1].outputs]
        side = [word for entries in fetched for word in table_words(entries)]
        work.append((int(instr), side + [word for each in made if residual for word in each.residual], made))
    return work


def instructions(seed, engine, bits=8, lanes=2):
    """Compiled for one engine with short bands, so that small layers take several bands and tiles."""
    engines = (engine,) if engine.taps == 9 else (TARGETS["z7100"].engines[0], engine)
    target = replace(TARGETS["tiny"], engines=engines, band_pixels=8, lanes=lanes, activation_bits=bits)
    builder = GraphBuilder(seed, 6, 10, bits=bits)
    channels = 128 // bits
    stem = builder.conv(IMAGE, 2 * channels, 2, 2, Padding(1, 1, 1, 1))
    coarse = builder.pool(stem, 4, 2)
    builder.conv(builder.conv(coarse, 9 * channels), 1)
    joined = builder.conv([Source(coarse, upsample=True), stem], 2)
    builder.conv(joined, 2, (1, 2), residual=joined, depthwise=True)
    builder.pool(builder.conv(joined, 1, 3), 2, 2, Padding())
    builder.conv(builder.pool(IMAGE, 1), 1, 1, 2)
    paired = GraphBuilder(seed, 4, 36, bits=bits)  # in strips that start at odd and even columns
    paired.conv(IMAGE, 1, 6, 2, Padding(2, 2, 2, 2))
    paired.conv(IMAGE, 1, 4, 2, Padding())
    programs = [
        lower(each.graph(), target, (len(engines) - 1,), use_local_ram=False)
        for each in (builder, paired)[: 16 // bits]
    ]
    return [Instruction(**isa.decode(words)) for program in programs for words in program.instructions[:-1]]


def engine_case(seed, target, index, bits):
    """A convolution of the picture, one with a residual, a pool, and with 8 bits a product, all on one engine."""
    builder = GraphBuilder(seed, 3, 5, bits=bits, weight_bits=min(bits, target.weight_bits))
    first = builder.conv(IMAGE, 4, 2)
    builder.pool(builder.conv(first, 4, residual=first), 2, 2)
    if bits == 8:
        builder.product([Source(first)], builder.constant(2, 4, 4))
    return make_case("engine", builder.graph(), [builder.pixels()], target, (index,), chain=False)
