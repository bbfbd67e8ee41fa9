"""Tells a usable frame from a dark or a frozen one."""

import cv2
import numpy as np

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.stamps import nanoseconds

_MIN_CONTRAST = 6  # Grey levels between the darkest and the brightest part of a usable frame.


class FreezeWatch:
    """A working sensor's noise changes every frame, however still the cabin is."""

    def __init__(self, after_s: float | None) -> None:
        self._after = None if after_s is None else nanoseconds(after_s)
        self._image: Pixels | None = None
        self._since = 0

    def is_frozen(self, stamp: int, image: Pixels) -> bool:
        last = self._image
        same = (
            last is not None
            and np.array_equal(last[::32], image[::32])
            and np.array_equal(last, image)
        )
        if not same:
            self._image, self._since = image, stamp
        return self._after is not None and stamp - self._since >= self._after


def shows_something(image: Pixels) -> bool:
    sparse = cv2.cvtColor(
        cv2.resize(image, (128, 72), interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2GRAY
    )
    # Averaged, so that sensor noise is no contrast.
    coarse = cv2.resize(sparse, (16, 9), interpolation=cv2.INTER_AREA)
    return int(coarse.max()) - int(coarse.min()) >= _MIN_CONTRAST
