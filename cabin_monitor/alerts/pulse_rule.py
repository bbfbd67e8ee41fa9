"""The one alert on a seat's pulse: the gravest of what its limits and its sudden signs show."""

from cabin_monitor.alerts.book import AlertBook, Finding
from cabin_monitor.alerts.heart_signs import LostBeats, RacingRun, Slump
from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.rate_limits import HIGH, RateLimits
from cabin_monitor.core.pulse import pulse_bpm
from cabin_monitor.core.samples import FaceObservation, Kind, Vitals
from cabin_monitor.core.stamps import nanoseconds, seconds

_PULSE = "pulse"


class PulseRule:
    def __init__(self, policy: Policy, revisit_s: float, book: AlertBook) -> None:
        self._policy, self._book = policy, book
        self._timeout = nanoseconds(policy.degraded.pulse_s)
        self._no_beats = nanoseconds(policy.collapse.no_beats_s)
        self._limits = RateLimits(policy.pulse, self._timeout)
        self._run, self._lost = RacingRun(policy.racing_run), LostBeats()
        self._slump = Slump(policy.collapse, revisit_s)
        self._collapse: Finding | None = None
        self._alerting = False
        self._evidence = 0

    def observe_face(self, stamp: int, face: FaceObservation) -> None:
        self._slump.observe(stamp, face)

    def observe_vitals(self, vitals: Vitals, *, usable: bool) -> None:
        if vitals.seat not in {"", self._book.seat}:
            return
        stamp = vitals.stamp
        if self._alerting and _PULSE not in self._book.active:  # It was acknowledged while stale.
            self._limits.forget()
            self._collapse = None
        self._run.observe(vitals)
        self._lost.observe(vitals, usable=usable)
        if usable:
            self._limits.observe(stamp, pulse_bpm(vitals))
        self._look_for_collapse(stamp, usable=usable)
        if usable or (self._collapse and self._lost.duration):
            self._evidence = stamp
            if finding := self._collapse or self._finding(stamp):
                self._book.hold(_PULSE, stamp, *finding)
            else:
                self._book.clear(_PULSE, stamp)
        self._alerting = _PULSE in self._book.active

    def tick(self, now: int) -> None:
        self._book.set_stale(_PULSE, now, stale=now - self._evidence > self._timeout)

    def _look_for_collapse(self, stamp: int, *, usable: bool) -> None:
        limits = self._limits
        if self._lost.duration >= self._no_beats:
            kind = Kind.PULSE_LOW
            pulse = f"no beats for {seconds(self._lost.duration):.0f} s, with skin contact"
        elif self._run.is_recent(stamp) or (limits.side == HIGH and limits.sudden):
            kind, pulse = Kind.PULSE_HIGH, "sudden racing pulse"
        else:
            # Only a pulse that is back ends a collapse; a strap that falls off does not.
            if usable and not self._lost.duration and not limits.excursion:
                self._collapse = None
            return
        if slump := self._slump.words(stamp):
            self._collapse = Finding(kind, self._policy.collapse.slumped.level, f"{pulse}; {slump}")
        elif self._slump.is_over and usable:
            self._collapse = None

    def _finding(self, stamp: int) -> Finding | None:
        findings = []
        if excursion := self._limits.excursion:
            kind = Kind.PULSE_HIGH if excursion.side == HIGH else Kind.PULSE_LOW
            findings.append(Finding(kind, excursion.level, f"pulse {excursion.words}"))
        if self._run.is_recent(stamp):
            cause = f"a sudden run of beats at {self._run.bpm:.0f} bpm"
            findings.append(Finding(Kind.PULSE_HIGH, self._policy.racing_run.level, cause))
        return max(findings, key=lambda finding: finding.level, default=None)
