"""Checks a head against a model's own decoding, by running both on the same made-up logits.

Exporters lay their results out in many ways, so every array that the model's tail computes is seen as a table, with
a row for each prior. A level's rows may have a table of their own or be a part of one for all levels, and may go cell
by cell or prior by prior. A result is confirmed if one table has each of its columns, in any position.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from yolith.heads import decoder
from yolith.heads.coding import Anchors, Coding, Level
from yolith.heads.decoder import Reals, Sifted
from yolith.heads.evidence import Export
from yolith.heads.kind import Candidates
from yolith.heads.logits import Logits, sigmoid
from yolith.vision.boxes import Floats

_PIXELS, _SCORE, _SHARE = 0.1, 1e-3, 1e-3  # how far a position and a score may be out, and what share of itself more
_QUANTISED_CELLS, _QUANTISED_SHARE = 0.25, 0.02  # the same for a position, if the file's constants have 8 bits
_FIRST_ROWS = 8  # are compared first, to find the columns that are worth comparing in full


class Rows(NamedTuple):
    """Where a level's priors lie among those of all levels, counted from the finest."""

    before: int
    priors: int
    total: int
    per_cell: int


class _Tables:
    def __init__(self, export: Export, logits: Mapping[str, Floats]) -> None:
        assert export.run_tail
        self._by_rows: dict[int, list[Floats]] = defaultdict(list)
        for array in export.run_tail(logits):
            array = np.atleast_1d(array.squeeze())
            by_last = array.reshape(-1, array.shape[-1])
            for table in (by_last, array.reshape(len(array), -1).T, array.reshape(-1, 1)):
                self._by_rows[len(table)].append(table)

    def of_level(self, rows: Rows) -> Iterator[Floats]:
        """Each way of reading a level out of the tables, as [prior in the cell, cell, column]."""
        starts = {rows.before, rows.total - rows.before - rows.priors} if rows.priors < rows.total else ()
        parts = [table[start : start + rows.priors] for table in self._by_rows[rows.total] for start in starts]
        for table in self._by_rows[rows.priors] + parts:
            yield table.reshape(rows.per_cell, -1, table.shape[1])
            if rows.per_cell > 1:
                yield table.reshape(-1, rows.per_cell, table.shape[1]).swapaxes(0, 1)

    def hold(self, rows: Rows, expected: Reals, margin: float | Reals, share: float = _SHARE) -> bool:
        """Whether one table has every column of `expected`, to within `margin` and a `share` of each value."""
        allowed = (margin + share * abs(expected)).reshape(rows.per_cell, -1, expected.shape[1])
        expected = expected.reshape(allowed.shape)
        start = np.s_[0, :_FIRST_ROWS, :, None]
        for table in self.of_level(rows):
            likely = (abs(table[0, :_FIRST_ROWS, None] - expected[start]) <= allowed[start]).all(axis=0)
            if likely.any(axis=1).all() and all(
                (abs(table[..., columns] - expected[..., [index]]) <= allowed[..., [index]]).all(axis=(0, 1)).any()
                for index, columns in enumerate(likely)
            ):
                return True
        return False


class TailCheck:
    def __init__(self, export: Export) -> None:
        self._export, random = export, np.random.default_rng(0)
        self._logits = {end.name: random.standard_normal(end.shape, np.float32) for end in export.ends}

    @cached_property
    def _tables(self) -> _Tables:
        return _Tables(self._export, self._logits)

    @cached_property
    def _tables_of_zeros(self) -> _Tables:
        return _Tables(self._export, {name: np.zeros_like(each) for name, each in self._logits.items()})

    def agrees(self, coding: Coding, level: Level, rows: Rows) -> bool:
        """Whether the tail computes what our decoder does, as far as it goes."""
        if self._export.tail == "rearranges":
            return True
        sifted = self._every_prior(coding, level)
        if self._export.tail == "computes":
            return self._partly_agrees(coding, level, sifted, rows)
        if not self._scores_agree(coding, sifted, rows):
            return False
        found = decoder.decode(coding, sifted)
        if not any(self._positions_agree(each, level, rows) for each in self._box_forms(coding, found)):
            return False
        if "angle" in coding.parts:
            return found.values is not None and self._tables.hold(rows, found.values[:, 4:], 0.01)
        return found.points is None or self._positions_agree(found.points.reshape(rows.priors, -1), level, rows)

    def anchors(self, coding: Coding, level: Level, rows: Rows) -> Anchors | None:
        """Reads a level's anchors out of the model's decoding. Logits of zero give boxes of the anchors' sizes."""
        unit_anchors = Level(level.maps, level.stride, level.priors, ((1.0, 1.0),) * level.priors)
        sifted = self._every_prior(coding, unit_anchors)
        sifted = sifted._replace(logits={part: np.zeros_like(each) for part, each in sifted.logits.items()})
        low, high = np.split(decoder.decode(coding, sifted).corners.reshape(level.priors, -1, 4), 2, -1)
        if (high <= low).any():
            return None
        for as_corners in (False, True):
            for table in self._tables_of_zeros.of_level(rows):
                for scale in self._scales if table.shape[2] >= 4 else ():
                    first, second = table[..., :2] * scale, table[..., 2:4] * scale
                    centres, sizes = ((first + second) / 2, second - first) if as_corners else (first, second)
                    centred = np.allclose(centres, (low + high) / 2, *self._tolerance(level)[::-1])
                    if centred and sizes.min() > 0 and np.allclose(sizes, sizes[:, :1], atol=_PIXELS):
                        return tuple(map(tuple, (sizes[:, 0] / (high - low)[:, 0]).tolist()))
        return None

    @property
    def _scales(self) -> tuple[Reals, ...]:
        """A file gives positions in pixels, or as fractions of the input's width and height."""
        return np.ones(2), np.array(self._export.size[::-1], float)

    def _tolerance(self, level: Level) -> tuple[float, float]:
        """In pixels, and as a share of the value."""
        return (_QUANTISED_CELLS * level.stride, _QUANTISED_SHARE) if self._export.quantised else (_PIXELS, _SHARE)

    def _every_prior(self, coding: Coding, level: Level) -> Sifted:
        outputs = {name: Logits(self._logits[name]) for name in level.maps}
        return decoder.sift(coding, [level], outputs, -1, self._export.size)

    def _scores_agree(self, coding: Coding, sifted: Sifted, rows: Rows) -> bool:
        """The file may give the scores, or their two factors. The first class and the last stand for them all."""
        scores, hold = decoder.scores(coding, sifted)[:, [0, -1]], self._tables.hold
        if hold(rows, np.sqrt(scores), _SCORE):
            return False  # it takes a root that the head does not
        if hold(rows, scores, _SCORE):
            return True
        factors = [decoder.class_probabilities(coding, sifted)[:, [0, -1]]]
        factors += [sigmoid(sifted.logits["objectness"])] if "objectness" in coding.parts else []
        return all(hold(rows, each, _SCORE) for each in factors)

    def _partly_agrees(self, coding: Coding, level: Level, sifted: Sifted, rows: Rows) -> bool:
        """Of a tail that makes no box. It may make the scores, and may take the exponential of a size or a distance."""
        exponentials = np.exp(decoder.box_numbers(coding, sifted)[:, 2:])
        if coding.box.second.function != "exp" and self._tables.hold(rows, exponentials, _SCORE):
            return False
        scored = any(end.sigmoid for end in self._export.ends if end.name in level.maps)
        return not scored or self._scores_agree(coding, sifted, rows)

    def _box_forms(self, coding: Coding, found: Candidates) -> list[Reals]:
        if "angle" in coding.parts:
            assert found.values is not None
            return [found.values[:, :4]]
        low, high = found.corners[:, :2], found.corners[:, 2:]
        clipped = found.corners.clip(0, np.tile(self._export.size[::-1], 2))
        return [np.hstack([(low + high) / 2, high - low]), found.corners, clipped]

    def _positions_agree(self, pairs: Reals, level: Level, rows: Rows) -> bool:
        """`pairs` has columns of x and of y in turn, in the input's pixels."""
        margin, share = self._tolerance(level)
        scales = (np.tile(scale, pairs.shape[1] // 2) for scale in self._scales)
        return any(self._tables.hold(rows, pairs / scale, margin / scale, share) for scale in scales)
