"""Ultralytics' detection trainer, with our starting weights and two augmentations that suit radar."""

import logging
import random
from collections.abc import Mapping
from typing import Any

import torch
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.utils import LOGGER

# Small sets need many updates: one a batch, where Ultralytics would gather four batches.
RECIPE = {
    "model": "yolov5n.yaml",
    "amp": False,  # its check downloads a model
    "cache": "ram",
    "optimizer": "AdamW",
    "lr0": 0.001,
    "momentum": 0.9,
    "weight_decay": 0.05,
    "batch": 16,
    "nbs": 16,
    "cos_lr": True,
    "warmup_epochs": 1,
    "warmup_bias_lr": 0.0,
    "mixup": 0.1,
    "close_mosaic": 3,
    "patience": 0,
}
CONTRAST = 1.6  # gain is the operator's choice
STRETCH = 1.15  # and so is the spacing of traces


class Trainer(DetectionTrainer):
    def __init__(self, overrides: dict[str, Any], start: Mapping[str, torch.Tensor]) -> None:
        self.start = start
        super().__init__(overrides=RECIPE | overrides)

    def get_model(self, cfg: Any = None, weights: Any = None, verbose: bool = True) -> Any:
        model = super().get_model(cfg, None, verbose=False)
        own = model.state_dict()
        fitting = {name: value for name, value in self.start.items() if name in own and own[name].shape == value.shape}
        model.load_state_dict(fitting, strict=False)
        LOGGER.info(f"Starting from {len(fitting)} of the model's {len(own)} tensors")
        if self.start and len(fitting) < len(own) / 2:
            logging.getLogger(__name__).warning("few of the starting weights fit: they are not an unfused YOLOv5n's")
        return model

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        """Labels are fractions of the picture, so they hold through a stretch."""
        batch = super().preprocess_batch(batch)
        images = batch["img"]
        mean = images.mean((1, 2, 3), keepdim=True)
        images = (mean + (images - mean) * CONTRAST ** (2 * torch.rand_like(mean) - 1)).clamp(0, 1)
        stretch = STRETCH ** random.choice((-1, 0, 1))
        size = [round(self.args.imgsz * factor / self.stride) * self.stride for factor in (stretch, 1 / stretch)]
        batch["img"] = torch.nn.functional.interpolate(images, size, mode="bilinear")
        return batch
