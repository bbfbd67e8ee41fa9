"""Paints opaque masks over every place where a face is, just was, or soon will be."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import cv2

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.samples import MaskedImage, Sample, ScannedFrame
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import nanoseconds
from cabin_monitor.privacy.settings import MaskSettings

MASK_COLOUR = (72, 64, 56)
_MAX_WAITING_BYTES = 200 << 20


@dataclass
class _Mask:
    box: Box
    until: int


class MaskStage(Stage):
    """With `offline`, frames wait so that a face found late is also masked before."""

    def __init__(self, camera: str, settings: MaskSettings, *, offline: bool) -> None:
        self._camera, self._settings = camera, settings
        self._delay = nanoseconds(settings.look_ahead_s) if offline else 0
        self._hold = nanoseconds(settings.hold_s)
        self._waiting: deque[ScannedFrame] = deque()
        self._masks: list[_Mask] = []

    def receive(self, source: str, sample: ScannedFrame) -> Iterable[Sample]:
        for face in sample.faces or ():
            self._cover(face, sample.stamp + self._hold)
        self._waiting.append(sample)
        room = _MAX_WAITING_BYTES // sample.pixels.nbytes
        masked = []
        while self._waiting and (
            self._waiting[0].stamp <= sample.stamp - self._delay or len(self._waiting) > room
        ):
            masked.append(self._masked(self._waiting.popleft()))
        return masked

    def finish(self, now: int) -> Iterable[Sample]:
        return [self._masked(frame) for frame in self._waiting]

    def _cover(self, face: Box, until: int) -> None:
        wanted = face.grown(self._settings.margin)
        least, most = wanted.grown(0.9), wanted.grown(1.2)
        for mask in self._masks:  # A face that keeps still needs no second mask.
            if mask.box.encloses(least) and most.encloses(mask.box):
                mask.until = until
                return
        self._masks.append(_Mask(wanted, until))

    def _masked(self, frame: ScannedFrame) -> MaskedImage:
        self._masks = [mask for mask in self._masks if mask.until >= frame.stamp]
        pixels = frame.pixels.copy()
        height, width = pixels.shape[:2]
        boxes = [mask.box for mask in self._masks] + list(frame.unwatched)
        for box in [Box(0, 0, width, height)] if frame.faces is None else boxes:
            corner = math.floor(box.left), math.floor(box.top)
            opposite = math.ceil(box.right), math.ceil(box.bottom)
            cv2.rectangle(pixels, corner, opposite, MASK_COLOUR, cv2.FILLED)
        _, jpeg = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, self._settings.jpeg_quality]
        )
        return MaskedImage(frame.stamp, self._camera, jpeg.tobytes())
