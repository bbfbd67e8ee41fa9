"""The alert node's logic."""

from collections.abc import Iterable, Sequence

from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.seat_monitor import SeatMonitor
from cabin_monitor.core.samples import (
    Acknowledgement,
    CabinState,
    CameraObservation,
    Estimate,
    Hands,
    Sample,
    VehicleState,
    Vitals,
)
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stage import Stage

Input = CameraObservation | Vitals | VehicleState | Estimate | Hands | Acknowledgement


class AlertStage(Stage):
    """Occupant alerts follow the stamps of their evidence; ticks only notice silence."""

    def __init__(
        self, seats: Sequence[SeatSensors], policy: Policy, *, with_states: bool = True
    ) -> None:
        self._monitors = [SeatMonitor(sensors, policy) for sensors in seats]
        self._now, self._with_states = 0, with_states
        self._cameras: dict[str | None, list[SeatMonitor]] = {}
        for monitor in self._monitors:
            self._cameras.setdefault(monitor.sensors.camera, []).append(monitor)
        self._wearers = {one.sensors.wearable: one for one in self._monitors}
        self._by_seat = {one.sensors.seat: one for one in self._monitors}

    def receive(self, source: str, sample: Input) -> Iterable[Sample]:
        if isinstance(sample, CameraObservation):
            for monitor in self._cameras.get(sample.camera, ()):
                monitor.observe_camera(sample)
        elif isinstance(sample, VehicleState):
            for monitor in self._monitors:
                monitor.observe_vehicle(sample)
        elif isinstance(sample, Vitals):
            self._wearers[source].observe_vitals(sample)
        elif addressed := self._by_seat.get(sample.seat):
            addressed.observe_own(sample)
        changes = self._changes()
        return [*changes, *self._state(sample.stamp)] if changes else ()

    def tick(self, now: int) -> Iterable[Sample]:
        for monitor in self._monitors:
            monitor.tick(now)
        return [*self._changes(), *self._state(now)]

    def finish(self, now: int) -> Iterable[Sample]:
        for monitor in self._monitors:
            for source in list(monitor.book.active):
                monitor.book.clear(source, now)
        return self._changes()

    def _changes(self) -> list[Sample]:
        return [a for one in self._monitors if one.book.changes for a in one.book.take_changes()]

    def _state(self, stamp: int) -> list[CabinState]:
        if not self._with_states:
            return []
        self._now = max(self._now, stamp)  # A wearable's stamps trail the camera's.
        return [CabinState(self._now, tuple(seat.state(self._now) for seat in self._monitors))]
