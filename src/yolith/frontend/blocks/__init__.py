"""Writes down what the `forward` of a checkpoint's module would compute. A module is known by its class's name."""

from yolith.frontend.blocks import layers, torchvision, yolo  # noqa: F401  They register their modules.
from yolith.frontend.blocks.block import TRY_ONNX, Nodes, emit, picture_channels, refuse_unsupported

__all__ = ["TRY_ONNX", "Nodes", "emit", "picture_channels", "refuse_unsupported"]
