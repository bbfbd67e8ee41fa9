"""The 128 numbers by which dlib's network tells people apart. They are a biometric."""

from pathlib import Path

import cv2
import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.pixels import Array, Pixels, Points
from cabin_monitor.vision.models import IDENTITY

_SIDE = 150
_MEAN_RGB = np.array([122.782, 117.001, 104.298], np.float32)
# The corners of the eyes and the base of the nose: in the mesh, and where the network wants them.
_ANCHORS = [263, 362, 33, 133, 2]
_PLACES = np.array([(111, 46), (89.6, 47.3), (37.2, 46), (58.4, 47.3), (74, 87.8)])


class IdentityModel:
    def __init__(self, models: Path) -> None:
        self._model = open_model(models / IDENTITY.file_name)

    def embed(self, image: Pixels, mesh_points: Points) -> Array:
        anchors, places = (one[:, 0] + 1j * one[:, 1] for one in (mesh_points[_ANCHORS], _PLACES))
        turn, shift = np.polyfit(anchors, places, 1)
        # A near face is cut large and averaged down.
        fine = min(max(round(1 / abs(turn)), 1), 4)
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        cut = cv2.warpAffine(
            image, fine * matrix, (fine * _SIDE,) * 2, borderMode=cv2.BORDER_REPLICATE
        )
        rgb = cv2.resize(cut, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)[..., ::-1]
        both_ways = (np.array([rgb, rgb[:, ::-1]]) - _MEAN_RGB) / 256
        (pair,) = self._model.run(None, {"image": both_ways.transpose(0, 3, 1, 2)})
        identity: Array = pair.mean(axis=0)
        return identity
