"""The rule on breathing that stays too slow or too fast."""

from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.rate_limits import RateLimits
from cabin_monitor.core.pulse import measured_breathing
from cabin_monitor.core.samples import Kind, Vitals
from cabin_monitor.core.stamps import nanoseconds

_SOURCE = Kind.BREATHING.value


class BreathingRule:
    def __init__(self, policy: Policy, book: AlertBook) -> None:
        timeout = nanoseconds(max(policy.breathing.median_s, policy.degraded.pulse_s))
        self._limits, self._book = RateLimits(policy.breathing, timeout), book

    def observe(self, vitals: Vitals) -> None:
        if not (rate := measured_breathing(vitals, self._book.seat)):
            return
        if self._limits.excursion and _SOURCE not in self._book.active:  # It was acknowledged.
            self._limits.forget()
        self._limits.observe(vitals.stamp, rate)
        if excursion := self._limits.excursion:
            cause = "breathing " + excursion.words.replace("bpm", "breaths a minute")
            self._book.hold(_SOURCE, vitals.stamp, Kind.BREATHING, excursion.level, cause)
        else:
            self._book.clear(_SOURCE, vitals.stamp)

    def tick(self, now: int) -> None:
        self._book.set_stale(_SOURCE, now, stale=self._limits.spell.is_stale(now))
