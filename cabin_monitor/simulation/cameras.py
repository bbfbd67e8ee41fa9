"""Two cameras in the simulated cabin: one on the driver, one on everybody else."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from cabin_monitor.core.jpeg import CameraImage
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import DRIVER
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.simulation.heads import SPAN_MM, paste_head
from cabin_monitor.simulation.people import Person
from cabin_monitor.simulation.script import Act, Script


class Place(NamedTuple):
    x: int
    y: int
    side: int  # of the square around the head, in pixels
    forward_yaw_deg: float


class Camera(NamedTuple):
    width: int
    height: int
    rate_hz: int
    places: Mapping[str, Place]  # The farthest first.


CAMERAS = {
    "driver": Camera(320, 240, 15, {DRIVER: Place(160, 104, 150, 0)}),
    "cabin": Camera(
        640,
        360,
        5,
        {
            "rear_right": Place(250, 96, 104, -6),
            "rear_middle": Place(400, 92, 104, 4),
            "rear_left": Place(550, 96, 104, 14),
            "front_passenger": Place(100, 170, 160, -16),
        },
    ),
}


def film(
    name: str, people: Mapping[str, Person], script: Script, start: int
) -> Iterator[CameraImage]:
    camera = CAMERAS[name]
    cabin = _cabin(camera, people)
    for index in range(round(script.duration_s * camera.rate_hz)):
        time_s = index / camera.rate_hz
        if any(script.amount(seat, Act.CAMERA_DROPOUT, time_s) for seat in camera.places):
            continue
        image = cabin.copy()
        # A post passes the rear window, so that no two frames are equal, as with a real sensor.
        post = camera.width // 8 + index % 3 * 8
        image[camera.height // 14 : camera.height // 4, post : post + 8] = (120, 140, 110)
        for seat, (x, y, side, forward) in camera.places.items():
            person = people[seat]
            paste_head(image, person.looks, person.expression(time_s, forward), x, y, side)
        yield CameraImage.of(start + index * SECOND // camera.rate_hz, name, image)


def _cabin(camera: Camera, people: Mapping[str, Person]) -> Pixels:
    """Everything but the heads."""
    width, height = camera.width, camera.height
    image = np.full((height, width, 3), (74, 70, 68), np.uint8)
    cv2.rectangle(
        image, (width // 8, height // 14), (width * 15 // 16, height // 4), (205, 186, 160), -1
    )
    for seat, (x, y, side, _) in camera.places.items():
        looks, scale = people[seat].looks, side / SPAN_MM
        neck = tuple(0.7 * channel for channel in looks.skin)
        for below, half_width, half_height, colour in (
            (0, 118, 125, (44, 42, 42)),  # headrest
            (520, 215, 420, (44, 42, 42)),  # backrest
            (420, 185, 290, looks.shirt),
            (110, 46, 55, neck),
        ):
            axes = round(half_width * scale), round(half_height * scale)
            cv2.ellipse(
                image, (x, y + round(below * scale)), axes, 0, 0, 360, colour, -1, cv2.LINE_AA
            )
    return image
