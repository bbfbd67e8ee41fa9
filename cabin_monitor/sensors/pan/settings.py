"""What the rig says about a pan camera.

Angles are degrees from looking straight back, positive to the camera's left.
"""

from collections.abc import Collection
from itertools import pairwise
from typing import Literal, Self

from pydantic import Field, model_validator

from cabin_monitor.core.settings import Settings

REACTION_S = 0.4  # Commands, angles and decisions each take a tick to travel.


class DynamixelSettings(Settings):
    """The addresses and units are the X series'."""

    port: str = "/dev/ttyUSB0"
    baud: int = 57600
    id: int = Field(1, ge=0, le=252)
    centre_count: int = Field(2048, ge=0, le=4095)


class JointSettings(Settings):
    name: str = "pan_joint"
    state_topic: str = "/joint_states"
    command_topic: str = "/pan_controller/commands"


class PanSettings(Settings):
    backend: Literal["dynamixel", "joint_state", "virtual", "simulator"]
    limits_deg: tuple[float, float] = (-80, 80)
    park_deg: float = 0
    invert: bool = False  # for a servo that hangs upside down
    speed_deg_s: float = Field(120, gt=0)
    tolerance_deg: float = Field(3, gt=0)
    settle_s: float = Field(0.15, ge=0)
    stall_s: float = Field(1.5, gt=0)
    view_deg: float = Field(50, gt=0, lt=180)  # how wide the camera sees
    wide_deg: float = Field(120, gt=0, le=360)  # how wide the image is that a virtual pan cuts from
    schedule: Literal["risk", "round_robin"] = "risk"
    dwell_s: float = Field(1, ge=0.8)
    revisit_s: float = Field(15, gt=0)
    empty_revisit_s: float = Field(60, gt=0)
    dynamixel: DynamixelSettings = DynamixelSettings()
    joint: JointSettings = JointSettings()

    @property
    def is_virtual(self) -> bool:
        return self.backend in {"virtual", "simulator"}

    def move_s(self, angles: Collection[float]) -> float:
        """The longest time from the decision to leave one stop to the first frame of another."""
        return (max(angles) - min(angles)) / self.speed_deg_s + self.settle_s + REACTION_S

    def check_stops(self, angles: Collection[float]) -> None:
        low, high = self.limits_deg
        if outside := [angle for angle in angles if not low <= angle <= high]:
            raise ValueError(f"pan_deg {outside[0]:g} is outside limits_deg")
        stops = sorted(set(angles))
        if any(b - a <= 2 * self.tolerance_deg for a, b in pairwise(stops)):
            raise ValueError("give seats the same pan_deg, or more than twice tolerance_deg apart")
        if (needed := len(stops) * (self.move_s(stops) + self.dwell_s)) > self.revisit_s:
            raise ValueError(f"one round of the seats takes {needed:.1f} s, more than revisit_s")

    @model_validator(mode="after")
    def _parks_within_its_limits(self) -> Self:
        if not -180 < self.limits_deg[0] <= self.park_deg <= self.limits_deg[1] < 180:
            raise ValueError("limits_deg must be [low, high], within 180 of zero, around park_deg")
        return self
