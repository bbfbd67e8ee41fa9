"""Paints the default surrogates. No photograph of anybody goes into them."""

import cv2
import numpy as np

from cabin_monitor.core.pixels import Array
from cabin_monitor.privacy.surrogates import EYE_X, ORIGIN_PX, SIDE, UNIT_PX, Shape, Surrogate

_SKINS = np.array([(176, 196, 236), (140, 170, 218), (104, 140, 192), (72, 100, 150)])
_HAIRS = np.array([(24, 22, 26), (30, 44, 70), (44, 76, 120), (84, 132, 168), (132, 132, 136)])
_IRISES = np.array([(28, 40, 62), (36, 62, 92), (62, 92, 78), (124, 100, 72)])
_Y = ((np.arange(SIDE, dtype=np.float32) - ORIGIN_PX[1]) / UNIT_PX)[:, None]
_X = ((np.arange(SIDE, dtype=np.float32) - ORIGIN_PX[0]) / UNIT_PX)[None]
_ACROSS = np.abs(_X)  # Faces are painted as two equal halves.


class _Painter:
    def __init__(self, random: np.random.Generator) -> None:
        self._random, between = random, random.uniform
        self.skin = self._along(_SKINS) * between(0.94, 1.06, 3)
        self.hair = self._along(_HAIRS, bias=2)
        self.shape = Shape(
            between(0.33, 0.54), between(0.7, 0.84), between(0.42, 0.72), self.skin.mean() / 255
        )
        self.canvas: Array = np.full((SIDE, SIDE, 3), self.skin, np.float32)

    def surrogate(self) -> Surrogate:
        for part in (self._bones, self._nose, self._beard, self._lips, self._brows, self._hair):
            part()
        texture = (self.canvas * (1 + 0.02 * self._grain(1, 1))[..., None]).clip(0, 255)
        return Surrogate(texture.astype(np.uint8), self.shape, tuple(self._along(_IRISES).tolist()))

    def _bones(self) -> None:
        between = self._random.uniform
        self._shade(_blob(EYE_X - 0.04, -0.03, 0.23, 0.13), -between(0.12, 0.26))
        self._shade(_blob(EYE_X, 0.13, 0.15, 0.035), -between(0.02, 0.12))
        self._shade(_blob(0.46, 0.3, 0.2, 0.16), between(0.04, 0.1))
        self._shade(_blob(0.66, 0.66, 0.16, 0.26), -between(0.05, 0.22))
        self._shade(_blob(0, -0.48, 0.42, 0.22), 0.08)
        self._shade(_blob(0, self.shape.mouth_y + 0.18, 0.17, 0.045), -0.18)
        self._shade(_blob(0, self.shape.mouth_y + 0.33, 0.16, 0.08), 0.07)
        self._lay(_blob(0.46, 0.42, 0.2, 0.17) * between(0.1, 0.5), self.skin * (0.85, 0.8, 1))
        fold = _ACROSS - 0.2 - 0.6 * (_Y - self.shape.nose_y)
        self._shade(np.exp(-((fold / 0.03) ** 2)) * _blob(0.3, 0.66, 1, 0.15), -between(0, 0.18))

    def _nose(self) -> None:
        tip, width = self.shape.nose_y, self._random.uniform(0.13, 0.25)
        self._shade(_blob(width * 0.62, tip / 2, 0.05, tip * 0.55), -0.14)
        self._shade(_blob(0, tip * 0.55, 0.045, tip * 0.5), 0.12)
        self._shade(_blob(width, tip + 0.03, 0.028, 0.06), -0.3)
        self._shade(_blob(0, tip + 0.11, width, 0.04), -0.3)
        self._shade(_blob(width * 0.55, tip + 0.085, 0.042, 0.022), -0.65)

    def _beard(self) -> None:
        density = self._random.choice([0, 0, 0.15, 0.35, 0.55])
        edge = _Y - self.shape.nose_y - 0.16 + 0.25 * _ACROSS**3 - 0.25 * _blob(0.42, 0.6, 0.14, 1)
        self._lay(_inside(edge, 0.1) * density * (1 + 0.25 * self._grain(0.7, 1.2)), self.hair)

    def _lips(self) -> None:
        between, half = self._random.uniform, self.shape.mouth_width / 2
        taper = np.sqrt((1 - (_X / half) ** 2).clip(0))
        below = _Y - self.shape.mouth_y + between(-0.01, 0.04) * (_X / half) ** 2
        upper = between(0.045, 0.08) * taper * (1 - 0.25 * np.exp(-((_X / 0.035) ** 2)))
        lips = _inside(np.minimum(below + upper, between(0.07, 0.11) * taper - below), 0.02)
        self._lay(lips * (taper > 0), self.skin * (between(0.62, 0.76), between(0.56, 0.66), 0.84))
        self._shade(_blob(0, self.shape.mouth_y + 0.045, 0.12, 0.02), 0.15)
        self._shade(np.exp(-((below / 0.012) ** 2)) * _inside(half + 0.02 - _ACROSS, 0.03), -0.65)

    def _brows(self) -> None:
        between = self._random.uniform
        line = -between(0.2, 0.3) + between(0.4, 1.3) * (_ACROSS - between(0.36, 0.46)) ** 2
        thickness = between(0.018, 0.05) * (1 - ((_ACROSS - 0.36) / between(0.22, 0.27)) ** 4)
        brows = _inside(thickness - np.abs(_Y - line), 0.03) * (0.85 + 0.12 * self._grain(1.5, 0.6))
        self._lay(brows, self.hair * 0.75)

    def _hair(self) -> None:
        between = self._random.uniform
        line = -between(0.5, 1) + between(0.3, 0.6) * (_X - between(-0.25, 0.25)) ** 2
        jaw = between(0.74, 0.88) * np.sqrt((1 - (_Y.clip(0) / 1.32) ** between(2.2, 3.2)).clip(0))
        self._shade(_inside(_ACROSS - jaw, 0.12), -0.35)
        long_to = self._random.choice([0.05, 0.2, 2])
        hair = np.maximum(line - _Y, np.minimum(_ACROSS - jaw - 0.02, long_to - _Y))
        strands = self._grain(0.8, 9)
        self._lay(
            _inside(hair + 0.015 * strands, 0.06), self.hair * (1 + 0.16 * strands[..., None])
        )

    def _along(self, colours: Array, bias: float = 1) -> Array:
        place, steps = self._random.random() ** bias * (len(colours) - 1), range(len(colours))
        return np.array([np.interp(place, steps, channel) for channel in colours.T])

    def _grain(self, across: float, down: float) -> Array:
        white = self._random.standard_normal((SIDE, SIDE), np.float32)
        noise = cv2.GaussianBlur(white, (0, 0), sigmaX=across, sigmaY=down)
        grain: Array = noise / noise.std()
        return grain

    def _shade(self, where: Array, amount: float) -> None:
        self.canvas[:] *= (1 + amount * where)[..., None]

    def _lay(self, where: Array, colour: Array) -> None:
        self.canvas[:] += where.clip(0, 1)[..., None] * (colour - self.canvas)


def paint_surrogate(random: np.random.Generator) -> Surrogate:
    return _Painter(random).surrogate()


def _blob(x: float, y: float, width: float, height: float) -> Array:
    blob: Array = np.exp(-(((_ACROSS - x) / width) ** 2)) * np.exp(-(((_Y - y) / height) ** 2))
    return blob


def _inside(depth: Array, softness: float) -> Array:
    inside: Array = (depth / softness + 0.5).clip(0, 1)
    return inside
