"""A grey patch of skin to paint on, and a poor camera to film it with."""

import math
import random
from typing import NamedTuple

import cv2
import numpy as np

from cabin_monitor.core.pixels import Pixels, Points
from cabin_monitor.vision.apertures import PATCH_SIDE

_SIDE = 72
_Y, _X = (np.mgrid[:_SIDE, :_SIDE].astype(np.float32) + 0.5) / _SIDE - 0.5


class Example(NamedTuple):
    patch: Pixels
    gap: float
    hidden: bool
    iris: float = 0.0


class Canvas:
    """Coordinates `u` (right) and `v` (down) are in widths of the part; skin has tone 1."""

    def __init__(self, seed: int, widths: float, misplacement: float) -> None:
        self._random = random.Random(seed)
        self._noise = np.random.default_rng(seed)
        self.between = self._random.uniform
        self._widths = widths
        span = widths * self.between(0.85, 1.3)
        angle = self._random.gauss(0, 0.12)
        x = _X * span + self._random.gauss(0, misplacement)
        y = _Y * span + self._random.gauss(0, misplacement)
        foreshortening = self._random.triangular(0.55, 1.1, 1.0)
        self.flip = self._random.choice((-1, 1))
        self.u = (x * math.cos(angle) + y * math.sin(angle)) / foreshortening * self.flip
        self.v = y * math.cos(angle) - x * math.sin(angle)
        self.pixel = span / _SIDE
        self.tone = 1 + self.blotches(3) * self.between(0, 0.2)
        self.tone += self.blotches(8) * self.between(0, 0.09)
        self.tone += self.blotches(24) * self.between(0, 0.04)

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def blotches(self, cells: int) -> Points:
        coarse = self._noise.standard_normal((cells, cells), dtype=np.float32)
        return cv2.resize(coarse, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)

    def inside(self, depth: Points, blur: float = 0.0) -> Points:
        """A soft mask of where `depth` is positive."""
        mask: Points = np.clip(depth / (self.pixel + blur) + 0.5, 0, 1)
        return mask

    def ellipse(self, u: float, v: float, width: float, height: float, blur: float = 0) -> Points:
        radius = np.hypot((self.u - u) * 2 / width, (self.v - v) * 2 / height)
        return self.inside((1 - radius) * min(width, height) / 2, blur)

    def stroke(self, curve: Points, thickness: Points | float, blur: float = 0.0) -> Points:
        top, bottom = curve - thickness / 2, curve + thickness / 2
        return self.inside(self.v - top, blur) - self.inside(self.v - bottom, blur)

    def span(self, width: float, blur: float = 0.1) -> Points:
        return self.inside(width / 2 - np.abs(self.u), blur)

    def paint(self, mask: Points, tone: Points | float) -> None:
        self.tone += mask * (tone - self.tone)

    def shade(self, mask: Points, depth: float) -> None:
        self.tone *= 1 - mask * depth

    def backdrop(self, mask: Points) -> None:
        """Hair, a seat or a window where the face ends."""
        level = self.between(0.02, 0.5) if self.chance(0.75) else self.between(0.5, 2.2)
        self.paint(mask, level * (1 + 0.25 * self.blotches(6)))

    def hand(self) -> None:
        """Fingers, or the back of a hand, over the middle of the patch."""
        angle = self._random.gauss(0, 0.6)
        across = self.v * math.cos(angle) + self.u * math.sin(angle)
        across += self.between(-0.15, 0.15) * self.u**2
        edge = self.between(0.08, 0.7)
        self.shade(self.inside(across + edge + 0.1, 0.15), self.between(0, 0.7))
        fingers = np.cos(across * self.between(11, 22) + self.between(0, 7)) / 2 + 0.5
        creases = fingers ** self.between(2, 12) * np.clip(self.blotches(3) + 0.6, 0, 1)
        skin = self.between(0.6, 1.5) * (1 + 0.1 * self.blotches(5))
        self.paint(self.inside(across + edge), skin * (1 - self.between(0, 0.8) * creases))

    def film(self) -> Pixels:
        """The patch as a small, noisy, badly exposed and compressed image shows it."""
        if self.chance(0.35):  # Light from one side.
            self.shade(self.inside(self.blotches(3), self.between(0.5, 3)), self.between(0.2, 0.75))
        exposure = self.between(0.9, 1.5) if self.chance(0.15) else self.between(0.12, 0.9)
        light: Points = np.clip(self.tone * exposure, 0, 1) ** self.between(0.7, 1.4) * 255
        light = light * self.between(0.8, 1) + self.between(0, 25)
        if self.chance(0.6):
            sigma_x, sigma_y = self.between(0.3, 2.0), self.between(0.3, 1.7)
            light = cv2.GaussianBlur(light, (0, 0), sigma_x, sigmaY=sigma_y)
        side = int(self._random.triangular(6, 32, 19) * self._widths)
        light = cv2.resize(light, (side, side), interpolation=cv2.INTER_AREA)
        grain = self.between(0, 1) ** 2 * (2 + 7 * exposure)
        light = light + self._noise.standard_normal(light.shape, dtype=np.float32) * grain
        if self.chance(0.4):
            light += (light - cv2.GaussianBlur(light, (0, 0), 1.2)) * self.between(0, 1.5)
        quality = [cv2.IMWRITE_JPEG_QUALITY, self._random.randint(45, 100)]
        _, jpeg = cv2.imencode(".jpg", np.clip(light, 0, 255).astype(np.uint8), quality)
        image = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
        assert image is not None
        return cv2.resize(image, (PATCH_SIDE, PATCH_SIDE))
