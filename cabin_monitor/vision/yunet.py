"""Finds faces with YuNet, which sees the small, dark and turned ones that BlazeFace misses."""

import math
from pathlib import Path

import cv2
import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.pixels import Pixels, upright
from cabin_monitor.vision.detector import Detection
from cabin_monitor.vision.image_health import brightened
from cabin_monitor.vision.models import YUNET

_STRIDES = (8, 16, 32)
_SAME_FACE_IOU = 0.3


class Yunet:
    def __init__(self, models: Path) -> None:
        self._model = open_model(models / YUNET.file_name, heavy=True)

    def detect(
        self, image: Pixels, scale: float, min_score: float, turns: int = 0
    ) -> list[Detection]:
        """Best first, in the image's pixels. It sees the image scaled, and turned to the left."""
        small = upright(brightened(_scaled(image, scale)), -90 * turns)
        height, width = small.shape[:2]
        padded = np.empty((1, 3, height + -height % 32, width + -width % 32), np.float32)
        padded[:, :, height:] = padded[..., width:] = 0
        for plane, colour in zip(padded[0], cv2.split(small), strict=True):
            plane[:height, :width] = colour
        levels = self._model.run(None, {"image": padded})
        rows = np.concatenate(
            [_decoded(one[0], s, min_score) for one, s in zip(levels, _STRIDES, strict=True)]
        )
        corners = np.c_[rows[:, 1:3] - rows[:, 3:5] / 2, rows[:, 3:5]]
        found = []
        for row in cv2.dnn.NMSBoxes(
            corners.tolist(), rows[:, 0].tolist(), min_score, _SAME_FACE_IOU
        ):
            score, x, y, across, down, roll = rows[row].tolist()
            right, bottom = width, height
            for _ in range(turns):
                x, y, across, down, right, bottom = bottom - y, x, down, across, bottom, right
            box = Box.around(x, y, across, down).scaled(image.shape[1] / right, len(image) / bottom)
            found.append(Detection(box, score, roll + turns * math.pi / 2))
        return found


def _decoded(level: Pixels, stride: int, min_score: float) -> Pixels:
    """Rows of score, centre, size and roll."""
    # The score is the geometric mean of two chances, so neither can be below its square.
    rows, columns = np.nonzero(level[1] > -math.log(min_score**-2 - 1))
    scores = np.prod(1 + np.exp(-level[:2, rows, columns].clip(-30)), axis=0) ** -0.5
    dx, dy, width, height, x1, y1, x2, y2 = level[2:10, rows, columns]
    box = stride * np.array([columns + dx, rows + dy, np.exp(width), np.exp(height)])
    return np.vstack([scores, box, np.arctan2(y2 - y1, x2 - x1)]).T.compress(
        scores > min_score, axis=0
    )


def _scaled(image: Pixels, scale: float) -> Pixels:
    while scale < 0.5 and min(image.shape[:2]) > 1:  # Halving is the quick way to average.
        image, scale = cv2.resize(image, None, fx=0.5, fy=0.5), scale * 2
    size = tuple(max(round(side * scale), 1) for side in image.shape[1::-1])
    return image if size == image.shape[1::-1] else cv2.resize(image, size)
