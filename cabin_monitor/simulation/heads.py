"""Draws a head well enough for the real face models: a painted face on ray-cast ellipsoids.

Lengths are millimetres; x is to the image's right, y down, z away from the camera.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from cabin_monitor.core.pixels import Pixels, Points

Colour = tuple[int, int, int]

SPAN_MM = 280
_TEXELS_PER_MM = 2
_SKULL, _JAW = ((0, -18, 0), (76, 98, 92)), ((0, 28, -14), (65, 88, 76))
_NOSE = [((0, 10, -85), (10, 30, 18)), ((0, 28, -91), (17, 12, 16))]
_EARS = [((side * 75, 2, 8), (8, 27, 15)) for side in (-1, 1)]
_LIGHT = np.array([-0.15, -0.35, -0.92], np.float32)


class Looks(NamedTuple):
    skin: Colour
    hair: Colour
    shirt: Colour
    glasses: bool = False


class Expression(NamedTuple):
    yaw_deg: float = 0  # to the image's right
    pitch_deg: float = 0  # up
    eyes_open: float = 1
    mouth_open: float = 0
    sunglasses: bool = False


def paste_head(image: Pixels, looks: Looks, face: Expression, x: int, y: int, side: int) -> None:
    head, opacity = draw_head(looks, face, side)
    area = image[y - side // 2 :, x - side // 2 :][:side, :side]
    area[:] = np.minimum(area * (1 - opacity) + head, 255)


@lru_cache(maxsize=256)
def draw_head(looks: Looks, expression: Expression, side: int) -> tuple[Pixels, Points]:
    """A square of `side` pixels that spans `SPAN_MM`, and its opacity."""
    fine = side * 3 // 2
    yaw, pitch = math.radians(expression.yaw_deg), math.radians(expression.pitch_deg)
    about_y, about_x = (cv2.Rodrigues(np.array(axis))[0] for axis in ((0, -yaw, 0), (-pitch, 0, 0)))
    turn = (about_x @ about_y).astype(np.float32)
    y, x = ((np.mgrid[:fine, :fine] + 0.5) / fine - 0.5).astype(np.float32) * SPAN_MM
    origins, ray = x[..., None] * turn[0] + y[..., None] * turn[1], turn[2]
    depth, normal = np.full((fine, fine), 1e3, np.float32), np.ones_like(origins)
    for centre, radii in np.array([_SKULL, _JAW, *_NOSE, *_EARS], np.float32):
        start, step = (origins - centre) / radii, ray / radii
        half = start @ step / (step @ step)
        square = half**2 - (np.einsum("...i,...i", start, start) - 1) / (step @ step)
        distance = -half - np.sqrt(np.maximum(square, 0))
        nearer = (square > 0) & (distance < depth)
        depth[nearer] = distance[nearer]
        normal[nearer] = (start[nearer] + distance[nearer, None] * step) / radii
    surface = origins + depth[..., None] * ray
    texels = (surface[..., :2] + SPAN_MM / 2) * _TEXELS_PER_MM
    face = _face(looks, *expression[2:])
    colour = cv2.remap(face, texels[..., 0], texels[..., 1], cv2.INTER_LINEAR)
    colour[(surface[..., 2] > 22) | (surface[..., 1] < -74 + (surface[..., 0] / 11) ** 2)] = (
        looks.hair
    )
    lit = normal @ (turn.T @ _LIGHT) / np.linalg.norm(normal, axis=-1)
    shade = cv2.GaussianBlur(0.5 + 0.55 * np.maximum(lit, 0), (0, 0), fine / 120)
    opacity = (depth < 1e3).astype(np.float32)
    return (
        cv2.resize(
            colour * (shade * opacity)[..., None], (side, side), interpolation=cv2.INTER_AREA
        ),
        cv2.resize(opacity, (side, side), interpolation=cv2.INTER_AREA)[..., None],
    )


@lru_cache(maxsize=64)
def _face(looks: Looks, eyes_open: float, mouth_open: float, sunglasses: bool) -> Pixels:
    texture = np.full((SPAN_MM * _TEXELS_PER_MM,) * 2 + (3,), looks.skin, np.uint8)

    def oval(
        x: float,
        y: float,
        width: float,
        height: float,
        colour: Colour,
        line: int = -1,
        arc: tuple[int, int] = (0, 360),
        on: Pixels | None = None,
    ) -> None:
        centre = [round((value + SPAN_MM / 2) * _TEXELS_PER_MM) for value in (x, y)]
        axes = [round(value * _TEXELS_PER_MM / 2) for value in (width, height)]
        cv2.ellipse(texture if on is None else on, centre, axes, 0, *arc, colour, line, cv2.LINE_AA)

    def toned(blue: float, green: float, red: float) -> Colour:
        return int(looks.skin[0] * blue), int(looks.skin[1] * green), int(looks.skin[2] * red)

    dark = (22, 20, 26)
    for x in (-32, 32):
        oval(x, -13, 44, 28, toned(0.8, 0.8, 0.82))
    oval(0, 40, 30, 9, toned(0.7, 0.7, 0.74))
    oval(0, 82 + 22 * mouth_open, 32, 7, toned(0.8, 0.8, 0.82))
    texture = cv2.GaussianBlur(texture, (0, 0), 7)
    gap = 11 * eyes_open
    for x in (-32, 32):
        oval(x * 1.05, -26, 44, 14, looks.hair, line=9, arc=(200, 340))
        oval(x * 0.28, 37, 9, 5, toned(0.3, 0.3, 0.35))
        if gap > 1:
            eyeball, opening = np.full_like(texture, 205), np.zeros_like(texture)
            oval(x, -11, 13, 13, (35, 50, 70), on=eyeball)
            oval(x, -11, 6, 6, dark, on=eyeball)
            oval(x, -5 - gap / 2, 29, gap, (1, 1, 1), on=opening)
            np.copyto(texture, eyeball, where=opening > 0)
            oval(x, -5 - gap / 2, 30, gap, dark, line=3, arc=(180, 360))
        else:
            oval(x, -9, 30, 8, dark, line=3, arc=(10, 170))
        if sunglasses or looks.glasses:
            oval(x, -7, 54, 40, dark, line=-1 if sunglasses else 3)
            oval(0, -10, 12, 6, dark, line=3, arc=(180, 360))
    drop = 32 * mouth_open
    oval(0, 62 + drop * 0.35, 52 - drop / 4, 17 + drop, toned(0.68, 0.6, 0.84))
    oval(0, 61 + drop * 0.35, 48 - drop / 3, 1.5 + drop, (25, 20, 50))
    return cv2.GaussianBlur(texture, (0, 0), 1.2)
