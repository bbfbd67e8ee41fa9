"""The four features of a blink as UTA-RLDD defines them (Ghoddoosian et al. 2019)."""

from collections import deque
from typing import NamedTuple

import numpy as np

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.stamps import SECOND, seconds

WINDOW = 30  # blinks
_OPEN, _DIP = 0.8, 0.55  # of the person's open-eye level
_LONGEST_STEP, _LONGEST_BLINK = SECOND // 7, 3 * SECOND  # Below 7 Hz, a blink has no shape.
_VIDEO_LENGTH = 600 * SECOND  # The set counts blinks from the start of a ten-minute video.
_LEAST_BASELINE = 8  # blinks


class Blink(NamedTuple):
    frequency: float  # blinks so far, over the time observed
    amplitude: float
    duration_s: float
    opening_speed: float


class BlinkFinder:
    def __init__(self) -> None:
        self.observed = 0
        self._trace: list[tuple[int, float]] = []  # from the last moment that the eyes were open
        self._ends: deque[int] = deque()

    def update(self, stamp: int, openness: float | None) -> Blink | None:
        trace = self._trace
        step = stamp - trace[-1][0] if trace else 0
        if (
            openness is None
            or step > _LONGEST_STEP
            or (trace and stamp - trace[0][0] > _LONGEST_BLINK)
        ):
            trace.clear()
        else:
            self.observed += step
        if openness is None or (not trace and openness < _OPEN):
            return None
        trace.append((stamp, openness))
        if openness < _OPEN:
            return None
        self._trace = trace[-1:]
        (start, before), (bottom, lowest) = trace[0], min(trace, key=lambda point: point[1])
        if lowest > _DIP:
            return None
        self._ends.append(self.observed)
        while self._ends[0] < self.observed - _VIDEO_LENGTH:
            self._ends.popleft()
        return Blink(
            len(self._ends) / seconds(min(self.observed, _VIDEO_LENGTH)),
            (before - 2 * lowest + openness) / 2,
            seconds(stamp - start),
            (openness - lowest) / seconds(stamp - bottom),
        )


class BlinkHistory:
    """Scores blinks against the last third of the person's alert time, as the set does."""

    def __init__(self) -> None:
        self._alert: list[Blink] = []
        self._latest: deque[Blink] = deque(maxlen=WINDOW)
        self._scaling: tuple[Array, Array] | None = None

    def add(self, blink: Blink, *, alert: bool) -> None:
        self._latest.append(blink)
        if alert and self._scaling is None:
            self._alert.append(blink)

    def close_baseline(self) -> None:
        if (
            self._scaling is None
            and len(third := self._alert[len(self._alert) * 2 // 3 :]) >= _LEAST_BASELINE
        ):
            mean = np.mean(third, axis=0)
            self._scaling = mean, np.maximum(np.std(third, axis=0), 0.02 * mean)

    def scores(self) -> Array | None:
        """None until there is a baseline, and a whole window."""
        if self._scaling is None or len(self._latest) < WINDOW:
            return None
        mean, deviation = self._scaling
        scores: Array = ((np.array(self._latest) - mean) / deviation).astype(np.float32)
        return scores
