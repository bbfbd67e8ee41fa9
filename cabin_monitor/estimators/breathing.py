"""A breathing rate per seat: measured where a wearable gives one, else derived from RR."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from cabin_monitor.core.pulse import pulse_problem
from cabin_monitor.core.samples import Sample, Vitals
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, seconds

PERIOD = 5 * SECOND
_WINDOW_S = 45
_LOST_BEATS_S = 2.5  # Stamps and summed intervals may drift apart by a packet and a beat.
_BAND_HZ = (0.13, 0.55)
_RESAMPLED_HZ = 4
_PEAK_WIDTH_HZ, _PEAK_SHARE = 0.03, 0.5
_ECTOPIC = 0.3  # of the median interval


def breaths_per_minute(rr_ms: Sequence[float]) -> float | None:
    """The heart quickens as one breathes in. None where no one rhythm stands out."""
    intervals = np.array(rr_ms)
    usual = np.median(intervals)
    if np.abs(np.diff(intervals)).max() > _ECTOPIC * usual:
        return None
    beats_s = intervals.cumsum() / 1000
    even = np.interp(np.arange(beats_s[0], beats_s[-1], 1 / _RESAMPLED_HZ), beats_s, intervals)
    # Differences flatten the slow waves of blood pressure, which would outweigh the breath.
    changes = np.diff(even)
    power = np.abs(np.fft.rfft(changes * np.hanning(len(changes)), 1024)) ** 2
    hertz = np.fft.rfftfreq(1024, 1 / _RESAMPLED_HZ)
    power *= (hertz >= _BAND_HZ[0]) & (hertz <= min(_BAND_HZ[1], 500 / usual))
    peak = hertz[power.argmax()]
    stands_out = power[np.abs(hertz - peak) <= _PEAK_WIDTH_HZ].sum() > _PEAK_SHARE * power.sum()
    return round(60 * float(peak), 1) if stands_out and peak > _BAND_HZ[0] + 0.01 else None


class _Chest:
    def __init__(self) -> None:
        self.intervals: deque[float] = deque()
        self.measured: Vitals | None = None
        self.last_beat: int | None = None
        self._drift_s = 0.0

    def add_beats(self, stamp: int, rr_ms: Sequence[float]) -> None:
        if self.last_beat is not None:
            self._drift_s = (
                0.95 * self._drift_s + seconds(stamp - self.last_beat) - sum(rr_ms) / 1000
            )
        if abs(self._drift_s) > _LOST_BEATS_S:
            self.intervals.clear()
            self._drift_s = 0
        self.last_beat = stamp
        self.intervals.extend(rr_ms)
        while sum(self.intervals) - self.intervals[0] >= _WINDOW_S * 1000:
            self.intervals.popleft()


class BreathingStage(Stage):
    def __init__(self, seat_of_topic: Mapping[str, str]) -> None:
        self._seat_of = seat_of_topic
        self._chests = {seat: _Chest() for seat in seat_of_topic.values()}

    def receive(self, source: str, sample: Vitals) -> Iterable[Sample]:
        seat = self._seat_of[source]
        if sample.breaths_per_minute and sample.seat in {"", seat}:
            self._chests[seat].measured = sample
        if (
            sample.rr_ms
            and all(0 < rr < 4000 for rr in sample.rr_ms)
            and not pulse_problem(sample, seat)
        ):
            self._chests[seat].add_beats(sample.stamp, sample.rr_ms)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        for seat, chest in self._chests.items():
            if (given := chest.measured) and now - given.stamp <= 2 * PERIOD:
                rate, derived = given.breaths_per_minute, given.breathing_derived
            elif (
                now - (chest.last_beat or 0) <= 2 * PERIOD
                and sum(chest.intervals) >= _WINDOW_S * 1000
            ):
                rate, derived = breaths_per_minute(list(chest.intervals)), True
            else:
                continue
            if rate:
                yield Vitals(now, seat, breaths_per_minute=rate, breathing_derived=derived)
