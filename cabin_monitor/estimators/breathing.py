"""A breathing rate per seat: measured where a wearable gives one, else derived from RR."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from statistics import median

import numpy as np

from cabin_monitor.core.samples import Sample, Vitals
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.beats import Beats

PERIOD = 5 * SECOND
_WINDOW_S = 45
_BAND_HZ = (0.13, 0.55)
_RESAMPLED_HZ = 4
_PEAK_WIDTH_HZ, _PEAK_SHARE = 0.03, 0.5
_ECTOPIC = 0.3  # of the median interval
_HERTZ = np.fft.rfftfreq(1024, 1 / _RESAMPLED_HZ)
_taper = cache(np.hanning)


def breaths_per_minute(rr_ms: Sequence[float]) -> float | None:
    """The heart quickens as one breathes in. None where no one rhythm stands out."""
    intervals = np.array(rr_ms)
    usual = median(rr_ms)
    if np.abs(np.diff(intervals)).max() > _ECTOPIC * usual:
        return None
    beats_s = intervals.cumsum() / 1000
    even = np.interp(np.arange(beats_s[0], beats_s[-1], 1 / _RESAMPLED_HZ), beats_s, intervals)
    # Differences flatten the slow waves of blood pressure, which would outweigh the breath.
    changes = np.diff(even)
    power = np.abs(np.fft.rfft(changes * _taper(len(changes)), 1024)) ** 2
    power *= (_BAND_HZ[0] <= _HERTZ) & (min(_BAND_HZ[1], 500 / usual) >= _HERTZ)
    peak = _HERTZ[power.argmax()]
    stands_out = power[np.abs(_HERTZ - peak) <= _PEAK_WIDTH_HZ].sum() > _PEAK_SHARE * power.sum()
    return round(60 * float(peak), 1) if stands_out and peak > _BAND_HZ[0] + 0.01 else None


class BreathingStage(Stage):
    def __init__(self, seat_of_topic: Mapping[str, str]) -> None:
        self._beats = {topic: Beats(seat) for topic, seat in seat_of_topic.items()}
        self._given: dict[str, Vitals] = {}

    def receive(self, source: str, sample: Vitals) -> Iterable[Sample]:
        beats = self._beats[source]
        if sample.breaths_per_minute and sample.seat in {"", beats.seat}:
            self._given[source] = sample
        beats.add(sample)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        for topic, beats in self._beats.items():
            if (given := self._given.get(topic)) and now - given.stamp <= 2 * PERIOD:
                rate, derived = given.breaths_per_minute, given.breathing_derived
            else:
                intervals = beats.unbroken(now)
                count = bisect_left(list(accumulate(reversed(intervals))), _WINDOW_S * 1000) + 1
                enough = count <= len(intervals)
                rate, derived = breaths_per_minute(intervals[-count:]) if enough else None, True
            if rate:
                yield Vitals(now, beats.seat, breaths_per_minute=rate, breathing_derived=derived)
