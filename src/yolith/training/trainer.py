"""Ultralytics' detection trainer, changed to start from weights that Ultralytics itself would refuse to read."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.utils import LOGGER

from yolith.ir.framing import Framing
from yolith.training import start
from yolith.vision.images import find_images, read_image
from yolith.vision.letterbox import float_input, letterbox

_NORM_PICTURES = 16
_SETTINGS = {
    "amp": False,  # its check downloads a model
    "cache": "ram",
    "patience": 0,  # the last epoch is the result, so none may be skipped
}


class Trainer(DetectionTrainer):
    def __init__(self, overrides: dict[str, Any], weights: start.Tensors) -> None:
        self.start = weights
        super().__init__(overrides=_SETTINGS | overrides)
        if self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
            self.add_callback("on_train_start", Trainer._mix_precision)

    def _mix_precision(self) -> None:
        """Trains in bfloat16 on the CPU, where Ultralytics would not mix precisions.

        The averaged copy of the model, which it validates and saves, has already been made, and so stays in float32.
        """
        model: Any = self.model
        model.predict = _in_bfloat16(model.predict)

    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        model = super().get_model(cfg, None, verbose=False)
        start.load(model, self.start, self._pictures)
        share = start.fitting_share(model, self.start)
        LOGGER.info(f"The starting weights fit {share:.0%} of the model's convolutions")
        if self.start and share < 0.5:
            logging.getLogger(__name__).warning("few of the starting weights fit: they are another model's")
        return model.to(memory_format=torch.channels_last)  # a fifth quicker on a CPU

    def _pictures(self) -> torch.Tensor:
        paths, size = find_images(Path(self.data["train"])), (self.args.imgsz,) * 2
        chosen = paths[:: -(-len(paths) // _NORM_PICTURES)]
        return torch.tensor(
            np.array([float_input(letterbox(read_image(each), size, 3, Framing())[0]) for each in chosen])
        )


def _in_bfloat16(predict: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    def mixed(*arguments: Any) -> dict[str, Any]:
        with torch.autocast("cpu"):
            return _widened(predict(*arguments))

    return mixed


def _widened(outputs: dict[str, Any]) -> dict[str, Any]:
    """Converts the outputs back to float32, which the loss needs. YOLO26 has such outputs for each of its two heads."""
    if "boxes" not in outputs:
        return {head: _widened(each) for head, each in outputs.items()}
    return outputs | {name: outputs[name].float() for name in ("boxes", "scores")}
