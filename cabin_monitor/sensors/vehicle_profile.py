"""Which CAN signals of a vehicle mean what."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from cabin_monitor.core.samples import Gear, Switch
from cabin_monitor.core.settings import Settings

_TO_OUR_UNIT = {
    "m/s": 1.0,
    "km/h": 1 / 3.6,
    "mph": 0.44704,
    "deg": 1.0,
    "rad": 180 / math.pi,
    "fraction": 1.0,
    "percent": 0.01,
}

Values = Annotated[
    tuple[int, ...], BeforeValidator(lambda one: [one] if isinstance(one, int) else one)
]
Value = float | Switch | Gear


class Mapped(Settings):
    message: str
    signals: Annotated[
        tuple[str, ...],
        BeforeValidator(lambda one: [one] if isinstance(one, str) else one),
        Field(min_length=1),
    ]
    expire_s: float = Field(3, gt=0)

    def value(self, signals: Sequence[float]) -> Value:
        raise NotImplementedError


class Quantity(Mapped):
    combine: Literal["mean", "sum"] = "mean"
    invert: bool = False
    unit: str
    expire_s: float = Field(1, gt=0)

    def value(self, signals: Sequence[float]) -> float:
        total = sum(signals) * _TO_OUR_UNIT[self.unit] * (-1 if self.invert else 1)
        return total / len(signals) if self.combine == "mean" else total


class Speed(Quantity):
    unit: Literal["m/s", "km/h", "mph"]


class Steering(Quantity):
    unit: Literal["deg", "rad"]


class Pedal(Quantity):
    unit: Literal["fraction", "percent"]


class Flag(Mapped):
    when: Values = (1,)

    def value(self, signals: Sequence[float]) -> Switch:
        return Switch.ON if any(signal in self.when for signal in signals) else Switch.OFF


class GearSelector(Mapped):
    park: Values = ()
    reverse: Values
    neutral: Values = ()
    drive: Values = ()

    def value(self, signals: Sequence[float]) -> Gear:
        named = (gear for gear in Gear if signals[0] in getattr(self, gear, ()))
        return next(named, Gear.UNKNOWN)


class VehicleProfile(Settings):
    version: Literal[1] = 1
    dbc: Path | None = None
    speed: Speed
    steering: Steering | None = None
    accelerator: Pedal | None = None
    brake: Flag | None = None
    indicator_left: Flag | None = None
    indicator_right: Flag | None = None
    gear: GearSelector | None = None
    belts: dict[str, Flag] = Field(default_factory=dict)
    occupancy: dict[str, Flag] = Field(default_factory=dict)

    def mapped(self) -> Iterator[tuple[tuple[str, str], Mapped]]:
        """Keyed by (field of the sample, seat); the seat is empty for the vehicle's own."""
        renamed = {"speed": "speed_mps", "steering": "steering_deg"}
        for name, entry in self:
            if isinstance(entry, Mapped):
                yield (renamed.get(name, name), ""), entry
        for name, flags in (("belt", self.belts), ("occupied", self.occupancy)):
            yield from (((name, seat), flag) for seat, flag in flags.items())


class BusSettings(Settings):
    interface: str = "socketcan"
    channel: str | int
    bitrate: int | None = Field(None, gt=0)
    fd: bool = False
    listen_only: bool = True
    options: dict[str, bool | int | str] = Field(default_factory=dict)  # for python-can


class VehicleSettings(Settings):
    profile: VehicleProfile
    dbc: Path | None = None  # Replaces the profile's.
    bus: BusSettings | None = None  # None: the frames come on the topic.
    topic: str = "/cabin/can"
    topic_type: Literal[
        "cabin_monitor_msgs/msg/CanFrame", "can_msgs/msg/Frame", "ros2_socketcan_msgs/msg/FdFrame"
    ] = "cabin_monitor_msgs/msg/CanFrame"
    rate_hz: float = Field(20, gt=0, le=1000)
