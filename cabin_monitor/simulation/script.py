"""What happens on the simulated drive. The script is its ground truth."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from cabin_monitor.core.samples import DRIVER

SEATS = (DRIVER, "front_passenger", "rear_left", "rear_middle", "rear_right")
VEHICLE = "vehicle"


class Act(StrEnum):
    LOOK_LEFT = "look_left"
    LOOK_RIGHT = "look_right"
    LOOK_DOWN = "look_down"
    EYES_CLOSED = "eyes_closed"
    YAWN = "yawn"
    SUNGLASSES = "sunglasses"
    DROWSY = "drowsy"  # long, frequent blinks
    STRESS = "stress"  # The seat's wearable also gives breathing and skin conductance.
    PHONE_AT_EAR = "phone_at_ear"  # in the right hand
    HANDS_IN_LAP = "hands_in_lap"
    PULSE_HIGH = "pulse_high"
    PULSE_LOW = "pulse_low"
    STANDSTILL = "standstill"
    CAMERA_DROPOUT = "camera_dropout"  # of the camera that sees the seat
    HAND_VIEWS_DROPOUT = "hand_views_dropout"
    WEARABLE_DROPOUT = "wearable_dropout"
    CAN_DROPOUT = "can_dropout"


class Event(NamedTuple):
    seat: str
    start_s: float
    end_s: float
    act: Act


class Script:
    def __init__(self, duration_s: float, events: Iterable[Event], rig: str = "simulator") -> None:
        self.duration_s, self.rig = duration_s, rig
        self.events = sorted(events, key=lambda event: event.start_s)

    def has(self, seat: str, act: Act) -> bool:
        return any((event.seat, event.act) == (seat, act) for event in self.events)

    def amount(self, seat: str, act: Act, time_s: float, ramp_s: float = 1e-9) -> float:
        """From 0 to 1; half way at the event's start and at its end."""
        depths = (
            min(time_s - event.start_s, event.end_s - time_s) / ramp_s + 0.5
            for event in self.events
            if (event.seat, event.act) == (seat, act)
        )
        return min(max(0.0, *depths, 0.0), 1.0)


DEMO = Script(
    62,
    [
        Event(VEHICLE, -5, 7, Act.STANDSTILL),
        Event(DRIVER, 0.5, 4.5, Act.LOOK_RIGHT),  # Parked: no alert.
        Event(DRIVER, 10, 14.5, Act.LOOK_LEFT),
        Event(DRIVER, 17, 18.7, Act.EYES_CLOSED),
        Event(DRIVER, 21, 24.5, Act.YAWN),
        Event(DRIVER, 27, 34, Act.EYES_CLOSED),
        *(
            Event(DRIVER, start, start + 2.4, Act.LOOK_DOWN)
            for start in (36, 39.2, 42.4, 45.6, 48.8)
        ),
        Event(DRIVER, 54.5, 59.5, Act.CAMERA_DROPOUT),
        Event("front_passenger", 8, 40, Act.EYES_CLOSED),  # A passenger may sleep.
        Event("rear_left", 10, 30, Act.PULSE_HIGH),
        Event("rear_right", 28, 48, Act.PULSE_LOW),
        Event("rear_middle", 20.5, 35.5, Act.WEARABLE_DROPOUT),
        Event(VEHICLE, 40.5, 46.5, Act.CAN_DROPOUT),
    ],
)

# Long enough for baselines: a passenger gets stressed, and then the driver tires.
SLOW = Script(
    330,
    [
        Event("front_passenger", 150, 260, Act.STRESS),
        Event(DRIVER, 130, 330, Act.DROWSY),
        *(Event(DRIVER, start, start + 3.5, Act.YAWN) for start in (170, 215, 270)),
    ],
)

HANDS = Script(
    44,
    [
        Event(DRIVER, 3, 4.5, Act.PHONE_AT_EAR),  # No longer than a scratch: no alert.
        Event(DRIVER, 7, 13, Act.PHONE_AT_EAR),
        Event(DRIVER, 16, 34, Act.HANDS_IN_LAP),
        Event(DRIVER, 36.5, 42, Act.HAND_VIEWS_DROPOUT),
    ],
    "simulator_hands",
)
SCRIPTS = {"demo": DEMO, "slow": SLOW, "hands": HANDS}
