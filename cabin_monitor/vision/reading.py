"""Reads the eyes and the mouth of one face in one image."""

import math
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import cv2

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.vision.apertures import (
    EYE_PATCH_WIDTHS,
    MOUTH_PATCH_WIDTHS,
    PATCH_SIDE,
    ApertureNetwork,
)
from cabin_monitor.vision.iris_model import IrisModel, SecondOpinion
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
_MIN_EYE_PIXELS = 7
_MIN_EYE_CONTRAST = 2.5  # Standard deviation, in grey levels.
_CLEARLY_OPEN = 0.24
_SECOND_OPINION = 0.4
_FIRM_FIT = 10.0  # From this presence on, the mesh's lips are to be trusted.
_MOUTH_AT_THE_EDGE_DEG = 30
_PROFILE_DEG = 50
_FAR_EYE_HIDDEN_DEG = 40
_LIDS_HIDE_EYES_DEG = -46  # From this far above, an open eye shows only its lid.


class Reading(NamedTuple):
    pose: HeadPose
    eye_gap: float | None
    iris: float | None
    unobservable_cause: str
    mouth_gap: float | None
    mouth_covered: bool


class FaceReader:
    def __init__(self, models: Path) -> None:
        self._network = ApertureNetwork()
        self._iris_model = IrisModel(models)

    def read(
        self, image: Pixels, mesh: Mesh, stamp: int = 0, opinion: SecondOpinion | None = None
    ) -> Reading:
        pose, points = mesh.pose, mesh.points
        if abs(pose.yaw) > _PROFILE_DEG:
            return Reading(pose, None, None, "face in profile", None, mouth_covered=False)
        scale = math.dist(points[LEFT_EYE_CORNERS[0]], points[RIGHT_EYE_CORNERS[0]])
        eye_size = scale * _EYE_WIDTH * EYE_PATCH_WIDTHS
        mouth_size = scale * _MOUTH_WIDTH * MOUTH_PATCH_WIDTHS
        parts = (
            (LEFT_EYE_CORNERS, eye_size),
            (RIGHT_EYE_CORNERS, eye_size),
            (INNER_LIPS, mouth_size),
        )
        crops = [
            Crop(x, y, size, math.radians(pose.roll))
            for ends, size in parts
            for x, y, _ in [(points[ends].sum(axis=0) / 2).tolist()]
        ]
        patches = [_patch(image, crop) for crop in crops]
        *eyes, mouth = self._network.measure(*patches)

        causes = [
            _why_unobservable(image, crop, patch, eye.hidden, pose, side)
            for crop, patch, eye, side in zip(crops, patches, eyes, (-1, 1), strict=False)
        ]
        seen = [side for side, cause in enumerate(causes) if not cause]
        eye_gap = fmean(eyes[side].gap for side in seen) if seen else None
        if eye_gap is not None and eye_gap < _CLEARLY_OPEN:
            # Rims fool the iris model and dark sockets fool ours; seldom both at once.
            corners = [points[parts[side][0]] for side in seen]
            second = (opinion or SecondOpinion(0)).on(
                stamp, eye_gap, lambda: fmean(self._iris_model.gap(image, *eye) for eye in corners)
            )
            eye_gap += _SECOND_OPINION * (second - eye_gap)

        covered = mouth.hidden > 0.5
        mouth_gap = None
        if not covered and _shows(image, crops[2]) and scale * _EYE_WIDTH >= _MIN_EYE_PIXELS:
            upright = 1 / math.cos(math.radians(min(abs(pose.pitch), 45)))
            lips = math.dist(*points[INNER_LIPS]) / (scale * _MOUTH_WIDTH)
            mouth_gap = max(mouth.gap * upright, lips)
            if mesh.presence >= _FIRM_FIT or abs(pose.yaw) > _MOUTH_AT_THE_EDGE_DEG:
                # Our network can take a shadow or the background for an open mouth.
                mouth_gap = min(mouth_gap, 2 * lips)
        iris = fmean(eye.iris for eye in eyes) if len(seen) == len(eyes) else None
        return Reading(
            pose, eye_gap, iris, "" if seen else causes[pose.yaw < 0], mouth_gap, covered
        )


def _patch(image: Pixels, crop: Crop) -> Pixels:
    # Cut large and averaged down: sampling a near face would turn its lashes into noise.
    side = PATCH_SIDE * min(max(round(crop.size / PATCH_SIDE), 1), 4)
    grey = cv2.cvtColor(crop.cut(image, side), cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (PATCH_SIDE, PATCH_SIDE), interpolation=cv2.INTER_AREA)


def _why_unobservable(
    image: Pixels, crop: Crop, patch: Pixels, hidden: float, pose: HeadPose, side: int
) -> str:
    if side * pose.yaw > _FAR_EYE_HIDDEN_DEG:
        return "face in profile"
    if pose.pitch < _LIDS_HIDE_EYES_DEG:
        return "head bowed"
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
