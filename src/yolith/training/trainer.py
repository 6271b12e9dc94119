"""Ultralytics' detection trainer and its own recipe, with starting weights that it would refuse to read."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

import torch
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.utils import LOGGER

_SETTINGS = {
    "model": "yolov5n.yaml",
    "amp": False,  # its check downloads a model
    "cache": "ram",
    "patience": 0,  # the last epoch is the result, so none may be skipped
}


class Trainer(DetectionTrainer):
    def __init__(self, overrides: dict[str, Any], start: Mapping[str, torch.Tensor]) -> None:
        self.start = start
        super().__init__(overrides=_SETTINGS | overrides)
        if self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
            self.add_callback("on_train_start", Trainer._mix_precision)

    def _mix_precision(self) -> None:
        """Ultralytics does so only on a GPU. Its averaged copy, which it validates and saves, is already made."""
        model: Any = self.model
        model.predict = _in_bfloat16(model.predict)

    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        model = super().get_model(cfg, None, verbose=False)
        own = model.state_dict()
        fitting = {name: value for name, value in self.start.items() if name in own and own[name].shape == value.shape}
        model.load_state_dict(fitting, strict=False)
        LOGGER.info(f"Starting from {len(fitting)} of the model's {len(own)} tensors")
        if self.start and len(fitting) < len(own) / 2:
            logging.getLogger(__name__).warning("few of the starting weights fit: they are not an unfused YOLOv5n's")
        return model.to(memory_format=torch.channels_last)  # a fifth quicker on a CPU


def _in_bfloat16(predict: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    def mixed(*arguments: Any) -> dict[str, Any]:
        with torch.autocast("cpu"):
            outputs = predict(*arguments)
        return outputs | {name: outputs[name].float() for name in ("boxes", "scores")}  # the loss needs the precision

    return mixed
