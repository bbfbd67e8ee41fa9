"""Eye state over time: closures, blinks and PERCLOS."""

import statistics
from collections import deque
from typing import NamedTuple

from cabin_monitor.core.samples import Eyes
from cabin_monitor.core.stamps import SECOND, seconds

_SMOOTHING = SECOND // 10
_REOPENS_AT = 1.25  # times the closing threshold
_LONGEST_BLINK = SECOND // 2
_WINDOW = 60 * SECOND
_MIN_OBSERVED = 5 * SECOND


class EyelidState(NamedTuple):
    eyes: Eyes
    openness: float | None
    blink_s: float | None
    perclos: float | None
    blinks_per_minute: float | None


class Eyelids:
    def __init__(self, closed_below: float) -> None:
        self._closed_below = closed_below
        self._recent: deque[tuple[int, float]] = deque()
        self._closed_since: int | None = None
        self._history: deque[tuple[int, int, int, int]] = deque()
        self._observed = self._closed = self._blinks = 0

    def update(self, stamp: int, step: int, openness: float | None) -> EyelidState:
        """`step` is the time that this frame stands for."""
        eyes, blink = Eyes.UNOBSERVABLE, None
        if openness is None or not step:
            self._closed_since = None
        if openness is not None:
            openness = self._smoothed(stamp, openness)
            since = self._closed_since
            closed = self.looks_closed(openness)
            eyes = Eyes.CLOSED if closed else Eyes.OPEN
            if since is None and closed:
                self._closed_since = stamp
            elif since is not None and not closed:
                self._closed_since = None
                blink = seconds(stamp - since) if stamp - since <= _LONGEST_BLINK else None
            self._history.append((stamp, step, step * closed, blink is not None))
            self._count(self._history[-1], 1)
        while self._history and self._history[0][0] <= stamp - _WINDOW:
            self._count(self._history.popleft(), -1)
        if self._observed < _MIN_OBSERVED:
            return EyelidState(eyes, openness, blink, None, None)
        per_minute = self._blinks * 60 / seconds(self._observed)
        return EyelidState(eyes, openness, blink, self._closed / self._observed, per_minute)

    def looks_closed(self, openness: float) -> bool:
        return openness < self._closed_below * (1 if self._closed_since is None else _REOPENS_AT)

    def _smoothed(self, stamp: int, openness: float) -> float:
        self._recent.append((stamp, openness))
        while self._recent[0][0] <= stamp - _SMOOTHING:
            self._recent.popleft()
        return statistics.median(value for _, value in self._recent)

    def _count(self, entry: tuple[int, int, int, int], sign: int) -> None:
        _, observed, closed, blinks = entry
        self._observed += sign * observed
        self._closed += sign * closed
        self._blinks += sign * blinks
