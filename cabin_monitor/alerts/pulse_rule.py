"""The rule on a pulse that stays too low or too high."""

import statistics
from collections import deque

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.policy import PulsePolicy
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.samples import Kind
from cabin_monitor.core.stamps import nanoseconds, seconds

_PULSE = "pulse"


class PulseRule:
    def __init__(self, policy: PulsePolicy, timeout: int, book: AlertBook) -> None:
        self._policy, self._timeout, self._book = policy, timeout, book
        self._recent: deque[tuple[int, float]] = deque()
        self._spell = Spell(timeout)
        self._kind: Kind | None = None
        self._extreme = 0.0

    def observe(self, stamp: int, bpm: float) -> None:
        policy, spell = self._policy, self._spell
        pulse = self._median(stamp, bpm)
        alerting = _PULSE in self._book.active
        kind = self._judge(pulse, alerting=alerting)
        if kind and kind is not self._kind:
            self._book.clear(_PULSE, stamp)
            spell = self._spell = Spell(self._timeout)
            self._kind = kind
        elif not alerting and spell.is_stale(stamp):
            spell.restart()
        if not spell.held:
            self._extreme = pulse
        spell.update(stamp, kind is not None)
        if kind:
            self._extreme = (min if kind is Kind.PULSE_LOW else max)(self._extreme, pulse)
            if policy.beyond_limit.reached(spell.held):
                self._book.hold(_PULSE, stamp, kind, policy.beyond_limit.level, self._cause())
        elif spell.absent >= nanoseconds(policy.clear_s if alerting else policy.median_s / 2):
            spell.restart()
            self._book.clear(_PULSE, stamp)
        self.tick(stamp)

    def tick(self, now: int) -> None:
        self._book.set_stale(_PULSE, now, stale=self._spell.is_stale(now))

    def _median(self, stamp: int, bpm: float) -> float:
        self._recent.append((stamp, bpm))
        while self._recent[0][0] <= stamp - nanoseconds(self._policy.median_s):
            self._recent.popleft()
        return statistics.median(rate for _, rate in self._recent)

    def _judge(self, pulse: float, *, alerting: bool) -> Kind | None:
        policy = self._policy
        margin = {self._kind: policy.hysteresis_bpm} if alerting else {}
        if round(pulse) <= policy.low_bpm + margin.get(Kind.PULSE_LOW, 0):
            return Kind.PULSE_LOW
        if round(pulse) >= policy.high_bpm - margin.get(Kind.PULSE_HIGH, 0):
            return Kind.PULSE_HIGH
        return None

    def _cause(self) -> str:
        low = self._kind is Kind.PULSE_LOW
        limit = self._policy.low_bpm if low else self._policy.high_bpm
        return (
            f"pulse {'low' if low else 'high'} for {seconds(self._spell.held):.0f} s, "
            f"{'down' if low else 'up'} to {self._extreme:.0f} bpm (limit {limit:g})"
        )
