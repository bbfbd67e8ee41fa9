"""Fits MediaPipe's face mesh, and takes the head's pose from it."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels, Points
from cabin_monitor.core.samples import Head
from cabin_monitor.vision.detector import Detection
from cabin_monitor.vision.models import MESH
from cabin_monitor.vision.network import Crop, Network

# Mesh indices, by side of the image.
LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS = [33, 133], [263, 362]
INNER_LIPS = [13, 14]
_LEFT_SIDE = [33, 133, 234, 127, 93, 70, 105, 50, 116, 143]
_RIGHT_SIDE = [263, 362, 454, 356, 323, 300, 334, 280, 345, 372]
_FOREHEAD, _CHIN = [10, 109, 338, 151], [152, 148, 377, 175]
_CROP_MARGIN = 1.5
# The mesh turns less than the head does. Fitted on the yaw of persons 1 to 7 of Pointing'04.
_TURN_GAIN = 1.25

# One product gives the head's two axes.
_AXES = np.zeros((2, 468))
_AXES[0, _RIGHT_SIDE], _AXES[0, _LEFT_SIDE] = 1, -1
_AXES[1, _CHIN], _AXES[1, _FOREHEAD] = 1, -1


class HeadPose(NamedTuple):
    """Degrees from facing the camera: yaw to the image's right, pitch up, roll clockwise."""

    yaw: float
    pitch: float
    roll: float


class Mesh(NamedTuple):
    points: Points  # 468 x (x, y, depth), in image pixels
    presence: float  # the model's logit that this is a face
    box: Box
    pose: HeadPose

    @property
    def crop(self) -> Crop:
        """Where to look for this face next."""
        return Crop(*self.box.centre, self.box.size * _CROP_MARGIN, math.radians(self.pose.roll))


class MeshFitter:
    def __init__(self, models: Path) -> None:
        self._network = Network(models / MESH.file_name, darkest=0.0)

    def fit(self, image: Pixels, crop: Crop) -> Mesh:
        side = self._network.side
        points, presence = self._network.run(crop.cut(image, side))
        points = crop.place(points.reshape(-1, 3), side)
        x, y = points[:, 0], points[:, 1]
        box = Box(float(x.min()), float(y.min()), float(x.max()), float(y.max()))
        return Mesh(points, float(presence.item()), box, _pose(points))

    def fit_detection(self, image: Pixels, detection: Detection) -> Mesh:
        """Fits twice: a detector's box frames the face less well than a mesh does."""
        box = detection.box
        first = self.fit(image, Crop(*box.centre, box.size * _CROP_MARGIN, detection.roll))
        return max(first, self.fit(image, first.crop), key=lambda mesh: mesh.presence)

    def refit(self, image: Pixels, head: Head) -> Head | None:
        """The face that is now where the head was, if there is one."""
        box = head.box
        mesh = self.fit(
            image, Crop(*box.centre, box.size * _CROP_MARGIN, math.radians(head.roll_deg))
        )
        return Head(head.person, mesh.box, mesh.points, *mesh.pose) if mesh.presence > 0 else None


def _pose(points: Points) -> HeadPose:
    (ax, ay, az), (dx, dy, dz) = (_AXES @ points).tolist()  # across and down the face
    x, y, z = az * dy - ay * dz, ax * dz - az * dx, ay * dx - ax * dy  # out of the face
    return HeadPose(
        math.degrees(math.atan2(x, -z)) * _TURN_GAIN,
        math.degrees(math.atan2(-y, math.hypot(x, z))) * _TURN_GAIN,
        math.degrees(math.atan2(ay, ax)),
    )
