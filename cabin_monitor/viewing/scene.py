"""The cabin as markers and transforms: seats coloured by state, gaze rays, the pan cone.

Metres in `base_link`: x forward, y left, z up, from the floor between the rear seats.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace as Fields
from typing import NamedTuple

from pydantic import Field

from cabin_monitor.core.samples import (
    DRIVER,
    UNKNOWN,
    CabinState,
    CameraObservation,
    FaceObservation,
    Hands,
    PanState,
    Sample,
    SeatState,
    Status,
)
from cabin_monitor.core.settings import Settings
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.viewing.colours import STATUS_COLOURS

PERIOD = SECOND // 5
FRAME = "base_link"
_ARROW, _CUBE, _SPHERE, _LINE_LIST, _TEXT = 0, 1, 2, 5, 9
_HEAD_M = 1.0
_STATE_HOLDS, _GAZE_HOLDS = 3 * SECOND, SECOND // 2

_HANDS_HOLD = SECOND
# From the seat: forward, to the hand's own side, and up.
_HAND_PLACES = {
    "ear": (0, 0.14, _HEAD_M),
    "wheel": (0.5, 0.17, 0.7),
    "lap": (0.25, 0.1, 0.33),
    "air": (0.3, 0.25, 0.8),
    "radio": (0.6, 0.4, 0.6),
    "cupholder": (0.3, 0.35, 0.35),
}

Point = tuple[float, float, float]


class ViewerSettings(Settings):
    foxglove_port: int = Field(8765, ge=1, le=65535)
    seats_m: dict[str, tuple[float, float]] = Field(default_factory=dict)  # x and y of each seat


class CameraPlace(NamedTuple):
    name: str
    frame: str
    position: Point
    view_deg: float | None  # None for a fixed camera.


@dataclass(frozen=True, slots=True)
class Markers:
    stamp: int
    markers: Sequence[Fields]


@dataclass(frozen=True, slots=True)
class Transforms:
    stamp: int
    transforms: Sequence[Fields]


def seat_places(
    seats: Sequence[str], settings: ViewerSettings, *, driver_left: bool
) -> dict[str, tuple[float, float]]:
    side = 0.4 if driver_left else -0.4
    car = {
        DRIVER: (1, side),
        "front_passenger": (1, -side),
        "rear_left": (0, 0.5),
        "rear_middle": (0, 0),
        "rear_right": (0, -0.5),
    }
    others = [seat for seat in seats if seat not in car]
    rows = {seat: (-1.0 - n // 3, 0.55 * (1 - n % 3)) for n, seat in enumerate(others)}
    return {seat: (rows | car | settings.seats_m)[seat] for seat in seats}


class SceneStage(Stage):
    def __init__(
        self, seats: Mapping[str, tuple[float, float]], cameras: Sequence[CameraPlace]
    ) -> None:
        self._seats, self._cameras = seats, cameras
        self._state: CabinState | None = None
        self._faces: dict[str, tuple[int, FaceObservation]] = {}
        self._hands: Hands | None = None
        self._pan_deg: dict[str, float] = {}

    def receive(
        self, source: str, sample: CabinState | CameraObservation | Hands | PanState
    ) -> Iterable[Sample]:
        if isinstance(sample, CabinState):
            self._state = sample
        elif isinstance(sample, CameraObservation):
            self._faces.update((face.seat, (sample.stamp, face)) for face in sample.faces)
        elif isinstance(sample, Hands):
            self._hands = sample
        elif sample.angle_deg is not None:
            self._pan_deg[sample.camera] = sample.angle_deg
        return ()

    def tick(self, now: int) -> Iterable[Sample]:
        fresh = self._state and now - self._state.stamp <= _STATE_HOLDS
        states = {state.seat: state for state in self._state.seats} if self._state and fresh else {}
        shapes = [self._floor()]
        for seat in self._seats:
            shapes += self._seat(
                seat, states.get(seat, SeatState(seat, Status.UNKNOWN, "", ())), now
            )
        shapes += [
            self._cone(camera, camera.view_deg) for camera in self._cameras if camera.view_deg
        ]
        if self._hands and now - self._hands.stamp <= _HANDS_HOLD:
            shapes += self._hand_shapes(self._hands)
        for shape in shapes:
            # They expire, so a dead viewer node cannot leave a green seat on the screen.
            shape.stamp, shape.frame_id, shape.lifetime = now, FRAME, 3 * PERIOD
        frames = [self._transform(camera, now) for camera in self._cameras]
        return Transforms(now, frames), Markers(now, shapes)

    def _floor(self) -> Fields:
        xs, ys = zip(*self._seats.values(), strict=True)
        centre = (max(xs) + min(xs)) / 2 + 0.2, (max(ys) + min(ys)) / 2, -0.02
        size = max(xs) - min(xs) + 1.4, max(ys) - min(ys) + 0.7, 0.04
        return _marker("cabin", 0, _CUBE, centre, size, STATUS_COLOURS[Status.EMPTY], alpha=0.6)

    def _seat(self, seat: str, state: SeatState, now: int) -> Iterator[Fields]:
        (x, y), colour = self._seats[seat], STATUS_COLOURS[state.status]
        number = list(self._seats).index(seat)
        yield _marker("cushions", number, _CUBE, (x + 0.15, y, 0.2), (0.45, 0.44, 0.15), colour)
        yield _marker("backrests", number, _CUBE, (x - 0.13, y, 0.5), (0.12, 0.44, 0.7), colour)
        kinds = [str(alert.kind) for alert in state.alerts if alert.is_about_occupant]
        label = _marker("labels", number, _TEXT, (x, y, 1.3), (0, 0, 0.09), (255, 255, 255))
        label.text = "\n".join([seat, *(kinds or [state.status])])
        yield label
        stamp, face = self._faces.get(seat, (0, None))
        if face and face.gaze_yaw_deg is not None and now - stamp <= _GAZE_HOLDS:
            yield _marker("heads", number, _SPHERE, (x, y, _HEAD_M), (0.2, 0.18, 0.24), colour)
            ray = _marker(
                "gaze", number, _ARROW, (x, y, _HEAD_M), (0.7, 0.025, 0.025), (120, 200, 255)
            )
            ray.pose.orientation = _orientation(face.gaze_yaw_deg, face.head_pitch_deg or 0)
            yield ray

    def _hand_shapes(self, hands: Hands) -> Iterator[Fields]:
        x, y = self._seats[hands.seat]
        for number, hand in enumerate(hands.hands):
            holding = hand.held not in {UNKNOWN, "none"}
            place = "ear" if hand.at_ear else "air" if holding or hand.raised else hand.location
            if place != UNKNOWN:
                ahead, out, up = _HAND_PLACES[place]
                at = x + ahead, y + out * (1 - 2 * number), up
                colour = STATUS_COLOURS[Status.NORMAL if place == "wheel" else Status.NOTICE]
                yield _marker(
                    "hands", number, _CUBE if holding else _SPHERE, at, (0.1,) * 3, colour
                )

    def _cone(self, camera: CameraPlace, view_deg: float) -> Fields:
        cone = _marker(
            "pan",
            self._cameras.index(camera),
            _LINE_LIST,
            camera.position,
            (0.012, 0, 0),
            (120, 200, 255),
        )
        cone.pose.orientation = _orientation(180 + self._pan_deg.get(camera.name, 0), 0)
        half = 1.2 * math.tan(math.radians(view_deg / 2))
        corners = [
            _xyz((1.2, y * half, z * half * 0.6)) for y, z in ((1, 1), (1, -1), (-1, -1), (-1, 1))
        ]
        cone.points = [
            end
            for n in range(4)
            for end in (_xyz((0, 0, 0)), corners[n], corners[n], corners[n - 1])
        ]
        return cone

    def _transform(self, camera: CameraPlace, now: int) -> Fields:
        rotation = _orientation(180 + self._pan_deg.get(camera.name, 0), 0)
        transform = Fields(translation=_xyz(camera.position), rotation=rotation)
        return Fields(
            stamp=now,
            frame_id=FRAME,
            child_frame_id=f"{camera.frame}_camera_link",
            transform=transform,
        )


def _marker(
    group: str,
    number: int,
    shape: int,
    at: Point,
    size: Point,
    colour: Sequence[int],
    alpha: float = 1,
) -> Fields:
    red, green, blue = (channel / 255 for channel in colour)
    pose = Fields(position=_xyz(at), orientation=_orientation(0, 0))
    return Fields(
        ns=group,
        id=number,
        type=shape,
        pose=pose,
        scale=_xyz(size),
        color=Fields(r=red, g=green, b=blue, a=alpha),
    )


def _xyz(point: Point) -> Fields:
    return Fields(x=point[0], y=point[1], z=point[2])


def _orientation(left_deg: float, up_deg: float) -> Fields:
    yaw, pitch = math.radians(left_deg) / 2, math.radians(-up_deg) / 2
    return Fields(
        x=-math.sin(yaw) * math.sin(pitch),
        y=math.cos(yaw) * math.sin(pitch),
        z=math.sin(yaw) * math.cos(pitch),
        w=math.cos(yaw) * math.cos(pitch),
    )
