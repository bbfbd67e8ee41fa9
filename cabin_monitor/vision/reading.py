"""Reads the eyes and the mouth of one face in one image."""

import math
from typing import NamedTuple

import cv2

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.vision.apertures import (
    EYE_PATCH_WIDTHS,
    MOUTH_PATCH_WIDTHS,
    PATCH_SIDE,
    ApertureNetwork,
)
from cabin_monitor.vision.mesh import (
    INNER_LIPS,
    LEFT_EYE_CORNERS,
    RIGHT_EYE_CORNERS,
    HeadPose,
    Mesh,
)
from cabin_monitor.vision.network import Crop

# An adult's eye and mouth, over the distance between the outer corners of the eyes.
_EYE_WIDTH, _MOUTH_WIDTH = 0.31, 0.55
_MIN_EYE_PIXELS = 8
_MIN_EYE_CONTRAST = 2.5  # Standard deviation, in grey levels.
_PROFILE_DEG = 55
_FAR_EYE_HIDDEN_DEG = 40
_LIDS_HIDE_EYES_DEG = -38  # From this far above, an open eye shows only its lid.


class Reading(NamedTuple):
    pose: HeadPose
    eye_gap: float | None  # of the wider eye
    iris: float | None
    unobservable_cause: str
    mouth_gap: float | None
    mouth_covered: bool


class FaceReader:
    def __init__(self) -> None:
        self._network = ApertureNetwork()

    def read(self, image: Pixels, mesh: Mesh) -> Reading:
        pose, points = mesh.pose, mesh.points
        if abs(pose.yaw) > _PROFILE_DEG:
            return Reading(pose, None, None, "face in profile", None, mouth_covered=False)
        scale = math.dist(points[LEFT_EYE_CORNERS[0]], points[RIGHT_EYE_CORNERS[0]])
        eye_size = scale * _EYE_WIDTH * EYE_PATCH_WIDTHS
        mouth_size = scale * _MOUTH_WIDTH * MOUTH_PATCH_WIDTHS
        roll = math.radians(pose.roll)
        crops = [
            Crop(*((points[a, :2] + points[b, :2]) / 2).tolist(), size, roll)
            for (a, b), size in (
                (LEFT_EYE_CORNERS, eye_size),
                (RIGHT_EYE_CORNERS, eye_size),
                (INNER_LIPS, mouth_size),
            )
        ]
        patches = [cv2.cvtColor(crop.cut(image, PATCH_SIDE), cv2.COLOR_BGR2GRAY) for crop in crops]
        *eyes, mouth = self._network.measure(*patches)

        causes = [
            _why_unobservable(image, crop, patch, eye.hidden, turned_away=side * pose.yaw)
            for crop, patch, eye, side in zip(crops, patches, eyes, (-1, 1), strict=False)
        ]
        if pose.pitch < _LIDS_HIDE_EYES_DEG:
            causes = ["head bowed"] * 2
        seen = [eye for eye, cause in zip(eyes, causes, strict=True) if not cause]
        upright = 1 / math.cos(math.radians(min(abs(pose.pitch), 45)))
        covered = mouth.hidden > 0.5
        return Reading(
            pose,
            max(0.0, *(eye.gap for eye in seen)) if seen else None,
            sum(eye.iris for eye in seen) / 2 if len(seen) == len(eyes) else None,
            "" if seen else causes[pose.yaw < 0],
            None if covered or not _shows(image, crops[2]) else max(mouth.gap, 0.0) * upright,
            covered,
        )


def _why_unobservable(
    image: Pixels, crop: Crop, patch: Pixels, hidden: float, turned_away: float
) -> str:
    if turned_away > _FAR_EYE_HIDDEN_DEG:
        return "face in profile"
    if not _shows(image, crop):
        return "eyes outside the picture"
    if crop.size < _MIN_EYE_PIXELS * EYE_PATCH_WIDTHS:
        return "face too small"
    if cv2.meanStdDev(patch)[1].item() < _MIN_EYE_CONTRAST:
        return "too dark or too bright"
    return "sunglasses, glare or something else covers the eyes" if hidden > 0.5 else ""


def _shows(image: Pixels, crop: Crop) -> bool:
    height, width = image.shape[:2]
    margin = crop.size / 8
    return bool(margin < crop.x < width - margin and margin < crop.y < height - margin)
