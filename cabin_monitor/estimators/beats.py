"""The latest heartbeats of one seat that follow each other without a gap."""

from collections import deque

from cabin_monitor.core.pulse import pulse_problem
from cabin_monitor.core.samples import Vitals
from cabin_monitor.core.stamps import SECOND, seconds

_KEPT = 256
_FRESH = 10 * SECOND
_LOST_BEATS_S = 2.5  # Stamps and summed intervals may drift apart by a packet and a beat.


class Beats:
    def __init__(self, seat: str) -> None:
        self.seat = seat
        self._intervals: deque[float] = deque(maxlen=_KEPT)
        self._last: int | None = None
        self._drift_s = 0.0

    def add(self, vitals: Vitals) -> None:
        rr_ms = vitals.rr_ms
        if not rr_ms or min(rr_ms) <= 0 or max(rr_ms) >= 4000 or pulse_problem(vitals, self.seat):
            return
        if self._last is not None:
            unexplained_s = seconds(vitals.stamp - self._last) - sum(rr_ms) / 1000
            self._drift_s = 0.95 * self._drift_s + unexplained_s
        if abs(self._drift_s) > _LOST_BEATS_S:
            self._intervals.clear()
            self._drift_s = 0
        self._last = vitals.stamp
        self._intervals.extend(rr_ms)

    def unbroken(self, now: int) -> list[float]:
        """In milliseconds, oldest first; none once the wearable has fallen silent."""
        return list(self._intervals) if now - (self._last or 0) <= _FRESH else []
