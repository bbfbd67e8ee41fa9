"""Measures how far the eyes and the mouth are open, with our own small network.

Landmark models put the eyelids on the rim of a pair of glasses, and always find an eye, even
behind sunglasses. This network reads the pixels, and also says when it cannot see.
"""

from typing import NamedTuple

import numpy as np

from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.pixels import Pixels, Points
from cabin_monitor.vision.models import APERTURES

PATCH_SIDE = 48
# The side of a patch, in eye widths and in mouth widths.
EYE_PATCH_WIDTHS = 2.2
MOUTH_PATCH_WIDTHS = 2.0
EYE, MOUTH = 0, 1
_NOISE_FLOOR = 4.0


class Aperture(NamedTuple):
    """Lengths are fractions of the part's resting width."""

    gap: float  # between the lids or the lips
    hidden: float  # the chance that something covers the part
    iris: float  # from the middle of the eye towards the image's right


def standardize(patches: Pixels) -> Points:
    """Turns N grey patches into the network's input."""
    values = patches.astype(np.float32)[:, None]
    values -= values.mean(axis=(2, 3), keepdims=True)
    values /= np.sqrt(np.square(values).mean(axis=(2, 3), keepdims=True)) + _NOISE_FLOOR
    return values


class ApertureNetwork:
    def __init__(self) -> None:
        self._session = open_model(APERTURES)

    def measure(self, eye: Pixels, other_eye: Pixels, mouth: Pixels) -> list[Aperture]:
        patches = standardize(np.stack([eye, other_eye, mouth]))
        (readings,) = self._session.run(None, {"patches": patches})
        return [Aperture(*readings[n, part].tolist()) for n, part in enumerate((EYE, EYE, MOUTH))]
