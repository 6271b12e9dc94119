"""Averages checkpoints that were trained from one start: `python -m scripts.average_models A.pt B.pt -o MODEL.pt`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from scripts.train_gpr import new_model, save
from yolith.frontend import checkpoint, modules
from yolith.training import read_weights


def average(paths: Sequence[Path], output: Path) -> None:
    first: Any = checkpoint.read(paths[0])
    weights = [read_weights(path) for path in paths]
    model = new_model(list(modules.saved_model(first).names.values()), paths[0])
    model.load_state_dict({name: torch.stack([each[name].float() for each in weights]).mean(0) for name in weights[0]})
    save(model.eval(), first["train_args"]["imgsz"], output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    average(arguments.models, arguments.output)


if __name__ == "__main__":
    main()
