"""A second opinion on the gap between the eyelids, from MediaPipe's iris model."""

import math
from collections.abc import Callable
from pathlib import Path

from cabin_monitor.core.pixels import Pixels, Points
from cabin_monitor.vision.models import IRIS
from cabin_monitor.vision.network import Crop, Network

_CROP_WIDTHS = 2.3
_LIDS_MOVED = 0.02
_CORNERS, _LOWER_LID, _UPPER_LID = (0, 8), (3, 4, 5), (11, 12, 13)
# The model never quite shuts an eye. This line maps its ratio onto our own network's gap,
# by least squares on the ORL faces.
_SHUT_RATIO, _GAIN = 0.09, 1.3


class SecondOpinion:
    """For one person. It stands for a while, as long as our own network sees the lids rest."""

    def __init__(self, longest: int) -> None:
        self._longest, self._until = longest, -1
        self._ours = self._theirs = 0.0

    def on(self, stamp: int, our_gap: float, ask: Callable[[], float]) -> float:
        if stamp >= self._until or abs(our_gap - self._ours) > _LIDS_MOVED:
            self._until, self._ours, self._theirs = stamp + self._longest, our_gap, ask()
        return self._theirs


class IrisModel:
    def __init__(self, models: Path) -> None:
        self._network = Network(models / IRIS.file_name, darkest=0.0)

    def gap(self, image: Pixels, outer: Points, inner: Points) -> float:
        """In eye widths, given the eye's corners."""
        (x0, y0), (x1, y1) = sorted((outer[:2].tolist(), inner[:2].tolist()))
        size, angle = math.hypot(x1 - x0, y1 - y0) * _CROP_WIDTHS, math.atan2(y1 - y0, x1 - x0)
        # The model knows only the eye on the image's left.
        crop = Crop((x0 + x1) / 2, (y0 + y1) / 2, size, angle, mirrored=bool(outer[0] > inner[0]))
        contour, _ = self._network.run(crop.cut(image, self._network.side))
        points = contour.reshape(-1, 3)[:16, :2].tolist()
        heights = [
            math.dist(points[a], points[b]) for a, b in zip(_LOWER_LID, _UPPER_LID, strict=True)
        ]
        width = math.dist(*(points[corner] for corner in _CORNERS))
        return (sum(heights) / len(heights) / max(width, 1) - _SHUT_RATIO) * _GAIN
