"""Glances that driving itself calls for."""

from cabin_monitor.alerts.policy import DistractionPolicy
from cabin_monitor.core.samples import Gaze, Gear, Switch, VehicleState
from cabin_monitor.core.stamps import SECOND, nanoseconds

_HOLDS = SECOND  # Also bridges the dark half of a lamp's blink.


class Excuses:
    def __init__(self, policy: DistractionPolicy) -> None:
        self._allowance = nanoseconds(policy.indicated_glance_s)
        self._reversing_until = -1
        self._indicating_until = {Gaze.LEFT: -1, Gaze.RIGHT: -1}
        self._left = dict.fromkeys(self._indicating_until, 0)
        self._stamp = 0

    def observe_vehicle(self, vehicle: VehicleState) -> None:
        stamp = vehicle.stamp
        self._reversing_until = stamp + _HOLDS if vehicle.gear is Gear.REVERSE else -1
        sides = {Gaze.LEFT: vehicle.indicator_left, Gaze.RIGHT: vehicle.indicator_right}
        lit = [side for side, switch in sides.items() if switch is Switch.ON]
        if len(lit) == 1:  # Both are the hazard lights.
            # Granted once per use, so that an indicator left on excuses nothing more.
            if stamp > self._indicating_until[lit[0]]:
                self._left[lit[0]] = self._allowance
            self._indicating_until[lit[0]] = stamp + _HOLDS

    def covers(self, stamp: int, direction: Gaze) -> bool:
        """To be asked at every frame. `direction` is unknown for a face turned right away."""
        step, self._stamp = min(stamp - self._stamp, _HOLDS), stamp
        if stamp <= self._reversing_until:
            return direction not in {Gaze.DOWN, Gaze.ROAD}
        if stamp <= self._indicating_until.get(direction, -1) and self._left[direction] > 0:
            self._left[direction] -= step
            return True
        return False
