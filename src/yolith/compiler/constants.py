"""Lays out weights, scales, tables and constant maps in the order that an engine reads them."""

import numpy as np
from numpy.typing import NDArray

from yolith.compiler.latencies import BURST_BEATS
from yolith.compiler.plan import Plan
from yolith.hardware.layout import BEAT, WORD, pack_map, pack_scales
from yolith.ir.qgraph import Integers

ALIGNMENT = BURST_BEATS * BEAT  # so that a stream starts with a whole burst


class Constants:
    """The region of memory that holds constants. Each method returns an offset in it, in bytes, and equal data is
    stored only once.
    """

    def __init__(self) -> None:
        self._offsets: dict[bytes, int] = {}
        self._streams: dict[Plan, int] = {}
        self._tables: dict[Plan, int] = {}
        self._image = bytearray()

    @property
    def size(self) -> int:
        return len(self._image)

    def image(self) -> NDArray[np.uint8]:
        return np.frombuffer(self._image, np.uint8)

    def weights(self, plan: Plan) -> int:
        if plan not in self._streams:
            self._streams[plan] = self._add(weight_stream(plan))
        return self._streams[plan]

    def map(self, values: Integers) -> int:
        return self._add(pack_map(values))

    def tables(self, plan: Plan) -> int:
        if plan not in self._tables:
            self._tables[plan] = self._add(np.concatenate(plan.operation.tables).astype("<i4").tobytes())
        return self._tables[plan]

    def _add(self, data: bytes) -> int:
        if data not in self._offsets:
            self._offsets[data] = self.size
            self._image += data + bytes(-len(data) % ALIGNMENT)
        return self._offsets[data]


def weight_stream(plan: Plan) -> bytes:
    """The stream has, for each output plane, its scales and then the weights of each pass, all in whole beats.

    The passes that the last plane skips would come at its end, and are left out.
    """
    records = pack_scales(plan.operation.scales)
    scales = np.zeros((len(records), WORD // plan.channels), "<i8")  # A 16-bit channel takes the room of two.
    scales[:, 0] = records
    pieces = [_beats(scales.view(np.int8).reshape(plan.out_planes, plan.scale_beats, -1), 1)]
    if plan.operation.weight is not None and not plan.operation.weight_map:
        pieces.append(_beats(_shadow_bytes(plan, _passes(plan, plan.operation.weight)), plan.pass_beats))
    # If the weights come from a map, the taps that have no plane of it to read take theirs from a plane of zeros.
    idle_taps = bytes(WORD * WORD if plan.operation.weight_map else 0)
    return idle_taps + np.concatenate(pieces, axis=1).tobytes()[: plan.weight_beats * BEAT]


def _beats(pieces: NDArray[np.int8], count: int) -> NDArray[np.int8]:
    """Cuts each piece into `count` beats, and reverses them, since the engine takes them through a shift register."""
    padded = np.pad(pieces, ((0, 0), (0, 0), (0, -pieces.shape[2] % BEAT)))
    return padded.reshape(*pieces.shape[:2], -1, BEAT)[:, :, count - 1 :: -1].reshape(len(pieces), -1)


def _passes(plan: Plan, weight: Integers) -> Integers:
    """Sorts the weights as [plane, pass, term, output]. The passes are in the order of the engine's loops: by part,
    group, kernel row, kernel column and slice.
    """
    side, (down, across), run = plan.side, plan.kernel_steps, plan.planes_per_group * plan.engine.inputs
    full = len(weight), plan.groups * plan.planes_per_group * plan.channels, down * side, across * side
    padded = np.pad(weight, [(0, size - have) for size, have in zip(full, weight.shape, strict=True)])
    axes = padded.reshape(plan.out_planes, plan.parts, plan.outputs, plan.groups, -1, run, down, side, across, side)
    # An output of a depthwise layer has weights in only one slice, and that is the slice which the array gives it.
    axes = axes.sum(4, axes.dtype, keepdims=True) if plan.operation.diagonal else axes[:, :, :, :, : plan.slices]
    return axes.transpose(0, 1, 3, 6, 8, 4, 7, 9, 5, 2).reshape(plan.out_planes, plan.passes, plan.terms, plan.outputs)


def _shadow_bytes(plan: Plan, passes: Integers) -> NDArray[np.int8]:
    """Sorts them as [plane, pass, byte], for the shadow registers, where the array keeps the next pass's weights."""
    engine = plan.engine
    dsps = np.zeros((*passes.shape[:2], engine.taps * engine.inputs, engine.outputs // 2, 2), np.int8)
    used = dsps[:, :, : plan.terms]
    if plan.operation.bits == 8:
        used[:] = passes.reshape(used.shape)
    elif plan.target.weight_bits == 16:
        used[:] = np.ascontiguousarray(passes, "<i2").view(np.int8).reshape(used.shape)
    else:
        used[..., 0] = passes
    taps = dsps.reshape(*passes.shape[:2], engine.taps, engine.inputs, -1, 2)[..., ::-1, :]
    order = (5, 2, 4, 3) if plan.split_pairs else (2, 4, 5, 3)
    return taps.transpose(0, 1, *order).reshape(*passes.shape[:2], -1)
