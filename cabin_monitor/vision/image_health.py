"""Tells a usable picture from a dark or a frozen one."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.stamps import nanoseconds

_MIN_CONTRAST = 6  # Grey levels between the darkest and the brightest part of a usable frame.
_MID_GREY, _STRONGEST_GAMMA = 100, 0.45
_LEVELS = np.arange(256) / 255
_UNLIT, _DIMMED = 16, 0.35


def brightened(image: Pixels) -> Pixels:
    """Lifts the shadows of a dark picture."""
    usual = min(max(float(np.median(image[::16, ::16])), 1), _MID_GREY)
    if usual == _MID_GREY:
        return image
    gamma = max(math.log(_MID_GREY / 255) / math.log(usual / 255), _STRONGEST_GAMMA)
    return cv2.LUT(image, (255 * _LEVELS**gamma).round().astype(np.uint8))


class FreezeWatch:
    """A working sensor's noise changes every frame, however still the cabin is."""

    def __init__(self, after_s: float | None) -> None:
        self._after = None if after_s is None else nanoseconds(after_s)
        self._image: Pixels | None = None
        self._since = 0

    def is_frozen(self, stamp: int, image: Pixels) -> bool:
        if self._after is None:
            return False
        last = self._image
        same = (
            last is not None
            and np.array_equal(last[::32, ::4], image[::32, ::4])
            and np.array_equal(last, image)
        )
        if not same:
            self._image, self._since = image, stamp
        return stamp - self._since >= self._after


def shows_something(image: Pixels) -> bool:
    sparse = cv2.cvtColor(
        cv2.resize(image, (128, 72), interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2GRAY
    )
    # Averaged, so that sensor noise is no contrast.
    coarse = cv2.resize(sparse, (16, 9), interpolation=cv2.INTER_AREA)
    return int(coarse.max()) - int(coarse.min()) >= _MIN_CONTRAST


class Light(NamedTuple):
    """Median grey levels."""

    face: float
    cabin: float

    @classmethod
    def on(cls, image: Pixels, face: Box) -> "Light":
        left, top, right, bottom = (max(round(edge), 0) for edge in face)
        return cls(_level(image[top:bottom, left:right]), _level(image))

    def explains_loss(self, now: "Light") -> bool:
        """Whether a face last seen in this light has faded from view, not turned or slumped.

        A dark patch where it was is not enough: a headrest is dark too.
        """
        return now.face < _UNLIT and (self.face < _UNLIT or now.cabin < self.cabin * _DIMMED)


def _level(image: Pixels) -> float:
    sample = image[:: max(len(image) // 8, 1), :: max(image.shape[1] // 8, 1)].ravel()
    return float(np.sort(sample)[len(sample) // 2]) if len(sample) else 255.0
