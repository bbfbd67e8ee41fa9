"""Array types, and which way is up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# BGR or grey, eight bits. OpenCV's stubs promise no element type, so neither can this.
Pixels = NDArray[Any]
MAX_PIXELS = 64_000_000  # in one image
Points = NDArray[Any]
Array = NDArray[Any]


def upright(image: Pixels, clockwise_deg: int) -> Pixels:
    return np.ascontiguousarray(np.rot90(image, -clockwise_deg // 90))
