"""The alert node's logic."""

from collections.abc import Iterable, Sequence

from cabin_monitor.alerts.policy import Policy
from cabin_monitor.alerts.seat_monitor import SeatMonitor
from cabin_monitor.core.samples import (
    Acknowledgement,
    CabinState,
    CameraObservation,
    Estimate,
    Sample,
    VehicleState,
    Vitals,
)
from cabin_monitor.core.seats import SeatSensors
from cabin_monitor.core.stage import Stage

Input = CameraObservation | Vitals | VehicleState | Estimate | Acknowledgement


class AlertStage(Stage):
    """Occupant alerts follow the stamps of their evidence; ticks only notice silence."""

    def __init__(self, seats: Sequence[SeatSensors], policy: Policy) -> None:
        self._monitors = [SeatMonitor(sensors, policy) for sensors in seats]
        self._now = 0

    def receive(self, source: str, sample: Input) -> Iterable[Sample]:
        for monitor in self._monitors:
            if isinstance(sample, CameraObservation):
                if sample.camera == monitor.sensors.camera:
                    monitor.observe_camera(sample)
            elif isinstance(sample, Vitals):
                if source == monitor.sensors.wearable:
                    monitor.observe_vitals(sample)
            elif isinstance(sample, VehicleState):
                monitor.observe_vehicle(sample)
            elif sample.seat != monitor.sensors.seat:
                continue
            elif isinstance(sample, Estimate):
                monitor.observe_estimate(sample)
            else:
                monitor.book.acknowledge(sample.stamp, sample.kind)
        changes = self._changes()
        return [*changes, self._state(sample.stamp)] if changes else ()

    def tick(self, now: int) -> Iterable[Sample]:
        for monitor in self._monitors:
            monitor.tick(now)
        return [*self._changes(), self._state(now)]

    def finish(self, now: int) -> Iterable[Sample]:
        for monitor in self._monitors:
            for source in list(monitor.book.active):
                monitor.book.clear(source, now)
        return self._changes()

    def _changes(self) -> list[Sample]:
        return [alert for monitor in self._monitors for alert in monitor.book.take_changes()]

    def _state(self, stamp: int) -> CabinState:
        self._now = max(self._now, stamp)  # A wearable's stamps trail the camera's.
        return CabinState(self._now, tuple(seat.state(self._now) for seat in self._monitors))
