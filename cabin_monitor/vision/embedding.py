"""Embeds a square of an image with a bundle's backbone; for fatigue, once a second."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.onnx import open_model
from cabin_monitor.core.pixels import Array, Pixels
from cabin_monitor.core.samples import DRIVER, Glimpse, Sample, ScannedFrame, ThermalFrame
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.network import Crop

_FACE_MARGIN = 1.4


class Backbone:
    def __init__(self, model: bytes) -> None:
        self._model = open_model(model, heavy=True)
        self.side: int = self._model.get_inputs()[0].shape[2]

    def embed(self, cuts: Sequence[Pixels]) -> Array:
        """Of BGR squares of `side` pixels."""
        batch = np.array([cv2.split(cut)[::-1] for cut in cuts], np.float32)
        embeddings: Array = self._model.run(None, {"image": batch})[0]
        return embeddings


class GlimpseStage(Stage):
    """Of the driver's face in a camera's frames, or of a region of a thermal camera's."""

    def __init__(self, model: bytes, region: Box | None = None) -> None:
        self._backbone, self._region = Backbone(model), region or Box(0, 0, 1, 1)
        self._second: int | None = None

    def receive(self, source: str, sample: ScannedFrame | ThermalFrame) -> Iterable[Sample]:
        if sample.stamp // SECOND == self._second or (cut := self._cut(sample)) is None:
            return ()
        self._second = sample.stamp // SECOND
        modality = "thermal" if isinstance(sample, ThermalFrame) else "video"
        return (Glimpse(sample.stamp, modality, self._backbone.embed([cut])[0]),)

    def _cut(self, frame: ScannedFrame | ThermalFrame) -> Pixels | None:
        side = self._backbone.side
        if isinstance(frame, ThermalFrame):
            return None if frame.pixels is None else thermal_cut(frame.pixels, self._region, side)
        boxes = [head.box for head in frame.heads if head.person == DRIVER]
        return (
            Crop(*boxes[0].centre, boxes[0].size * _FACE_MARGIN).cut(frame.pixels, side)
            if boxes
            else None
        )


def thermal_cut(pixels: Pixels, region: Box, side: int) -> Pixels | None:
    """A face spans a few hundred of a radiometric camera's 65,536 levels, so they are stretched."""
    left, top, right, bottom = (max(round(edge), 0) for edge in region.scaled(*pixels.shape[1::-1]))
    if not (part := pixels[top:bottom, left:right].astype(np.float32)).size:
        return None
    low, high = np.percentile(part, [2, 99.5])
    if high <= low:  # The shutter is closed, as it is now and then for calibration.
        return None
    grey = cv2.resize(((part - low) * (255 / (high - low))).clip(0, 255), (side, side))
    cut: Pixels = cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2BGR)
    return cut
