"""Decides where the pan camera looks next."""

from collections.abc import Iterable, Mapping

from cabin_monitor.core.samples import (
    DRIVER,
    CabinState,
    CameraObservation,
    PanCommand,
    PanHealth,
    PanState,
    Sample,
    Status,
    Switch,
)
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.sensors.pan.concern import Concern
from cabin_monitor.sensors.pan.settings import PanSettings

PERIOD = SECOND // 10


class PanSchedule(Stage):
    """Serves occupied stops oldest first. Whatever time that leaves goes to concerns and to
    empty stops, but never so much that one round could miss a revisit time.
    """

    def __init__(self, camera: str, angles: Mapping[str, float], settings: PanSettings) -> None:
        self._camera, self._settings = camera, settings
        self._stops = {
            a: [s for s in angles if angles[s] == a] for a in sorted(set(angles.values()))
        }
        self._concerns = {seat: Concern(seat) for seat in angles}
        self._sensed: dict[str, Switch] = {}
        self._move = nanoseconds(settings.move_s(self._stops))
        self._dwell = nanoseconds(settings.dwell_s)
        self._left: dict[float, int] = {}  # When each stop was last in view.
        self._due: dict[float, int] = {}  # Occupied stops only.
        self._target = next(iter(self._stops))
        self._sent_at: int | None = None
        self._arrived: int | None = None

    def receive(
        self, source: str, sample: PanState | CameraObservation | CabinState
    ) -> Iterable[Sample]:
        if isinstance(sample, PanState):
            there = (
                sample.angle_deg is not None
                and abs(sample.angle_deg - self._target) <= self._settings.tolerance_deg
            )
            if there and sample.health is PanHealth.OK and self._arrived is None:
                self._arrived = sample.stamp + nanoseconds(self._settings.settle_s)
        elif isinstance(sample, CameraObservation):
            for face in sample.faces:
                self._concerns[face.seat].observe(sample.stamp, face)
        else:
            for state in sample.seats:
                if concern := self._concerns.get(state.seat):
                    concern.hear(sample.stamp, state)
                    self._sensed[state.seat] = state.occupied
                    concern.seen &= state.status is not Status.EMPTY
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        if self._sent_at is None:
            self._sent_at = now
        self._update_deadlines(now)
        dwelt = self._arrived is not None and now - self._arrived >= self._dwell
        # A stop that the servo cannot reach must not keep it from the others.
        given_up = self._arrived is None and now - self._sent_at > self._move + 2 * nanoseconds(
            self._settings.stall_s
        )
        if dwelt or given_up:
            self._left[self._target] = now
            if self._target in self._due:
                self._due[self._target] = now + nanoseconds(self._settings.revisit_s)
            if (target := self._choose(now)) != self._target:
                self._target, self._sent_at, self._arrived = target, now, None
        if (now - self._sent_at) % SECOND:
            return ()
        return (PanCommand(now, self._camera, self._target),)

    def _update_deadlines(self, now: int) -> None:
        for stop, seats in self._stops.items():
            occupied = any(
                self._concerns[s].seen or self._sensed.get(s) is Switch.ON for s in seats
            )
            if occupied or stop not in self._left:  # Until the first look, nobody knows.
                self._due.setdefault(stop, now + nanoseconds(self._settings.revisit_s))
            else:
                self._due.pop(stop, None)

    def _choose(self, now: int) -> float:
        stops, here = list(self._stops), self._target
        if self._settings.schedule == "round_robin":
            return stops[(stops.index(here) + 1) % len(stops)]
        overdue = now - nanoseconds(self._settings.empty_revisit_s)
        wishes = [stop for stop in stops if stop not in self._due and self._left[stop] <= overdue]
        concern = {stop: max(self._concerns[s].until for s in self._stops[stop]) for stop in stops}
        wishes += sorted(
            (s for s in stops if concern[s] > now),
            key=lambda s: (not self._has_driver(s), self._left.get(s, 0)),
        )
        for stop in wishes:
            if self._leaves_time(
                now + (PERIOD if stop == here else self._move + self._dwell), stop
            ):
                return stop
        others = [stop for stop in self._due if stop != here]
        return min(others, key=self._due.__getitem__, default=here)

    def _has_driver(self, stop: float) -> bool:
        return DRIVER in self._stops[stop]

    def _leaves_time(self, free_at: int, served: float) -> bool:
        """Whether a round that starts then still reaches every other occupied stop in time."""
        deadlines = sorted(due for stop, due in self._due.items() if stop != served)
        slot = self._move + self._dwell
        return all(free_at + n * slot + self._move <= due for n, due in enumerate(deadlines))
