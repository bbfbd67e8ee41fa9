"""Rectangles in an image."""

from typing import NamedTuple


class Box(NamedTuple):
    """An upright rectangle, in pixels or in fractions of the image."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def size(self) -> float:
        return max(self.width, self.height)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def grown(self, factor: float) -> "Box":
        return Box.around(*self.centre, self.width * factor, self.height * factor)

    def scaled(self, x: float, y: float) -> "Box":
        return Box(self.left * x, self.top * y, self.right * x, self.bottom * y)

    def encloses(self, other: "Box") -> bool:
        return self.contains(other.left, other.top) and self.contains(other.right, other.bottom)

    def is_like(self, other: "Box") -> bool:
        """Whether the two could frame the same head."""
        return self.overlap(other) > 0.5 and 0.5 < self.size / other.size < 2

    def overlap(self, other: "Box") -> float:
        """The shared area as a fraction of the smaller box."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        if width <= 0 or height <= 0:
            return 0.0
        return width * height / min(self.width * self.height, other.width * other.height)
