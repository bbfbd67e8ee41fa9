"""A surrogate: the front of an invented head, with the places of the parts that move.

Lengths are in units of the distance between the outer corners of the eyes, from between the eyes.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.jpeg import decompress
from cabin_monitor.core.pixels import Array, Pixels, Points
from cabin_monitor.core.samples import Head

SIDE, UNIT_PX, ORIGIN_PX = 288, 88, (144, 144)
EYE_X, EYE_WIDTH = 0.345, 0.31
OUTER_EYE_CORNERS = [33, 263]  # Mesh indices, as are the next.
_NOSE_TIP, _MOUTH_CORNERS, _LIPS, _CHEEKS = 4, [61, 291], [13, 14], [50, 280, 9]
_EYE_OUTLINES = (
    [33, 160, 159, 158, 133, 153, 145, 144],
    [263, 387, 386, 385, 362, 380, 374, 373],
)
_PICTURES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}
_FACING_DEG = 20


class Shape(NamedTuple):
    nose_y: float
    mouth_y: float
    mouth_width: float
    lightness: float  # of the skin, from 0 to 1


class Surrogate(NamedTuple):
    texture: Pixels  # with skin where the eyes go
    shape: Shape
    iris: tuple[float, ...]


def texel(x: float, y: float) -> Array:
    place: Array = np.array([x, y]) * UNIT_PX + ORIGIN_PX
    return place


def shape_of(image: Pixels, points: Points) -> Shape:
    left, right = points[OUTER_EYE_CORNERS]
    middle, unit = (left + right) / 2, np.linalg.norm(right - left)
    places = points[_CHEEKS, :2].astype(int).clip(0, np.array(image.shape[1::-1]) - 1)
    return Shape(
        float(np.linalg.norm(points[_NOSE_TIP] - middle) / unit) * 0.75,  # It also juts forward.
        float(np.linalg.norm(points[_LIPS].mean(axis=0) - middle) / unit) * 0.96,
        float(np.linalg.norm(np.subtract(*points[_MOUTH_CORNERS])) / unit),
        float(image[places[:, 1], places[:, 0]].mean()) / 255,
    )


def read_surrogates(
    folder: Path, heads_in: Callable[[Pixels], tuple[Head, ...]]
) -> list[Surrogate]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of synthetic faces")
    if not (surrogates := list(_photographed(folder, heads_in))):
        raise InputError(f"{folder} holds no picture of one face that looks at the camera")
    return surrogates


def _photographed(
    folder: Path, heads_in: Callable[[Pixels], tuple[Head, ...]]
) -> Iterator[Surrogate]:
    for path in sorted(folder.iterdir()):
        image = decompress(path.read_bytes()) if path.suffix.lower() in _PICTURES else None
        heads = () if image is None else heads_in(image)
        # One behind glasses could not open and close its eyes.
        if image is None or len(heads) != 1 or heads[0].eyes is None:
            continue
        if max(abs(heads[0].yaw_deg), abs(heads[0].pitch_deg)) <= _FACING_DEG:
            yield _from_photograph(image, heads[0].points)


def _from_photograph(image: Pixels, points: Points) -> Surrogate:
    flat = points[:, 0] + 1j * points[:, 1]
    left, right = flat[OUTER_EYE_CORNERS]
    turn = UNIT_PX / (right - left)
    shift = complex(*ORIGIN_PX) - turn * (left + right) / 2
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    smooth = cv2.GaussianBlur(image, (0, 0), max(0.4 / abs(turn), 0.3))
    texture = cv2.warpAffine(smooth, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    placed = np.c_[points[:, :2], np.ones(len(points))] @ matrix.T
    eyes = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(eyes, [placed[outline].round().astype(np.int32) for outline in _EYE_OUTLINES], 1)
    iris = tuple(np.percentile(texture[eyes > 0], 25, axis=0).tolist())
    texture = cv2.inpaint(texture, cv2.dilate(eyes, np.ones((7, 7))), 4, cv2.INPAINT_TELEA)
    local = (placed - ORIGIN_PX) / UNIT_PX
    shape = shape_of(image, points)._replace(
        nose_y=local[_NOSE_TIP, 1], mouth_y=local[_LIPS, 1].mean()
    )
    return Surrogate(texture, shape, iris)
