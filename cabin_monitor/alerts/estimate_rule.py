"""The rule on a learned estimate that stays above its threshold."""

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.policy import EstimatePolicy, Policy
from cabin_monitor.alerts.speed_gate import SpeedGate
from cabin_monitor.alerts.spell import Spell
from cabin_monitor.core.samples import Estimate, Kind
from cabin_monitor.core.stamps import SECOND, nanoseconds

_LONGEST_HOP = 12 * SECOND


class EstimateRule:
    def __init__(self, kind: Kind, policy: Policy, book: AlertBook) -> None:
        self._policy: EstimatePolicy = getattr(policy, kind)
        self.gate = SpeedGate(policy.speed, self._policy.min_speed_kmh)
        self._kind, self._source, self._book = kind, kind.value, book
        self._spell = Spell(_LONGEST_HOP)
        self._peak = 0.0, ""  # The concern and the cause at their highest.

    def observe(self, estimate: Estimate) -> None:
        stamp, spell, policy = estimate.stamp, self._spell, self._policy
        alerting = self._source in self._book.active
        if not alerting and (spell.is_stale(stamp) or not self.gate.is_open(stamp)):
            spell.restart()
        if estimate.concern is None or estimate.threshold is None:
            spell.update(stamp, None)
            return
        due = estimate.concern >= estimate.threshold
        latest = estimate.concern, estimate.cause
        self._peak = max(self._peak, latest) if alerting else latest
        spell.update(stamp, due)
        if due and policy.sustained.reached(spell.held):
            level = min(policy.sustained.level, estimate.highest_level)
            self._book.hold(self._source, stamp, self._kind, level, self._peak[1])
        elif not due and (not alerting or spell.absent >= nanoseconds(policy.clear_s)):
            spell.restart()
            self._book.clear(self._source, stamp)
        self.tick(stamp)

    def tick(self, now: int) -> None:
        self._book.set_stale(self._source, now, stale=self._spell.is_stale(now))
