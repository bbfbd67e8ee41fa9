"""Decides where masks go: wherever a face is, just was, or soon will be."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2

from cabin_monitor.core.geometry import Box
from cabin_monitor.core.pixels import Pixels
from cabin_monitor.core.samples import ScannedFrame
from cabin_monitor.core.stamps import SECOND, nanoseconds
from cabin_monitor.privacy.settings import MaskSettings

MASK_COLOUR = (72, 64, 56)
_MAX_WAITING_BYTES = 600 << 20
_TRAIL = SECOND // 4
_LEAST_BORDER_PX = 4  # The box of a tiny face is as wrong, in pixels, as a large one's.


@dataclass
class _Mask:
    box: Box
    since: int
    seen: int
    until: int


class Planned(NamedTuple):
    frame: ScannedFrame
    boxes: list[Box]


class MaskPlan:
    """With `offline`, frames wait so that a face found late is also masked before."""

    def __init__(self, settings: MaskSettings, *, offline: bool) -> None:
        self._margin = settings.margin
        self._delay = nanoseconds(settings.look_ahead_s) if offline else 0
        self._hold = nanoseconds(settings.hold_s)
        self._waiting: deque[ScannedFrame] = deque()
        self._masks: list[_Mask] = []

    def add(self, frame: ScannedFrame) -> list[Planned]:
        """The frames that need wait no longer."""
        waiting, room, ready = self._waiting, _MAX_WAITING_BYTES // frame.pixels.nbytes, []
        while waiting and (waiting[0].stamp < frame.stamp - self._delay or len(waiting) >= room):
            ready.append(self._planned(waiting.popleft()))
        for face in frame.faces or ():
            self._cover(face, frame.stamp)
        waiting.append(frame)
        while waiting and waiting[0].stamp <= frame.stamp - self._delay:
            ready.append(self._planned(waiting.popleft()))
        return ready

    def finish(self) -> list[Planned]:
        waiting, self._waiting = self._waiting, deque()
        return [self._planned(frame) for frame in waiting]

    def _cover(self, face: Box, stamp: int) -> None:
        sides = (
            max(side * self._margin, side + 2 * _LEAST_BORDER_PX)
            for side in (face.width, face.height)
        )
        wanted, since = Box.around(*face.centre, *sides), stamp - self._delay
        least, most = wanted.grown(0.9), wanted.grown(1.2)
        own = None
        for mask in self._masks:
            if mask.box.encloses(least) and most.encloses(mask.box):
                own = mask  # A face that keeps still needs no second mask.
            elif 0 < stamp - mask.seen <= _TRAIL and mask.box.is_like(wanted):
                # The face was followed from there to here, so neither place needs a long cover.
                mask.until, since = min(mask.until, stamp + _TRAIL), max(since, stamp - _TRAIL)
        if own:
            own.seen, own.until = stamp, stamp + self._hold
        else:
            self._masks.append(_Mask(wanted, since, stamp, stamp + self._hold))

    def _planned(self, frame: ScannedFrame) -> Planned:
        self._masks = [mask for mask in self._masks if mask.until >= frame.stamp]
        if frame.faces is None:
            return Planned(frame, [Box(0, 0, *frame.pixels.shape[1::-1])])
        return Planned(
            frame,
            [*(mask.box for mask in self._masks if mask.since <= frame.stamp), *frame.unwatched],
        )


def paint(pixels: Pixels, boxes: list[Box], colour: tuple[int, ...] = MASK_COLOUR) -> None:
    for box in boxes:
        corner = math.floor(box.left), math.floor(box.top)
        opposite = math.ceil(box.right), math.ceil(box.bottom)
        cv2.rectangle(pixels, corner, opposite, colour, cv2.FILLED)
