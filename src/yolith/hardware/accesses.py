"""The stretches of memory that an instruction makes the core read and write.

The core adds pitches to an address and never checks the sum, so a loader does. Each function here follows one of the
walkers in rtl/dma, and c/src/accesses.c does the same for a .ylb file.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from yolith.hardware import isa
from yolith.hardware.layout import BEAT, WORD
from yolith.hardware.targets import Target

type Fields = Mapping[str, int]

TABLE_WORDS = 128  # of one activation table
PLANE_OUTPUTS = 16  # output channels in a plane, each of which has a word in a plane of a weight map


class Access(NamedTuple):
    """From the first word that is touched to the last. There may be gaps between them."""

    name: str
    address: int
    words: int
    may_be_local: bool = False  # a core with no local RAM stops at such an address only if it is a map's

    def is_within(self, region_bytes: Sequence[int]) -> bool:
        """A local address wraps in its circular buffer, and reaches memory only if the whole address overflows."""
        if self.address >= isa.LOCAL:
            return self.may_be_local and self.address + self.words <= 1 << isa.ADDRESS_BITS
        region, offset = divmod(self.address, 1 << isa.OFFSET_BITS)
        return region >= 0 and offset + self.words <= min(region_bytes[region] // WORD, 1 << isa.OFFSET_BITS)


def accesses(fields: Fields, target: Target) -> Iterator[Access]:
    """`fields` is a decoded instruction."""
    if fields["opcode"] != isa.Opcode.END:
        yield from _sources(fields)
        yield from _weights(fields, target)
        yield from _targets(fields)


def _sources(fields: Fields) -> Iterator[Access]:
    last_row = (fields["last_real_row"] - fields["pad_top"]) % (1 << isa.BITS["last_real_row"])
    first = min(fields["last_plane0"], fields["last_plane"]) + 1
    for i, planes in enumerate((first, fields["last_plane"] + 1 - first)):
        if planes:
            steps = (last_row + fields["row_phase"]) // 2 if fields[f"upsample{i}"] else last_row
            last = steps * fields[f"row_pitch{i}"] + (planes - 1) * fields[f"plane_pitch{i}"] + fields[f"last_word{i}"]
            yield Access("input", fields[f"source{i}"], last + 1, may_be_local=True)


def _targets(fields: Fields) -> Iterator[Access]:
    if fields["table_count"]:
        yield Access("tables", fields["tables"], TABLE_WORDS << fields["table_count"] // 2)
    pool, planes = fields["fused_pool"], fields["last_out_plane"] + 1
    last_row = fields["last_band"] * ((fields["last_band_row"] >> pool) + 1) + (fields["last_tail_row"] >> pool)
    first = min(fields["last_target0_plane"] + 1, planes)
    for i, count in enumerate((first, planes if fields["add_residual"] else planes - first)):
        if count:
            last = last_row * fields[f"out_row_pitch{i}"] + (count - 1) * fields[f"out_plane_pitch{i}"]
            name = "residual" if i and fields["add_residual"] else "output"
            yield Access(name, fields[f"target{i}"], last + (fields["last_column"] >> pool) + 1, may_be_local=True)


def _weights(fields: Fields, target: Target) -> Iterator[Access]:
    if not fields["weight_loads"]:
        return
    words = fields["last_weight_word"] + 1
    if not fields["map_weights"]:
        yield Access("weights", fields["weights"], words)
        return
    scale_words = PLANE_OUTPUTS // min(target.lanes, 4) * BEAT // WORD
    yield Access("weights", fields["weights"], PLANE_OUTPUTS + fields["last_out_plane"] * scale_words + words)
    # `weight_map` is the plane under the first pass's last tap. Idle taps of the last group read nothing.
    engine, pitch = target.engines[fields["engine"]], fields["weight_pitch"] * PLANE_OUTPUTS
    last_tap = 0 if engine.taps == 1 else fields["last_pass_beat"] // (engine.outputs // 2) % 8
    slices, pass_planes = WORD // engine.inputs, 1 if engine.taps == 1 else engine.inputs // 2
    before = last_tap // slices  # the planes of a pass before the one under its last tap
    group_planes = pass_planes * (1 if engine.taps == 1 or fields["window"] else fields["last_slice"] % slices + 1)
    used = [each for each in range(group_planes) if each % pass_planes <= before and fields["edge_taps"] >> each & 1]
    last_plane = fields["last_group"] * group_planes + max(used, default=0)
    pixels = (fields["last_out_plane"] + 1) * PLANE_OUTPUTS
    yield Access("weight map", fields["weight_map"] - before * pitch, last_plane * pitch + pixels)
