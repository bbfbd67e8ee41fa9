"""Compressed images as pixels. Apart from `pixels`, so that only its users load OpenCV."""

import io

import cv2
import numpy as np
from PIL import Image

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import MAX_PIXELS, Pixels


def decompress(data: bytes) -> Pixels | None:
    """A JPEG or PNG as BGR; None if it is damaged."""
    try:
        with Image.open(io.BytesIO(data)) as header:
            too_large = header.width * header.height > MAX_PIXELS
    except Image.DecompressionBombError:
        too_large = True
    except (OSError, ValueError, SyntaxError):
        return None
    if too_large:
        raise InputError(f"an image has over {MAX_PIXELS:,} pixels")
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None
