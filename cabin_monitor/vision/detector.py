"""Finds faces with BlazeFace (full range)."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.vision.models import DETECTOR
from cabin_monitor.vision.network import Crop, Network

_GRID = 48
_SAME_FACE_OVERLAP = 0.4


class Detection(NamedTuple):
    box: Box
    score: float
    roll: float


class FaceDetector:
    def __init__(self, models: Path) -> None:
        self._network = Network(models / DETECTOR.file_name, darkest=-1.0)

    def detect(self, image: Pixels, crop: Crop, min_score: float) -> list[Detection]:
        """The faces inside an upright crop, best first, in image pixels."""
        side = self._network.side
        offsets, logits = self._network.run(crop.cut(image, side))
        logits = logits.ravel()
        cells = np.flatnonzero(logits > math.log(min_score / (1 - min_score)))
        scale = crop.size / side
        found: list[Detection] = []
        for cell in cells[np.argsort(-logits[cells])].tolist():
            dx, dy, width, height, x1, y1, x2, y2 = offsets[0, cell, :8].tolist()
            row, column = divmod(cell, _GRID)
            box = Box.around(
                crop.x + ((column + 0.5) / _GRID - 0.5) * crop.size + dx * scale,
                crop.y + ((row + 0.5) / _GRID - 0.5) * crop.size + dy * scale,
                width * scale,
                height * scale,
            )
            if all(box.overlap(better.box) < _SAME_FACE_OVERLAP for better in found):
                score = 1 / (1 + math.exp(-float(logits[cell])))
                found.append(Detection(box, score, math.atan2(y2 - y1, x2 - x1)))
        return found


def whole_image(image: Pixels) -> Crop:
    height, width = image.shape[:2]
    return Crop(width / 2, height / 2, max(width, height))
