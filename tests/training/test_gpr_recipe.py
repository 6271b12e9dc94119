"""The recipe of the embedded model."""

from pathlib import Path

import numpy as np
import pytest
import torch

from recipes.gpr import scenes, sets
from recipes.gpr.recipe import PLAIN, Recipe, Stage
from recipes.gpr.scores import Scores, count
from tests.frontend.ultralytics_models import save_model
from yolith.evaluation.dataset import Sample
from yolith.training import read_weights


@pytest.mark.full_size
def test_each_stage_starts_from_the_last_and_the_result_is_scored(tmp_path):
    save_model(tmp_path / "start.pt", classes=80)
    small = {"epochs": 1, "imgsz": 64}
    stages = (
        Stage(range(32, 44), {}, small),
        Stage(range(44, 48), {"gpr": 2, "pgpr": 1}, PLAIN.settings | small, range(48, 51)),
    )
    field = sets.simulated(tmp_path / "field", range(100, 106))
    network = Recipe(tmp_path, tmp_path / "start.pt", stages, calibration_views=16).network("m", {"gpr": field})
    assert (network.class_names, network.size) == (("utility", "cavity", "rebar"), (64, 64))
    labels = sorted((tmp_path / "stage2-gpr-m-data/labels/train").iterdir())
    assert len(labels) == 2 * 6 + 4 + 3 and not any(each.read_text() for each in labels[-3:])
    first, second = (read_weights(tmp_path / name) for name in ("stage1.pt", "stage2-gpr-m.pt"))
    assert torch.equal(second["model.1.conv.weight"], first["model.1.conv.weight"])
    assert 0 < (second["model.10.conv.weight"] - first["model.10.conv.weight"]).abs().max() < 0.01

    scores = Scores()
    scores.add_strips(network, field)
    scores.add_squares(network, field)
    assert f"of {2 * sum(len(each.class_ids) for each in field)} labels" in str(scores) and "on 6 scans" in str(scores)


def test_simulated_labels_hold_stronger_echoes_than_their_rows_do():
    ratios = {kind: [] for kind in range(len(scenes.CLASSES))}
    for scan in map(scenes.scene, range(120)):
        echo = abs(scan.pixels[..., 0] - np.median(scan.pixels[..., 0], axis=1, keepdims=True))
        for kind, (left, top, right, bottom) in zip(scan.class_ids, scan.corners.round().astype(int), strict=True):
            middle = echo[:, (left + right) // 2 - 1 : (left + right) // 2 + 2]
            ratios[kind].append(middle[top:bottom].max() / (np.median(echo) + 1))
    assert all(len(each) > 20 and np.percentile(each, 20) > 4 for each in ratios.values())


def test_simulated_hyperbolas_range_from_a_few_pixels_to_most_of_the_picture():
    scans = list(map(scenes.scene, range(120)))
    corners = np.vstack([scan.corners[scan.class_ids != scenes.CAVITY] for scan in scans])
    narrow, wide = np.percentile(corners[:, 2] - corners[:, 0], [5, 99])
    assert narrow < 16 and wide > 0.7 * scenes.ROWS and max(len(scan.class_ids) for scan in scans) > 15


def test_folds_hold_out_each_scan_once_with_all_its_copies():
    names = [f"{scan}_aug_{copy}" for scan in ("cavity_1", "cavity_2", "intact_7", "intact_7-2") for copy in (1, 2)]
    samples = [Sample(Path(f"{name}.jpg")) for name in [*names, "AIR_1-1", "AIR_1-2"]]
    held = [[each.image.stem for each in sets.split(samples, fold)[1]] for fold in range(sets.FOLDS)]
    assert held == [[*names[2:4], "AIR_1-1"], [*names[4:], "AIR_1-2"], names[:2]]
    assert [len(sets.split(samples, fold)[0]) for fold in range(sets.FOLDS)] == [7, 5, 8]


def test_a_label_is_found_once():
    truth = np.array([[0, 0, 10, 10], [20, 0, 30, 10]], float)
    assert count(np.array([[0, 0, 10, 4], [0, 0, 10, 10], [20, 0, 30, 2]], float), truth) == (2, 3, 1)
