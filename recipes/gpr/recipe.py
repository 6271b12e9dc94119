"""The two stages of training on field and simulated scans: a long one, and then a short one with less augmentation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yolith
from recipes.gpr import sets
from recipes.gpr.scenes import bare_scene
from yolith.evaluation.dataset import Sample
from yolith.files import write_file
from yolith.training import train
from yolith.training.radar.display import render
from yolith.training.radar.rng import Rng
from yolith.training.radar.views import Views, read_scan
from yolith.vision.images import encode_image

CURVE_SCENES = 32  # Ultralytics needs a `val` part for its curves, and is given only simulated scenes

type Field = Mapping[str, Sequence[Sample]]  # the field scans, by the name of their set


class Stage(NamedTuple):
    scenes: range
    repeats: Mapping[str, int]  # how often each set's scans appear in an epoch; a simulated scene appears once
    settings: Mapping[str, Any]
    bare_scenes: range = range(0)


# Training on simulated scans alone would destroy the pretrained features, which the few scans of real ground need.
MIXED = Stage(range(32, 4032), {"gpr": 8, "pgpr": 7}, {"epochs": 3, "imgsz": 224})
PLAIN = Stage(
    range(4032, 6032),
    {"gpr": 4, "pgpr": 10},
    {"epochs": 1, "imgsz": 224, "sizes": {1.0: 1.0}, "blend": False, "lr0": 5e-4},
    range(6032, 8032),
)


@dataclass(frozen=True)
class Recipe:
    """Trains and compiles models. Each result is kept in `folder`, and is reused if it is asked for again."""

    folder: Path
    stock_weights: Path
    stages: tuple[Stage, ...] = MIXED, PLAIN
    calibration_views: int = 128

    def network(self, split: str, field: Field) -> yolith.Network:
        """A network that is trained and calibrated on `field` and on simulated scans.

        `split` says which part of each set `field` holds, and goes into the names of the files.
        """
        checkpoint = self.stock_weights
        for number, stage in enumerate(self.stages, 1):
            used = [name for name in stage.repeats if name in field]
            name = "-".join([f"stage{number}", *used, *[split] * bool(used)])
            start, checkpoint = checkpoint, self.folder / f"{name}.pt"
            if not checkpoint.exists():
                val = sets.simulated(self.folder / "scenes", range(CURVE_SCENES))
                data = sets.write(self.folder / f"{name}-data", self._samples(stage, field), val)
                train(data, checkpoint, start, None, radar=True, val=False, **stage.settings)
        if not (compiled := checkpoint.with_suffix(".ylt")).exists():
            calibration = self._calibration(self.folder / f"{name}-calibration", field)
            yolith.compile(checkpoint, calibration).save(compiled)
        return yolith.load(compiled)

    def _samples(self, stage: Stage, field: Field) -> list[Sample]:
        real = [each for name, count in stage.repeats.items() for each in [*field.get(name, ())] * count]
        folder = self.folder / "scenes"
        return real + sets.simulated(folder, stage.scenes) + sets.simulated(folder, stage.bare_scenes, bare_scene)

    def _calibration(self, folder: Path, field: Field) -> Path:
        """Writes calibration pictures.

        They are training views, so that the ranges also cover colour maps and margins.
        """
        rng, samples, side = Rng(0), self._samples(self.stages[-1], field), self.stages[-1].settings["imgsz"]
        views = Views([read_scan(rng.pick(samples), side) for _ in range(4 * self.calibration_views)], side)
        for index in range(self.calibration_views):
            write_file(folder / f"{index}.png", encode_image(render(views.draw(rng), rng)[0], ".png"))
        return folder
