"""Scanned frames in, frames with no real face out. The node and the command both run this."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import cv2

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import Head, MaskedImage, Sample, ScannedFrame
from cabin_monitor.core.stage import Stage
from cabin_monitor.privacy.masks import MaskPlan, Planned, paint
from cabin_monitor.privacy.settings import MaskSettings
from cabin_monitor.privacy.swap import Swapper
from cabin_monitor.privacy.witness import Witness

_log = logging.getLogger(__name__)


class Anonymized(NamedTuple):
    original: ScannedFrame
    pixels: Pixels
    masked: bool
    swapped: int  # faces


class Anonymizer:
    """A swapped face is drawn over a mask, so it can hide no less than the mask does."""

    def __init__(
        self,
        settings: MaskSettings,
        *,
        offline: bool,
        swapper: Swapper | None = None,
        witness: Witness | None = None,
    ) -> None:
        self._plan = MaskPlan(settings, offline=offline)
        self._swapper, self.witness = swapper, witness
        self._has_failed = False

    def add(self, frame: ScannedFrame) -> list[Anonymized]:
        return [self._anonymized(planned) for planned in self._plan.add(frame)]

    def flush(self) -> list[Anonymized]:
        return [self._anonymized(planned) for planned in self._plan.finish()]

    def finish(self) -> list[Anonymized]:
        last = self.flush()
        if self.witness:
            self.witness.close()
        return last

    def _anonymized(self, planned: Planned) -> Anonymized:
        frame, pixels = planned.frame, planned.frame.pixels.copy()
        paint(pixels, planned.boxes)
        drawn: dict[str, Head] = {}
        try:
            if self._swapper and frame.heads:
                drawn = self._swapper.swap(frame, pixels, planned.boxes)
            for head in frame.heads:
                surrogate = drawn.get(head.person)
                changed = self.witness and self.witness.see(frame, head, pixels, surrogate)
                if changed and self._swapper:
                    self._swapper.forget(head.person)
        except Exception:  # The masks are painted, so the frame is safe to pass on.
            if not self._has_failed:
                _log.exception("swapping or escrow failed; faces stay masked")
            self._has_failed = True
        return Anonymized(frame, pixels, bool(planned.boxes), len(drawn))


class AnonymizerStage(Stage):
    def __init__(
        self,
        camera: str,
        search: Callable[[ScannedFrame], ScannedFrame],
        anonymizer: Anonymizer,
        jpeg_quality: int,
    ) -> None:
        self._camera, self._search, self._anonymizer = camera, search, anonymizer
        self._has_failed = False
        self._quality = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality]

    def receive(self, source: str, sample: ScannedFrame) -> Iterable[Sample]:
        try:
            sample = self._search(sample)
        except Exception:  # Whatever went wrong, the frame is blanked and monitoring goes on.
            if not self._has_failed:
                _log.exception("the search for faces failed on camera %s", self._camera)
            sample, self._has_failed = replace(sample, faces=None, heads=()), True
        return [self._encoded(one) for one in self._anonymizer.add(sample)]

    def finish(self, now: int) -> Iterable[Sample]:
        return [self._encoded(one) for one in self._anonymizer.finish()]

    def _encoded(self, frame: Anonymized) -> MaskedImage:
        _, jpeg = cv2.imencode(".jpg", frame.pixels, self._quality)
        return MaskedImage(frame.original.stamp, self._camera, jpeg.tobytes())
