"""Times a wide-open mouth, also when a hand comes to cover it."""

from cabin_monitor.core.stamps import SECOND, seconds

_STAYS_OPEN_AT = 0.6  # of the opening threshold
_BRIDGE = SECOND // 4
_LONGEST_UNSEEN = 3 * SECOND


class Yawns:
    def __init__(self, wide_above: float) -> None:
        self._wide_above = wide_above
        self._start: int | None = None
        self._last_wide = 0
        self._narrow = 0
        self._length = 0

    def update(self, stamp: int, step: int, gap: float | None, *, covered: bool) -> float | None:
        """The length of the yawn so far in seconds, 0 for none, or None if nobody can tell."""
        if stamp - self._last_wide > _LONGEST_UNSEEN or self._narrow >= _BRIDGE:
            self._start, self._narrow = None, 0
        threshold = self._wide_above * (1 if self._start is None else _STAYS_OPEN_AT)
        if gap is not None and gap >= threshold:
            self._start = stamp if self._start is None else self._start
            self._last_wide, self._narrow = stamp, 0
        elif self._start is None:
            return None if gap is None else 0.0
        elif gap is not None:
            self._narrow += step
            return seconds(self._length)
        elif not covered:
            return None
        self._length = stamp - self._start
        return seconds(self._length)
