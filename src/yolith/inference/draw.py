"""Draws detections on a picture."""

import colorsys
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from yolith.inference.detector import Detection, Prediction
from yolith.vision import masks, oriented
from yolith.vision.letterbox import Pixels, with_channels

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN_RATIO = 0.618  # hues this far apart on the colour wheel keep neighbouring classes distinct
_FAR = 1 << 20  # beyond any picture, and within OpenCV's coordinates
_VISIBLE = 0.5  # a keypoint is drawn if it has at least this score
_PERSON_KEYPOINTS = 17  # COCO's: nose, then left and right eye, ear, shoulder, elbow, wrist, hip, knee and ankle
_PERSON_LINES = ((3, 1, 0, 2, 4), (9, 7, 5, 6, 8, 10), (5, 11, 13, 15), (6, 12, 14, 16), (11, 12))


def draw(picture: Pixels, detections: Sequence[Detection], top: Sequence[Prediction] = ()) -> Pixels:
    """An RGB copy of the picture, with the best detection uppermost, or with a classifier's best class in a corner."""
    canvas = with_channels(picture, 3).copy()
    line = max(1, round(min(canvas.shape[:2]) / 300))
    font_scale, stroke = max(0.4, line / 3.5), max(1, line // 2)
    for each in reversed(detections):
        _draw_details(canvas, each, line)
    marks: list[tuple[Detection | Prediction, tuple[float, ...]]]
    marks = [(detection, detection.box) for detection in reversed(detections)]
    for detection, box in marks or [(prediction, (0, 0, 0, 0)) for prediction in top[:1]]:
        colour = _colour(detection.class_id)
        x1, y1, x2, y2 = (round(value) for value in box)
        if obb := getattr(detection, "obb", None):
            corners = np.rint(oriented.corners(np.array([obb])).clip(-_FAR, _FAR)).astype(np.int32)[0]
            cv2.polylines(canvas, [corners], True, colour, line, cv2.LINE_AA)
            x1, y1 = corners[corners[:, 1].argmin()].tolist()
        else:
            cv2.rectangle(canvas, (x1, y1), (x2, y2), colour, line)
        caption = f"{detection.label} {detection.score:.2f}"
        (width, height), descent = cv2.getTextSize(caption, _FONT, font_scale, stroke)
        left, above = max(0, min(x1, canvas.shape[1] - width)), max(0, y1 - height - descent)
        cv2.rectangle(canvas, (left, above), (left + width, above + height + descent), colour, cv2.FILLED)
        cv2.putText(canvas, caption, (left, above + height), _FONT, font_scale, (0, 0, 0), stroke, cv2.LINE_AA)
    return canvas


def _colour(index: int) -> list[int]:
    return [round(255 * part) for part in colorsys.hsv_to_rgb((0.15 + index * _GOLDEN_RATIO) % 1, 0.6, 1)]


def _draw_details(canvas: Pixels, detection: Detection, line: int) -> None:
    """Draws a detection's mask, half transparent, and its visible keypoints."""
    colour = _colour(detection.class_id)
    if detection.polygons:
        (height, width), (left, top) = masks.window(detection.polygons)
        area = canvas[top : top + height, left : left + width]
        inside = masks.filled(detection.polygons, (height, width), (left, top))[: area.shape[0], : area.shape[1]]
        area[inside] = (area[inside] + np.array(colour)) // 2
    keypoints = detection.keypoints or ()
    visible = {index: (round(x), round(y)) for index, (x, y, score) in enumerate(keypoints) if score >= _VISIBLE}
    for chain in _PERSON_LINES if len(keypoints) == _PERSON_KEYPOINTS else ():
        for start, end in pairwise(chain):
            if start in visible and end in visible:
                cv2.line(canvas, visible[start], visible[end], colour, line, cv2.LINE_AA)
    for index, point in visible.items():
        cv2.circle(canvas, point, 2 * line, _colour(index), cv2.FILLED, cv2.LINE_AA)
