"""How each family feeds its model and decodes its outputs, written from the family's own source.

A decoder takes the outputs as the family's exporter orders them, and the input's height and width. It gives every
prior's corners, its scores by class, and its landmarks or None, all in the input's pixels.
"""

from math import ceil

import cv2
import numpy as np
from scipy.special import expit, softmax

IMAGENET = np.array([0.485, 0.456, 0.406]) * 255, np.array([0.229, 0.224, 0.225]) * 255
FOUR_LEVELS = [[10, 16, 24], [32, 48], [64, 96], [128, 192, 256]]
THREE_LEVELS = [[16, 32], [64, 128], [256, 512]]


def grid(size, stride, repeats=1):
    """[prior] (column, row), row by row."""
    rows, columns = np.mgrid[: ceil(size[0] / stride), : ceil(size[1] / stride)]
    return np.stack([columns.ravel(), rows.ravel()], axis=1).repeat(repeats, axis=0)


def grids(size, strides):
    cells = [grid(size, stride) for stride in strides]
    return np.concatenate(cells), np.repeat(strides, list(map(len, cells)))[:, None]


def around(centres, sides):
    return np.hstack([centres - sides / 2, centres + sides / 2])


def pairs(values):
    return values.reshape(len(values), -1, 2)


def yolox(outputs, size, strides=(8, 16, 32)):
    """Megvii-BaseDetection/YOLOX: yolox/utils/demo_utils.py, and demo/ONNXRuntime/onnx_inference.py."""
    table, (cells, steps) = outputs[0], grids(size, strides)
    return around((table[:, :2] + cells) * steps, np.exp(table[:, 2:4]) * steps), table[:, 4:5] * table[:, 5:], None


def ssd_priors(size, sides, even):
    """[prior] (x, y, width, height), as fractions of the input."""
    whole, priors = np.array(size[::-1]), []
    for level, level_sides in enumerate(sides):
        cells = grid(size, 8 << level, len(level_sides))
        centres = (cells + 0.5) / (cells.max(axis=0) + 1 if even else whole / (8 << level))
        priors.append(np.hstack([centres, np.resize(level_sides, len(cells))[:, None] / whole]))
    return np.concatenate(priors)


def ssd_boxes(offsets, priors):
    return around(priors[:, :2] + 0.1 * offsets[:, :2] * priors[:, 2:], priors[:, 2:] * np.exp(0.2 * offsets[:, 2:]))


def ultraface(outputs, size, decoded=False):
    """Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB: vision/ssd/config/fd_config.py, and its `generate_priors`."""
    scores, boxes = outputs
    corners = boxes if decoded else ssd_boxes(boxes, ssd_priors(size, FOUR_LEVELS, even=True).clip(0, 1))
    return corners * np.tile(size[::-1], 2), scores[:, 1:], None


def retinaface(outputs, size, sides=THREE_LEVELS):
    """biubug6/Pytorch_Retinaface: layers/functions/prior_box.py, data/config.py and detect.py."""
    (boxes, scores, *marks), priors = outputs, ssd_priors(size, sides, even=False)
    points = (priors[:, None, :2] + 0.1 * pairs(marks[0]) * priors[:, None, 2:]) * size[::-1] if marks else None
    return ssd_boxes(boxes, priors) * np.tile(size[::-1], 2), scores[:, 1:], points


def blazeface(outputs, size, levels=((8, 2), (16, 6))):
    """google-ai-edge/mediapipe: modules/face_detection/face_detection.pbtxt, whose scales are the input's sides."""
    values, logits = outputs
    centres = np.concatenate([(grid(size, stride, count) + 0.5) * stride for stride, count in levels])
    points = centres[:, None] + pairs(values[:, 4:]) if values.shape[1] > 4 else None
    return around(centres + values[:, :2], values[:, 2:4]), expit(logits), points


def scrfd(outputs, size, strides=(8, 16, 32), per_cell=2):
    """deepinsight/insightface: detection/scrfd/tools/scrfd.py."""
    scores, distances, *marks = (
        np.concatenate(outputs[first : first + len(strides)]) for first in range(0, len(outputs), len(strides))
    )
    cells, steps = (each.repeat(per_cell, axis=0) for each in grids(size, strides))
    points = (cells[:, None] + pairs(marks[0])) * steps[:, None] if marks else None
    return (np.tile(cells, 2) + distances * [-1, -1, 1, 1]) * steps, scores, points


def yunet(outputs, size):
    """opencv/opencv: modules/objdetect/src/face_detect.cpp."""
    classes, objects, boxes, *marks = (np.concatenate(outputs[at : at + 3]) for at in range(0, len(outputs), 3))
    cells, steps = grids(size, (8, 16, 32))
    points = (cells[:, None] + pairs(marks[0])) * steps[:, None] if marks else None
    return around((cells + boxes[:, :2]) * steps, np.exp(boxes[:, 2:]) * steps), np.sqrt(classes * objects), points


def _from_distributions(logits, size, strides, offset):
    cells, steps = grids(size, strides)
    odds = softmax(logits.reshape(len(logits), 4, -1), axis=2)
    return (np.tile(cells + offset, 2) + odds @ np.arange(odds.shape[2]) * [-1, -1, 1, 1]) * steps


def picodet(outputs, size):
    """PaddlePaddle/PaddleDetection: deploy/python/picodet_postprocess.py."""
    levels = len(outputs) // 2
    scores, logits = np.concatenate(outputs[:levels]), np.concatenate(outputs[levels:])
    return _from_distributions(logits, size, (8, 16, 32, 64)[:levels], 0.5), scores, None


def nanodet(outputs, size, plus=True):
    """RangiLyu/nanodet: model/head/nanodet_plus_head.py, and for the first NanoDet model/head/gfl_head.py."""
    strides, offset = ((8, 16, 32, 64), 0) if plus else ((8, 16, 32), 0.5)
    return _from_distributions(outputs[0][:, -32:], size, strides, offset), outputs[0][:, :-32], None


def ultralytics_tflite(outputs, size):
    """Its table has a column for each prior, and gives boxes as fractions of the input."""
    table = outputs[0].T
    return around(table[:, :2] * size[::-1], table[:, 2:4] * size[::-1]), table[:, 4:], None


# By family: what its model takes for RGB pixels, where a picture goes in the input, and the border's grey.
INPUTS = {
    "yolox": (lambda rgb: rgb[..., ::-1], "corner", 114),
    "ultraface": (lambda rgb: (rgb - 127) / 128, "stretch", 0),
    "retinaface": (lambda rgb: rgb[..., ::-1] - (104, 117, 123), "corner", 117),
    "blazeface": (lambda rgb: rgb / 127.5 - 1, "middle", 0),
    "scrfd": (lambda rgb: (rgb - 127.5) / 128, "corner", 0),
    "yunet": (lambda rgb: rgb[..., ::-1], "corner", 0),
    "picodet": (lambda rgb: (rgb - IMAGENET[0]) / IMAGENET[1], "stretch", 0),
    "nanodet": (lambda rgb: ((rgb - IMAGENET[0]) / IMAGENET[1])[..., ::-1], "stretch", 0),
    "dfl": (lambda rgb: rgb / 255, "middle", 114),
}


def fed(family, picture, size):
    """The model's input as [height, width, channel], and the function that takes its points back to the picture."""
    normalise, fit, border = INPUTS[family]
    sides = np.array(picture.shape[1::-1])
    resized = np.array(size[::-1]) if fit == "stretch" else (sides * min(size[::-1] / sides)).astype(int)
    left, top = start = (size[::-1] - resized) // 2 * (fit == "middle")
    canvas = np.full((*size, 3), border, np.float32)
    canvas[top : top + resized[1], left : left + resized[0]] = cv2.resize(picture, resized.tolist())
    return np.float32(normalise(canvas)), lambda points: ((points - start) * sides / resized).clip(0, sides)
