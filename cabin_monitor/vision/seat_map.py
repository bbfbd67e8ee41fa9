"""Says which seat a face belongs to. Boxes are in fractions of the image."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Protocol

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.samples import DRIVER
from cabin_monitor.vision.settings import CameraSettings, SeatView

# A dashcam is roughly level with the driver's eyes or above them, and wide.
_DEFAULT_PITCH_DEG = -15.0
_HALF_VIEW = math.tan(math.radians(35))

_FRONT_ROW_SIZE = 0.085  # of the image's width; a face in the rear is smaller
_REAR_ROW_RATIO = 0.62  # of the driver's face
_REAR_HIDDEN_FROM, _SMALLEST_DRIVER = 0.62, 0.07  # Out there, the driver's seat hides the rear.
_DRIVER_FROM = 0.4  # A camera aimed at the driver has them in the middle.


class Seating(Protocol):
    def seat_of(self, face: Box, driver: Box | None) -> str | None: ...


class SeatMap(Seating, Protocol):
    neighbours: Sequence[Box]  # Where faces can be that belong to none of its seats.
    is_drawn: bool  # False: its zones are a guess, too wide to mask.

    @property
    def zones(self) -> Mapping[str, Box]:
        """Per seat, where a face would be."""

    def forward(self, seat: str, face: Box) -> tuple[float, float]:
        """The yaw and pitch at which this face is presumed to look ahead."""


def _forward_yaw(face: Box) -> float:
    """Looking ahead, a person off the camera's axis looks past it."""
    return math.degrees(math.atan((2 * face.centre[0] - 1) * _HALF_VIEW))


def _between(zones: Sequence[Box]) -> list[Box]:
    """All that lies in no zone, from the top of the image down to the lowest of them."""
    xs = sorted({0, 1, *(x for zone in zones for x in (zone.left, zone.right))})
    ys = sorted({0, *(y for zone in zones for y in (zone.top, zone.bottom))})
    cells = (Box(a, top, b, bottom) for a, b in pairwise(xs) for top, bottom in pairwise(ys))
    return [cell for cell in cells if not any(zone.encloses(cell) for zone in zones)]


class RegionSeatMap:
    """The rig drew a region for each seat."""

    def __init__(
        self, views: Mapping[str, SeatView], turned_deg: float | None, *, others: bool
    ) -> None:
        self._views, self._turned_deg, self.is_drawn = views, turned_deg or 0, True
        self.zones = {seat: Box(*view.region) for seat, view in views.items()}
        self.neighbours: Sequence[Box] = _between(list(self.zones.values())) if others else ()

    def seat_of(self, face: Box, driver: Box | None) -> str | None:
        inside = [seat for seat, zone in self.zones.items() if zone.contains(*face.centre)]
        return min(inside, key=lambda s: math.dist(self.zones[s].centre, face.centre), default=None)

    def forward(self, seat: str, face: Box) -> tuple[float, float]:
        yaw, pitch = self._views[seat].forward_yaw_deg, self._views[seat].forward_pitch_deg
        return (
            _forward_yaw(face) - self._turned_deg if yaw is None else yaw,
            _DEFAULT_PITCH_DEG if pitch is None else pitch,
        )


class DashcamSeatMap:
    """One camera near the mirror looks back: large faces sit in front, small ones behind."""

    def __init__(self, *, driver_left: bool, mirrored: bool) -> None:
        self.neighbours: Sequence[Box] = ()
        self.is_drawn = False
        self._driver_on_right = driver_left != mirrored
        self._rear = ["rear_right", "rear_middle", "rear_left"][:: -1 if mirrored else 1]
        near, far = Box(0.55, 0, 1, 0.6), Box(0, 0, 0.22, 0.7)
        if not self._driver_on_right:
            near, far = (Box(1 - z.right, z.top, 1 - z.left, z.bottom) for z in (near, far))
        rear = (Box(0.18, 0, 0.41, 0.35), Box(0.41, 0, 0.59, 0.35), Box(0.59, 0, 0.82, 0.35))
        self.zones = {DRIVER: near, "front_passenger": far} | dict(
            zip(self._rear, rear, strict=True)
        )

    def seat_of(self, face: Box, driver: Box | None) -> str | None:
        x = face.centre[0]
        across = x if self._driver_on_right else 1 - x
        beside_driver = driver.width * _REAR_ROW_RATIO if driver else None
        if across < _DRIVER_FROM:
            # A driver who leans towards the camera must not move the passenger to the rear.
            seat, least = "front_passenger", min(beside_driver or 1, _FRONT_ROW_SIZE)
        else:
            alone = _FRONT_ROW_SIZE if across < _REAR_HIDDEN_FROM else _SMALLEST_DRIVER
            seat, least = DRIVER, beside_driver or alone
        if face.width >= least:
            return seat
        return self._rear[sum(x > self.zones[rear].right for rear in self._rear[:2])]

    def forward(self, seat: str, face: Box) -> tuple[float, float]:
        return _forward_yaw(face), _DEFAULT_PITCH_DEG


def seat_maps(camera: CameraSettings, *, driver_left: bool) -> dict[float | None, SeatMap]:
    """One per stop of a pan camera; a fixed camera has one, under None."""
    if camera.seats is None:
        return {None: DashcamSeatMap(driver_left=driver_left, mirrored=camera.mirrored)}
    return {
        stop: RegionSeatMap(
            {seat: view for seat, view in camera.seats.items() if view.pan_deg == stop},
            -stop if stop and camera.mirrored else stop,
            others=camera.sees_others,
        )
        for stop in {view.pan_deg for view in camera.seats.values()}
    }
