"""Predicts every write of a frame: each piece of each layer's output, once, with the reference's value."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tb.golden.case import Case, pack_map
from yolith.compiler.weight_maps import COPY_SUFFIX
from yolith.hardware import isa
from yolith.hardware.layout import WORD
from yolith.ir.program import Placement, Region

PIECE = 8  # bytes: the narrowest memory port


class Mismatch(AssertionError):
    """The core's results differ from the reference's."""


class _Piece(NamedTuple):
    layer: str
    position: int  # within its map
    value: int
    mask: int  # leaves out the channels that pad the last plane


def _weight_copies(case: Case) -> dict[str, Placement]:
    """The places of the weight maps' padded copies, which the program gives only in their instructions."""
    places: dict[str, Placement] = {}
    for step, words in zip(case.program.steps, case.program.instructions, strict=False):
        if (name := step.layers[0]).endswith(COPY_SUFFIX) and (step.rows[0], step.columns[0]) == (0, 0):
            region, offset = divmod(isa.decode(words)["target0"], 2**isa.OFFSET_BITS)
            each = case.graph.maps[name.removesuffix(COPY_SUFFIX)]
            places[name] = Placement(Region(region), WORD * offset, each.channels, each.height, each.width)
    return places


class Prediction:
    """The writes that one frame should make.

    Where maps share memory, writes to an address must come in program order.
    """

    def __init__(self, case: Case, picture: int, bases: Mapping[Region, int]) -> None:
        self.case = case
        self.missing: Counter[str] = Counter()  # pieces of each layer that are still to come
        self.written: Counter[str] = Counter()
        self._due: dict[int, deque[_Piece]] = defaultdict(deque)
        program, expected = case.program, case.expected[picture]
        self._maps = program.maps | _weight_copies(case)
        dtype = np.dtype(f"int{case.graph.activation_bits}")
        for name in dict.fromkeys(name for step in program.steps for name in step.layers if name in self._maps):
            placement, known = self._maps[name], expected.get(name.removesuffix(COPY_SUFFIX))
            shape = placement.channels, placement.height, placement.width
            # Another copy that the compiler made has no value of its own in the reference. Its readers check it.
            values = pack_map(np.zeros(shape, dtype) if known is None else known).view("<u8").tolist()
            masks = pack_map(np.full(shape, 0 if known is None else -1, dtype)).view("<u8").tolist()
            start, pixels = bases[placement.region] + placement.offset, placement.height * placement.width
            gap = WORD * (-pixels % WORD) if name.endswith(COPY_SUFFIX) else 0  # the bytes between its planes
            for index, (value, mask) in enumerate(zip(values, masks, strict=True)):
                plane = PIECE * index // (WORD * pixels)
                self._due[start + PIECE * index + gap * plane].append(_Piece(name, index, value, mask))
            self.missing[name] = len(values)

    def check_write(self, address: int, value: int) -> None:
        if not self._due.get(address):
            cause = "twice" if address in self._due else "outside every layer's output"
            raise Mismatch(f"{self.case.name}: the core wrote 0x{address:08x} {cause}")
        piece = self._due[address].popleft()
        if wrong := (value ^ piece.value) & piece.mask:
            raise Mismatch(self._describe(piece, value, wrong))
        self.missing[piece.layer] -= 1
        self.written[piece.layer] += 1

    def check_complete(self) -> None:
        if missing := +self.missing:
            listed = ", ".join(f"{PIECE * count} bytes of {name}" for name, count in missing.items())
            raise Mismatch(f"{self.case.name}: the frame is done, but results are missing: {listed}")

    def _describe(self, piece: _Piece, value: int, wrong: int) -> str:
        placement, size = self._maps[piece.layer], self.case.graph.activation_bits // 8
        first = ((wrong & -wrong).bit_length() - 1) // (8 * size)
        shape = -(-placement.channels * size // WORD), placement.height, placement.width, WORD // size
        plane, row, column, lane = np.unravel_index(piece.position * PIECE // size + first, shape)
        got, wanted = (np.array([each], "<u8").view(f"<i{size}")[first] for each in (value, piece.value))
        return (
            f"{self.case.name}: {piece.layer} is wrong at channel {plane * shape[3] + lane}, row {row}, "
            f"column {column}: the core wrote {got}, and the reference has {wanted}"
        )
