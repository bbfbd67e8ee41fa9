"""Compressed images as pixels. Apart from `pixels`, so that only its users load OpenCV."""

import cv2
import numpy as np

from cabin_monitor.core.pixels import Pixels


def decompress(data: bytes) -> Pixels | None:
    """A JPEG or PNG as BGR; None if it is damaged."""
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None
