"""Tells when a model need not run again, because what it looked at has not changed."""

from collections.abc import Sequence

import cv2
import numpy as np

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.vision.network import Crop

_SIDE, _BLOCK = 32, 4
# The change in any one block over the contrast of all: for an old look, and for a fresh one.
_TOLERATED = 0.25, 0.5


class Stillness:
    """It compares with the last look, not the last frame, so a slow drift adds up."""

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._until = -1
        self._crops: Sequence[Crop] = ()
        self._then: Pixels = np.empty(0)
        self._contrast = 0.0

    def looked(self, stamp: int, image: Pixels, crops: Sequence[Crop]) -> None:
        self._until, self._crops = stamp + self._longest, crops
        self._then = self._glance(image)
        self._contrast = cv2.meanStdDev(self._then)[1].item()

    def forget(self) -> None:
        self._until = -1

    def holds(self, stamp: int, image: Pixels) -> bool:
        if stamp >= self._until:
            return False
        change = cv2.absdiff(self._glance(image), self._then)
        blocks = cv2.resize(
            change, None, fx=1 / _BLOCK, fy=1 / _BLOCK, interpolation=cv2.INTER_AREA
        )
        (old, fresh), left = _TOLERATED, (self._until - stamp) / self._longest
        return int(blocks.max()) < (old + (fresh - old) * left**2) * self._contrast

    def _glance(self, image: Pixels) -> Pixels:
        cuts = cv2.vconcat([crop.cut(image, _SIDE) for crop in self._crops])
        return cv2.cvtColor(cuts, cv2.COLOR_BGR2GRAY)
