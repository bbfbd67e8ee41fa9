"""Watches a rate, of beats or of breaths, for a stay beyond its limits."""

import statistics
from collections import deque
from typing import NamedTuple

from cabin_monitor.alerts.policy import RatePolicy
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.samples import Level
from cabin_monitor.core.stamps import SECOND, nanoseconds, seconds

LOW, HIGH = -1, 1
_COMPARABLE_FOR = 5 * 60 * SECOND  # A rate from before a longer gap says nothing of this one.


class Excursion(NamedTuple):
    side: int
    level: Level
    words: str


class RateLimits:
    """A healthy body crosses the limits too, but it takes its time and does not go far."""

    def __init__(self, policy: RatePolicy, timeout: int) -> None:
        self.spell = Spell(timeout)
        self.side = 0  # Where the rate is now.
        self.sudden = False  # Whether it jumped there from a known rate.
        self.excursion: Excursion | None = None  # Once it has lasted.
        self._policy, self._timeout = policy, timeout
        self._median_over, self._sudden_in = map(nanoseconds, (policy.median_s, policy.sudden_s))
        self._readings: deque[tuple[int, float]] = deque()
        self._medians: deque[tuple[int, float]] = deque()
        self._spell_side = 0
        self._grave = False
        self._extreme = 0.0

    def observe(self, stamp: int, bpm: float) -> None:
        policy, rate = self._policy, self._median(stamp, bpm)
        earlier = self._earlier(stamp, rate)
        side = self.side = self._judge(rate)
        if side and side != self._spell_side:
            self.spell, self._spell_side, self.excursion = Spell(self._timeout), side, None
        elif not self.excursion and self.spell.is_stale(stamp):
            self.spell.restart()
        spell = self.spell
        if not spell.held:
            self._extreme, self.sudden, self._grave = rate, False, False
        spell.update(stamp, bool(side))
        if side:
            self._extreme = (min if side == LOW else max)(self._extreme, rate)
            self.sudden |= earlier is not None and side * (rate - earlier) >= policy.sudden_bpm
            far = not policy.far_low_bpm < rate < policy.far_high_bpm
            self._grave |= self.sudden or far or earlier is None
            if policy.beyond_limit.reached(spell.held):
                self.excursion = self._described()
        elif spell.held:
            needed_s = policy.clear_s if self.excursion else policy.median_s / 2
            if spell.absent >= nanoseconds(needed_s):
                self.forget()

    def forget(self) -> None:
        self.spell.restart()
        self.excursion = None

    def _median(self, stamp: int, bpm: float) -> float:
        self._readings.append((stamp, bpm))
        while self._readings[0][0] <= stamp - self._median_over:
            self._readings.popleft()
        return statistics.median([rate for _, rate in self._readings])

    def _earlier(self, stamp: int, rate: float) -> float | None:
        """The rate `sudden_s` ago, or the last one before a gap."""
        medians, then = self._medians, stamp - self._sudden_in
        if medians and stamp - medians[-1][0] > _COMPARABLE_FOR:
            medians.clear()
        medians.append((stamp, rate))
        while len(medians) > 1 and medians[1][0] <= then:
            medians.popleft()
        return medians[0][1] if len(medians) > 1 else None

    def _judge(self, rate: float) -> int:
        policy = self._policy
        margin = {self._spell_side: policy.hysteresis_bpm} if self.excursion else {}
        if round(rate) <= policy.low_bpm + margin.get(LOW, 0):
            return LOW
        return HIGH if round(rate) >= policy.high_bpm - margin.get(HIGH, 0) else 0

    def _described(self) -> Excursion:
        policy, low = self._policy, self.side == LOW
        level = policy.beyond_limit.level
        words = (
            f"{'low' if low else 'high'} for {seconds(self.spell.held):.0f} s, "
            f"{'down' if low else 'up'} to {self._extreme:.0f} bpm "
            f"(limit {policy.low_bpm if low else policy.high_bpm:g})"
        )
        if not self._grave:
            return Excursion(self.side, min(level, policy.gradual_level), f"{words}, gradually")
        return Excursion(self.side, level, words + (", suddenly" if self.sudden else ""))
