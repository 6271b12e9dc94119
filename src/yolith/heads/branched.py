"""What the heads share that say more of an object than its box: an anchor-free head with a third map for each level."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from yolith.heads.dfl import NMS_FREE, USUAL_BINS, DflHead, Sifted, arrangements
from yolith.heads.evidence import End, Export
from yolith.heads.kind import Outputs
from yolith.ir.shapes import Shape
from yolith.vision.boxes import Floats


@dataclass(frozen=True)
class Branched(DflHead):
    extras: tuple[str, ...]

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.boxes + self.scores + self.extras

    def answers_to(self, flag: str) -> bool:
        return flag == self.flag or (flag == NMS_FREE and not self.nms)

    def _fits(self, shapes: list[Shape], classes: int, channels: int) -> bool:
        """`channels` are those that each of `extras` must have."""
        levels = len(self.boxes)
        extras = [(channels, *shape[1:]) for shape in shapes[:levels]]
        return super().fits(shapes[: 2 * levels], classes) and shapes[2 * levels :] == extras

    def _levels(self, outputs: Outputs, conf: float) -> Iterator[tuple[Sifted, Floats]]:
        """Each with its cells' logits in the third map."""
        for level, extra in zip(self._sifted(outputs, conf), self.extras, strict=True):
            yield level, outputs[extra].at(level.row, level.column)


def exported_fields(
    export: Export, levels: Mapping[int, list[End]], bins: int | None = None, squashed: bool = False
) -> Iterator[tuple[dict[str, Any], int, int]]:
    """`Branched`'s fields, the classes and the third map's channels, of each such head that an export could have.

    Without its decoding, only their widths tell the three maps apart, so those must differ and be the usual ones.
    All else that the file shows must then fit too: the `bins` of the head's family, if it has only one, and no
    sigmoid of the third map, unless the head is one that takes it `squashed`.
    """
    ends = {end.name: end for end in export.ends}
    for fields, (extras,), widths in arrangements(export, levels, 3):
        usual = len(set(widths)) == 3 and fields["bins"] in ((bins,) if bins else (1, USUAL_BINS))
        as_taken = squashed or not any(ends[name].squashed for name in extras)
        if export.tables or (usual and as_taken and not _has_objectness(export, ends[fields["boxes"][0]])):
            yield fields | {"extras": extras}, widths[1], widths[2]


def _has_objectness(export: Export, box: End) -> bool:
    """YOLOX has three maps a level too, but computes its four box channels and one of objectness from one map."""
    return box.shape[0] == 4 and any(end.shape[0] == 1 and end.source == box.source for end in export.ends)
