"""Keeps a servo inside its limits, notices a stall, and parks it."""

from collections.abc import Iterable

from cabin_monitor.core.samples import PanCommand, PanHealth, PanState, Sample
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.sensors.pan.servos import JointServo, JointState, Servo
from cabin_monitor.sensors.pan.settings import PanSettings

PERIOD = SECOND // 25
_REPEAT = SECOND  # A controller that restarts has forgotten its goal.
_REST = 3 * SECOND  # Between pushes against an obstacle.


class PanDrive(Stage):
    def __init__(self, camera: str, settings: PanSettings, servo: Servo) -> None:
        self._camera, self._settings, self._servo = camera, settings, servo
        self._sign = -1 if settings.invert else 1
        self._target = settings.park_deg
        self._sent: tuple[int, float] | None = None
        self._progress: tuple[int, float] | None = None  # When and where it last moved.
        self._stalled_at: int | None = None

    def receive(self, source: str, sample: PanCommand | JointState) -> Iterable[Sample]:
        if isinstance(sample, PanCommand):
            if sample.angle_deg is not None:
                self._target = sample.angle_deg
        elif isinstance(self._servo, JointServo):
            self._servo.hear(sample)
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        target = self._limited(self._target)
        if (measured := self._servo.angle(now)) is None:
            self._progress = None
            return (PanState(now, self._camera, None, target, PanHealth.OFFLINE),)
        stamp, angle = measured[0], measured[1] * self._sign
        self._watch_progress(now, angle, target)
        health, goal = PanHealth.OK, target
        if self._stalled_at is not None:
            health = PanHealth.STALLED
            if (now - self._stalled_at) % (_REST + SECOND) < _REST:
                goal = self._limited(angle)
        return [*self._go(now, goal), PanState(stamp, self._camera, angle, target, health)]

    def finish(self, now: int) -> Iterable[Sample]:
        self._target, self._sent = self._settings.park_deg, None
        return self._go(now, self._target)

    def _watch_progress(self, now: int, angle: float, target: float) -> None:
        tolerance = self._settings.tolerance_deg
        since, at = self._progress or (now, angle)
        arrived, moved = abs(angle - target) <= tolerance, abs(angle - at) > tolerance
        if arrived or moved:
            self._stalled_at = None
        if arrived or moved or now <= since:
            self._progress = now, angle
        elif self._stalled_at is None and now - since > nanoseconds(self._settings.stall_s):
            self._stalled_at = now

    def _go(self, now: int, goal: float) -> Iterable[Sample]:
        if self._sent and self._sent[1] == goal and 0 <= now - self._sent[0] < _REPEAT:
            return ()
        self._sent = now, goal
        return self._servo.move(now, goal * self._sign)

    def _limited(self, angle: float) -> float:
        low, high = self._settings.limits_deg
        return min(max(angle, low), high)
