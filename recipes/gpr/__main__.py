"""Trains, scores and embeds the radar model. Only the step `measure` reads the data sets' `val` parts."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import yolith
from recipes.gpr import sets
from recipes.gpr.embed import embed
from recipes.gpr.recipe import Recipe
from recipes.gpr.scores import Scores
from yolith.evaluation.dataset import Part, Sample

STEPS = {
    "folds": "cross-validate over the scans of `train`",
    "sets": "leave each data set out of training, and score on that set's `train` part",
    "embed": "train on everything, and make that the embedded model",
    "measure": "score the embedded model on `val`, and the one that was trained without pgpr",
}


def score(scores: Scores, name: str, network: yolith.Network, samples: Sequence[Sample]) -> Scores:
    (scores.add_strips if name == "pgpr" else scores.add_squares)(network, samples)
    return scores


def cross_validate(recipe: Recipe, field: dict[str, list[Sample]], folds: int) -> None:
    scores = {name: Scores() for name in field}
    for fold in range(folds):
        parts = {name: sets.split(samples, fold) for name, samples in field.items()}
        network = recipe.network(f"fold{fold}", {name: seen for name, (seen, _) in parts.items()})
        for name, (_, held) in parts.items():
            print(f"{name}, {fold + 1} of {sets.FOLDS} folds: {score(scores[name], name, network, held)}", flush=True)


def without(name: str, recipe: Recipe, field: dict[str, list[Sample]]) -> yolith.Network:
    return recipe.network("whole", {other: field[other] for other in field if other != name})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.gpr", description=__doc__)
    parser.add_argument("step", choices=STEPS, help="; ".join(f"{name}: {text}" for name, text in STEPS.items()))
    parser.add_argument("--data", type=Path, required=True, help="a folder with gpr/data.yaml and pgpr/data.yaml")
    parser.add_argument("--weights", type=Path, required=True, metavar="yolov5n.pt")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path("build/gpr"),
        help="a folder that keeps each trained model for reuse; empty it to train again",
    )
    parser.add_argument(
        "--folds", type=int, choices=range(1, sets.FOLDS + 1), default=sets.FOLDS, help="how many folds to run"
    )
    arguments = parser.parse_args()

    def read(part: Part) -> dict[str, list[Sample]]:
        return {name: sets.field(arguments.data, name, part) for name in sets.FIELD_SETS}

    recipe, field = Recipe(arguments.work, arguments.weights), read("train")
    if arguments.step == "folds":
        cross_validate(recipe, field, arguments.folds)
    elif arguments.step == "sets":
        for name in reversed(field):
            print(f"{name}, unseen: {score(Scores(), name, without(name, recipe, field), field[name])}", flush=True)
    elif arguments.step == "embed":
        embed(recipe.network("whole", field))
    else:
        val = read("val")
        for name, samples in val.items():
            print(f"{name} val: {score(Scores(), name, yolith.load('gpr'), samples)}", flush=True)
        print(f"pgpr val, unseen: {score(Scores(), 'pgpr', without('pgpr', recipe, field), val['pgpr'])}")


if __name__ == "__main__":
    main()
