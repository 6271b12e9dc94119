"""Untrained models of the `ultralytics` package, saved as its trainer saves them."""

import torch

from yolith.training.offline import keep_offline

keep_offline()

from ultralytics.nn import tasks  # noqa: E402


def save_model(path, architecture="yolov5n", classes=2, channels=3, size=64, kind=tasks.DetectionModel):
    """Batch norm is fitted to noise first: untrained, the picture would die out before it reached the head."""
    torch.manual_seed(0)
    model = kind(f"{architecture}.yaml", ch=channels, nc=classes, verbose=False)
    model.names = {index: f"kind {index}" for index in range(classes)}
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            torch.nn.init.uniform_(module.weight, 0.2, 0.4)
            torch.nn.init.uniform_(module.bias, 0, 0.5)
    for branch in model.model[-1].cv3:
        torch.nn.init.normal_(branch[-1].bias)
    with torch.no_grad():
        model.train()(torch.rand(8, channels, 64, 64))
    torch.save({"model": model.eval().half(), "train_args": {"imgsz": size, "task": "detect"}}, path)
    return model.float()
