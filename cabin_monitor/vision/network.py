"""Runs a LiteRT model on a square cut from an image."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from cabin_monitor.core.pixels import Pixels, Points

_MAX_GAIN = 8.0


class Crop(NamedTuple):
    """A square in an image, turned by `angle` radians about its centre."""

    x: float
    y: float
    size: float
    angle: float = 0.0
    mirrored: bool = False

    def to_image(self, side: int) -> Points:
        """The affine map from a cut of `side` pixels back to the image."""
        scale = self.size / side
        cos, sin = scale * math.cos(self.angle), scale * math.sin(self.angle)
        flip = -1 if self.mirrored else 1
        half = side / 2
        return np.array(
            [
                [flip * cos, -sin, self.x - half * (flip * cos - sin)],
                [flip * sin, cos, self.y - half * (flip * sin + cos)],
            ]
        )

    def cut(self, image: Pixels, side: int) -> Pixels:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, self.to_image(side), (side, side), flags=flags)

    def place(self, points: Points, side: int) -> Points:
        """Moves a model's (x, y, depth) points into image pixels."""
        matrix = self.to_image(side)
        placed = np.empty(points.shape)
        placed[:, :2] = points[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        placed[:, 2] = points[:, 2] * (self.size / side)
        return placed


class Network:
    """A model with one square RGB input whose values span `darkest` to 1."""

    def __init__(self, path: Path, darkest: float) -> None:
        self._darkest = darkest
        with _native_stderr_muted():
            self._interpreter = Interpreter(str(path), num_threads=1)
            self._interpreter.allocate_tensors()
        (entry,) = self._interpreter.get_input_details()
        self.side = int(entry["shape"][1])
        self._input = self._interpreter.tensor(entry["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, cut: Pixels) -> list[Points]:
        """Brightens the cut first: the models lose dim faces that they find once stretched."""
        gain = min(255 / max(_highlight(cut), 1), _MAX_GAIN)
        rgb = cv2.convertScaleAbs(cv2.cvtColor(cut, cv2.COLOR_BGR2RGB), alpha=gain)
        tensor = self._input()[0]
        np.multiply(rgb, np.float32((1 - self._darkest) / 255), out=tensor)
        if self._darkest:
            tensor += self._darkest
        del tensor  # LiteRT refuses to run while a view of its memory is alive.
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def _highlight(cut: Pixels) -> int:
    """The level that a fiftieth of the values exceed."""
    step = len(cut) // 24
    values = cut[::step, ::step].ravel()
    rank = len(values) * 49 // 50
    return int(np.partition(values, rank)[rank])


@contextmanager
def _native_stderr_muted() -> Iterator[None]:
    """LiteRT announces its delegate on file descriptor 2 and has no switch for that."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
