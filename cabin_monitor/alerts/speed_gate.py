"""Decides whether the vehicle moves fast enough for a rule."""

from cabin_monitor.alerts.policy import SpeedPolicy
from cabin_monitor.core.samples import VehicleState
from cabin_monitor.core.stamps import nanoseconds


class SpeedGate:
    """Open while the speed is unknown: a dead bus must not switch off the driver's rules."""

    def __init__(self, policy: SpeedPolicy, min_speed_kmh: float) -> None:
        self._policy = policy
        self._min_speed_kmh = min_speed_kmh
        self._fast = False
        self._known_until: int | None = None

    def update(self, vehicle: VehicleState) -> None:
        if vehicle.speed_mps is not None:
            needed = self._min_speed_kmh - (self._policy.hysteresis_kmh if self._fast else 0)
            self._fast = abs(vehicle.speed_mps) * 3.6 >= needed
            self._known_until = vehicle.stamp + nanoseconds(self._policy.expire_s)

    def is_open(self, stamp: int) -> bool:
        return self._fast or self._known_until is None or stamp > self._known_until
