"""Tells a yawn from talking, also when a hand comes to cover it."""

from dataclasses import dataclass

from cabin_monitor.core.stamps import SECOND, seconds

_AJAR = 0.45  # of the wide-open threshold
_BRIDGE = SECOND // 4
_LONGEST_UNSEEN = 3 * SECOND
_SQUEEZED_FOR = SECOND // 2
_LONGEST_LEAD_IN = SECOND  # More time spent just ajar is talking.


@dataclass
class _Opening:
    start: int
    length: int = 0
    shut: int = 0  # How long the mouth has now been seen shut.
    ajar: int = 0
    wide: int = 0
    squeezed: int = 0  # Covered, with the eyes closed, as they are not while one drinks.

    @property
    def is_yawn(self) -> bool:
        return self.wide > self.ajar or self.squeezed >= _SQUEEZED_FOR

    @property
    def is_over(self) -> bool:
        return self.shut >= _BRIDGE or (
            not self.is_yawn and self.ajar > self.wide + _LONGEST_LEAD_IN
        )


class Yawns:
    def __init__(self, wide_above: float) -> None:
        self._wide_above = wide_above
        self._opening: _Opening | None = None
        self._last_seen = -_LONGEST_UNSEEN

    def update(
        self, stamp: int, step: int, gap: float | None, *, covered: bool, eyes_closed: bool
    ) -> float | None:
        """The length of the yawn so far in seconds, 0 for none, or None if nobody can tell."""
        opening = self._opening
        if opening and (opening.is_over or stamp - self._last_seen > _LONGEST_UNSEEN):
            opening = self._opening = None
        if gap is not None:
            self._last_seen = stamp
        elif covered and opening is None and stamp - self._last_seen <= _BRIDGE:
            opening = self._opening = _Opening(stamp)  # The hand was quicker than the mouth.
        if gap is not None and gap >= self._wide_above * _AJAR:
            opening = self._opening = opening or _Opening(stamp)
            opening.length, opening.shut = stamp - opening.start, 0
            if gap >= self._wide_above:
                opening.wide += step
            else:
                opening.ajar += step
        elif opening is None:
            return None if gap is None else 0.0
        elif gap is not None:
            opening.shut += step
        elif covered:
            opening.length, opening.shut = stamp - opening.start, 0
            opening.squeezed += step * eyes_closed
        else:
            return None
        return seconds(opening.length) if opening.is_yawn else 0.0
