"""Moves a surrogate. It gets a pose and three values of expression, and never a real mesh."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cabin_monitor.core.pixels import Array, Pixels
from cabin_monitor.privacy.surrogates import EYE_WIDTH, EYE_X, ORIGIN_PX, UNIT_PX, Surrogate, texel

# The head is an ellipsoid with a nose on it; z is away from the camera.
_CENTRE, _RADII = np.array([0, 0.02, 0.92], np.float32), np.array([0.94, 1.4, 1], np.float32)
_TO_SPHERE = np.array([[1, 0, 0], [0, 1, 0.25], [0, 0, 1]]) / _RADII  # It leans, chin forward.
_NOSE_HEIGHT = 0.2
SPAN = 3.2  # of the square that `render` fills
_GRID = 56
_RAYS = (np.mgrid[:_GRID, :_GRID].astype(np.float32) + 0.5) / _GRID * SPAN - SPAN / 2
_OPEN_GAP = 0.36  # of an eye's width
_LIPS_APART_FROM = 0.14
_DARK = np.array([20, 18, 24], np.float32)


class Pose(NamedTuple):
    yaw_deg: float
    pitch_deg: float
    roll_deg: float

    @property
    def turn(self) -> Array:
        """From the head's axes to the image's."""
        yaw, pitch, roll = map(math.radians, self)
        axes = ((0, 0, roll), (-pitch, 0, 0), (0, -yaw, 0))
        about_z, about_x, about_y = (cv2.Rodrigues(np.array(axis, float))[0] for axis in axes)
        turn: Array = (about_z @ about_x @ about_y).astype(np.float32)
        return turn

    @property
    def centre(self) -> Array:
        """Of the rendered square, from between the eyes."""
        return (self.turn @ _CENTRE)[:2]


def with_expression(surrogate: Surrogate, eyes: float | None, iris: float, mouth: float) -> Pixels:
    """Eyes that could not be seen get sunglasses, so that they are not taken for open."""
    texture = surrogate.texture.copy()
    for side in (-1, 1):
        x, y = (round(value) for value in texel(side * EYE_X, 0))
        patch = texture[y - 20 : y + 21, x - 26 : x + 27]
        down, across = np.ogrid[-20:21, -26:27]
        across, down = (one.astype(np.float32) / (UNIT_PX * EYE_WIDTH) for one in (across, down))
        if eyes is None:
            _lay(patch, (1 - (across / 0.92) ** 4 - (down / 0.68) ** 4) * 6, _DARK)
        else:
            _paint_eye(patch, across, down, _OPEN_GAP * eyes, iris, surrogate)
    if mouth > _LIPS_APART_FROM:
        _open_mouth(texture, surrogate, mouth * surrogate.shape.mouth_width)
    return texture


def render(texture: Pixels, surrogate: Surrogate, pose: Pose, side: int) -> tuple[Pixels, Array]:
    """A square of `side` pixels, and its opacity."""
    turn = pose.turn
    rays = (turn @ _TO_SPHERE).astype(np.float32)
    starts, ray = _RAYS[1, ..., None] * rays[0] + _RAYS[0, ..., None] * rays[1], rays[2]
    half = starts @ ray / (ray @ ray)
    square = half**2 - (np.square(starts).sum(axis=-1) - 1) / (ray @ ray)
    on_sphere = starts + (-half - np.sqrt(square.clip(0)))[..., None] * ray
    hits, front = on_sphere * _RADII + _CENTRE, on_sphere[..., 2] < 0
    places = hits[..., :2]
    for _ in range(3):  # The nose stands out, so a ray meets it sooner.
        x, y = places[..., 0], places[..., 1] - surrogate.shape.nose_y + 0.05
        height = _NOSE_HEIGHT * np.exp(-((x / 0.2) ** 2) - (y / 0.28) ** 2) * front
        places = (
            places + hits[..., :2] - height[..., None] * turn[2, :2] / max(turn[2, 2], 0.6)
        ) / 2
    rim = (hits[..., :2] - _CENTRE[:2]) / _RADII[:2]
    behind = rim / np.linalg.norm(rim, axis=-1, keepdims=True).clip(0.01) * _RADII[:2] + _CENTRE[:2]
    places = np.where(front[..., None], places, behind) * UNIT_PX + np.array(ORIGIN_PX)
    facing = np.sqrt(square.clip(0) * (ray @ ray))
    fields = np.dstack([places, square * (ray @ ray), 0.62 + 0.42 * facing]).astype(np.float32)
    fine = cv2.resize(fields, (side, side))
    if (shrink := SPAN * UNIT_PX / side) > 1.3:
        texture = cv2.GaussianBlur(texture, (0, 0), 0.4 * shrink)
    colour = cv2.remap(
        texture, fine[..., 0], fine[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return colour * fine[..., 3:], (fine[..., 2] * 8).clip(0, 1)


def _paint_eye(
    patch: Pixels, across: Array, down: Array, gap: float, iris: float, surrogate: Surrogate
) -> None:
    """Lengths are in eye widths."""
    arch = (1 - (2 * across) ** 2).clip(0)
    lower = 0.11 * arch
    upper = lower - gap * arch**0.8
    skin = float(patch[-1].mean())
    eyeball = np.empty(patch.shape, np.float32)
    eyeball[:] = (min(90 + 0.75 * skin, 230) * (0.7 + 0.3 * arch))[..., None]
    from_pupil = np.hypot(across - iris, down + 0.06)
    _lay(eyeball, (0.21 - from_pupil) * 30, np.array(surrogate.iris, np.float32))
    _lay(eyeball, (0.09 - from_pupil) * 30 + 0.5, _DARK)
    _lay(patch, np.minimum(down - upper, lower - down) * 30, eyeball)
    _lay(patch, (1.1 - np.abs(down - upper) / 0.05) * (np.abs(across) < 0.54), _DARK)


def _open_mouth(texture: Pixels, surrogate: Surrogate, gap: float) -> None:
    """The lower lip sinks, and squeezes the chin."""
    top = round(texel(0, surrogate.shape.mouth_y)[1]) - 6
    patch = texture[top:]
    down, across = np.mgrid[: len(patch), : patch.shape[1]].astype(np.float32)
    arch = np.sqrt(
        (1 - ((across - ORIGIN_PX[0]) / (UNIT_PX * surrogate.shape.mouth_width / 2)) ** 2).clip(0)
    )
    drop = min(gap, 0.4) * UNIT_PX * arch
    sunk = down - drop * ((len(patch) - down) / (len(patch) - drop - 6)).clip(0, 1) * (down > 6)
    patch[:] = cv2.remap(
        patch, across, sunk.clip(np.minimum(down, 6)).astype(np.float32), cv2.INTER_LINEAR
    )
    inside = np.minimum(down - 5.5, drop + 6 - down) * (arch > 0)
    _lay(patch, inside, np.array([24, 18, 44], np.float32))
    _lay(patch, np.minimum(inside, 9.5 - down) * (arch > 0.6), np.full(3, 190, np.float32))


def _lay(patch: Pixels, opacity: Array, colour: Array) -> None:
    patch[:] = patch + opacity.clip(0, 1)[..., None] * (colour - patch)
