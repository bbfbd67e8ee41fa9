"""What all users of images share, without loading OpenCV."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

# BGR or grey, eight bits. OpenCV's stubs promise no element type, so neither can this.
Pixels = NDArray[Any]
MAX_PIXELS = 64_000_000  # in one image
Points = NDArray[Any]
Array = NDArray[Any]


def keep_opencv_to_one_thread() -> None:
    """Before its first use. Our stages run side by side, and its idle threads would only spin."""
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


def upright(image: Pixels, clockwise_deg: int) -> Pixels:
    import cv2

    turns = clockwise_deg // 90 % 4  # OpenCV numbers its turns from a quarter on.
    return cv2.rotate(image, turns - 1) if turns else np.ascontiguousarray(image)
