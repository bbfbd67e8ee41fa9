"""Array types."""

from typing import Any

from numpy.typing import NDArray

# BGR or grey, eight bits. OpenCV's stubs promise no element type, so neither can this.
Pixels = NDArray[Any]
MAX_PIXELS = 64_000_000  # in one image
Points = NDArray[Any]
Array = NDArray[Any]
