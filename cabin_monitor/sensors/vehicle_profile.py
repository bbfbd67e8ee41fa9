"""Which CAN signals of a vehicle mean what."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field

from cabin_monitor.core.settings import Settings

_TO_OUR_UNIT = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704, "deg": 1.0, "rad": 180 / math.pi}


class Quantity(Settings):
    message: str
    signals: tuple[str, ...] = Field(min_length=1)
    combine: Literal["mean", "sum"] = "mean"
    invert: bool = False
    unit: str

    @property
    def factor(self) -> float:
        """Turns the sum of the signals into the quantity."""
        share = 1 / len(self.signals) if self.combine == "mean" else 1
        return _TO_OUR_UNIT[self.unit] * share * (-1 if self.invert else 1)


class Speed(Quantity):
    unit: Literal["m/s", "km/h", "mph"]


class Steering(Quantity):
    unit: Literal["deg", "rad"]


class VehicleProfile(Settings):
    version: Literal[1] = 1
    dbc: Path | None = None
    speed: Speed
    steering: Steering | None = None


class VehicleSettings(Settings):
    profile: VehicleProfile
    dbc: Path | None = None  # Replaces the profile's.
    topic: str = "/cabin/can"
    rate_hz: float = Field(20, gt=0, le=1000)
    expire_s: float = Field(1, gt=0)
