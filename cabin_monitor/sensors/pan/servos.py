"""What a servo must do, and the two kinds that need no wire."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from cabin_monitor.core.samples import Sample
from cabin_monitor.core.stamps import SECOND, seconds
from cabin_monitor.sensors.pan.settings import JointSettings


class Servo:
    def move(self, now: int, angle_deg: float) -> Iterable[Sample]:
        """Starts the move. Returns the messages that must go out for it, if any."""
        raise NotImplementedError

    def angle(self, now: int) -> tuple[int, float] | None:
        """The measured angle with its stamp; None if there is no fresh one."""
        raise NotImplementedError


class SimulatedServo(Servo):
    """Turns at a constant speed; at an infinite one it is a virtual pan."""

    def __init__(self, angle_deg: float, speed_deg_s: float) -> None:
        self.speed_deg_s = speed_deg_s
        self._angle = self._target = angle_deg
        self._stamp: int | None = None

    def move(self, now: int, angle_deg: float) -> Iterable[Sample]:
        self.angle(now)
        self._target = angle_deg
        return ()

    def angle(self, now: int) -> tuple[int, float]:
        if self._stamp is not None and now > self._stamp:
            reach = self.speed_deg_s * seconds(now - self._stamp)
            self._angle += max(-reach, min(self._target - self._angle, reach))
        self._stamp = now
        return now, self._angle


@dataclass(frozen=True, slots=True)
class JointState:
    """Travels as sensor_msgs/JointState."""

    stamp: int
    name: tuple[str, ...]
    position: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class JointCommand:
    """Travels as std_msgs/Float64MultiArray, which a forward position controller takes."""

    stamp: int
    data: tuple[float, ...]


class JointServo(Servo):
    def __init__(self, settings: JointSettings) -> None:
        self._name = settings.name
        self._latest: tuple[int, float] | None = None

    def hear(self, state: JointState) -> None:
        position = dict(zip(state.name, state.position, strict=False)).get(self._name, math.nan)
        if math.isfinite(position):
            self._latest = state.stamp, math.degrees(position)

    def move(self, now: int, angle_deg: float) -> Iterable[Sample]:
        return (JointCommand(now, (math.radians(angle_deg),)),)

    def angle(self, now: int) -> tuple[int, float] | None:
        return self._latest if self._latest and now - self._latest[0] < SECOND // 2 else None
