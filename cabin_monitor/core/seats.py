"""Which sensors watch a seat."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SeatSensors:
    seat: str
    camera: str | None = None  # its name
    wearable: str | None = None  # its topic
    vehicle: bool = False
    hands: bool = False
    hand_views: bool = False
    revisit_s: float = 0  # How long a pan camera may look elsewhere.
