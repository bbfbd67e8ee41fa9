"""Looks for new faces, a part of the image at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.detector import Detection, FaceDetector, whole_image
from cabin_monitor.vision.network import Crop

MAYBE_A_FACE = 0.3  # Enough to mask.
SWEEP = SECOND // 2  # Every window is searched once in this time.
_IDLE_SWEEPS = 4  # Where no face is missed, only one sweep in so many.
_SMALLEST_TILE = 140  # Below this, a tile shows the detector nothing that the whole image did not.


class Sought(NamedTuple):
    missed: Sequence[Box]  # in pixels
    newcomers: bool  # Without, only the whole image is searched, for a face to take a seat over.


class Scanner:
    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector
        self._shape: tuple[int, ...] = ()
        self._windows: list[Crop] = []
        self._turn = 0

    def scan(self, stamp: int, image: Pixels, sought: Sought | None = None) -> list[Detection]:
        """Searches the windows whose turn has come; all of them in a first frame."""
        if image.shape != self._shape:
            self._shape, self._windows = image.shape, _windows(image)
            self._turn, sought = stamp * len(self._windows) // SWEEP - len(self._windows), None
        count = len(self._windows)
        turn = stamp * count // SWEEP
        due = range(max(self._turn, turn - count) + 1, turn + 1)
        self._turn = turn
        windows = (self._windows[n % count] for n in due if not sought or self._is_due(n, sought))
        return [found for window in windows for found in self.search(image, window)]

    def search(self, image: Pixels, window: Crop) -> list[Detection]:
        return self._detector.detect(image, window, MAYBE_A_FACE)

    def _is_due(self, turn: int, sought: Sought) -> bool:
        sweep, number = divmod(turn, len(self._windows))
        if (sweep + number) % _IDLE_SWEEPS == 0 and (sought.newcomers or number == 0):
            return True
        x, y, size, *_ = self._windows[number]
        return any(map(Box.around(x, y, size, size).overlap, sought.missed))


def _windows(image: Pixels) -> list[Crop]:
    """The whole image, then overlapping tiles in which small faces are large enough."""
    height, width = image.shape[:2]
    size = max(width, height) * 0.42
    if size < _SMALLEST_TILE:
        return [whole_image(image)]
    tiles = [Crop(x, y, size) for y in _centres(height, size) for x in _centres(width, size)]
    return [whole_image(image), *tiles]


def _centres(length: int, size: float) -> list[float]:
    # Tiles reach over the edge: the detector finds a cut face better with room around it.
    first, last = size * 0.4, length - size * 0.4
    count = math.ceil((last - first) / (size * 0.8)) + 1
    if count <= 1:
        return [length / 2]
    return [first + (last - first) * n / (count - 1) for n in range(count)]
