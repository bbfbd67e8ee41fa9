"""Four cameras on the simulated driver's hands.

Lengths are millimetres from the middle of the head: x to the driver's left, y down, z backwards.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from cabin_monitor.core.jpeg import CameraImage
from cabin_monitor.core.pixels import Pixels, Points
from cabin_monitor.core.samples import DRIVER
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.simulation.heads import SPAN_MM, Colour, paste_head
from cabin_monitor.simulation.people import Person
from cabin_monitor.simulation.script import Act, Script

VIEWS_DEG = {"left": -30, "front": -10, "mirror": 15, "right": 35}  # round to the driver's right
_RATE_HZ, _PIXELS_PER_MM, _HEAD_AT = 5, 0.4, (320, 80)
_WHEEL, _WHEEL_RADIUS = np.array([0, 430, -430]), 230
_PHONE_ENDS = np.array([(30, -70, 0), (45, 50, -30)])
# The left elbow and palm; the right ones are their mirror image.
_ARMS = {
    None: ((290, 480, -130), (225, 400, -430)),
    Act.HANDS_IN_LAP: ((250, 520, 0), (150, 780, -200)),
    Act.PHONE_AT_EAR: ((300, 370, -140), (120, 50, -20)),
}


def film_hands(view: str, person: Person, script: Script, start: int) -> Iterator[CameraImage]:
    for index in range(round(script.duration_s * _RATE_HZ)):
        time_s = index / _RATE_HZ
        if not script.amount(DRIVER, Act.HAND_VIEWS_DROPOUT, time_s):
            lap, ear = (script.amount(DRIVER, act, time_s, 0.6) for act in _ARMS if act)
            image = _picture(VIEWS_DEG[view], person, time_s, lap, ear)
            yield CameraImage.of(start + index * SECOND // _RATE_HZ, view, image)


def _picture(turn_deg: float, person: Person, time_s: float, lap: float, ear: float) -> Pixels:
    image, looks = np.full((480, 640, 3), (74, 70, 68), np.uint8), person.looks
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))

    def limb(colour: Colour, width: float, *joints: Points | tuple[float, ...]) -> None:
        seen = np.array(joints) @ np.array([[cos, 0], [0, 1], [-sin, 0]])
        line = (seen * _PIXELS_PER_MM + _HEAD_AT).round().astype(np.int32)
        for share, light in ((1, 0.6), (0.85, 0.85), (0.55, 1)):  # Shaded, so that it looks round.
            shade = [channel * light for channel in colour]
            thickness = round(width * share * _PIXELS_PER_MM)
            cv2.polylines(image, [line], False, shade, thickness, cv2.LINE_AA)

    limb((44, 42, 42), 520, (0, 330, 150), (0, 800, 150))
    limb(looks.skin, 95, (0, 60, 20), (0, 200, 20))
    limb(looks.shirt, 340, (0, 330, 30), (0, 640, 10))
    limb(looks.shirt, 125, (-175, 230, 30), (175, 230, 30))
    for side in (1, -1):
        limb(
            (110, 70, 45),
            160,
            (side * 90, 790, 0),
            (side * 170, 850, -420),
            (side * 170, 1300, -500),
        )
    side_px = round(SPAN_MM * _PIXELS_PER_MM)
    paste_head(image, looks, person.expression(time_s, turn_deg), *_HEAD_AT, side_px)
    turns = np.linspace(0, math.tau, 40)
    limb(
        (30, 30, 30), 26, *(_WHEEL + _WHEEL_RADIUS * np.c_[np.cos(turns), np.sin(turns), 0 * turns])
    )
    wheel, in_lap, at_ear = np.array(list(_ARMS.values()), float)
    for side in (1, -1):
        pose = wheel + lap * (in_lap - wheel) + ear * (side < 0) * (at_ear - wheel)
        elbow, palm = pose * (side, 1, 1)
        along = (palm - elbow) / np.linalg.norm(palm - elbow)
        shoulder = np.array([side * 195, 240, 30])
        limb(looks.skin, 75, shoulder, elbow, palm - 40 * along)
        limb(looks.shirt, 110, shoulder, (elbow + shoulder) / 2)
        if ear and side < 0:
            limb((20, 20, 20), 55, *(palm + _PHONE_ENDS))
        limb(looks.skin, 85, palm - 20 * along, palm + 10 * along)
        for across in np.outer((-30, -10, 10, 30), (1, 0, 0)):
            limb(looks.skin, 20, palm + across, palm + 1.3 * across + 95 * along)
    return image
