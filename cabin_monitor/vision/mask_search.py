"""Adds to a camera's followed faces every other one, for the masks alone."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cabin_monitor.core.samples import ScannedFrame
from cabin_monitor.vision.search import VideoSearch
from cabin_monitor.vision.yunet import Yunet


class MaskSearch:
    def __init__(self, models: Path) -> None:
        yunet = Yunet(models)
        self._searches: dict[float | None, VideoSearch] = defaultdict(lambda: VideoSearch(yunet))

    def completed(self, frame: ScannedFrame) -> ScannedFrame:
        if frame.faces is None:
            return frame
        found = self._searches[frame.stop].search(frame.stamp, frame.pixels)
        return replace(
            frame,
            faces=(*frame.faces, *(face.box for face in found.faces)),
            unwatched=(*frame.unwatched, *found.lost_heads),
            doubt=found.doubt,
        )
