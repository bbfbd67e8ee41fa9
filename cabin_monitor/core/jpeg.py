"""Compressed images to and from pixels. Apart from `pixels`, so that only its users load OpenCV."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import MAX_PIXELS, Pixels


@dataclass(frozen=True, slots=True)
class CameraImage:
    """Not masked. Travels as sensor_msgs/CompressedImage."""

    stamp: int
    frame_id: str
    data: bytes
    format: str = "bgr8; jpeg compressed bgr8"

    @classmethod
    def of(cls, stamp: int, camera: str, image: Pixels, quality: int = 75) -> "CameraImage":
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
        return cls(stamp, camera, jpeg.tobytes())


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
